#pragma once

#include "families/spawner/api/kinds.hpp"
#include "github/stand_in/github.hpp"
#include "support/operator.hpp"

namespace trimtab::spawner {

using namespace test;
namespace builtin = kube::builtin;

/// A namespace with the operator, a stand-in for GitHub, and the Workspace `shop`, whose Secret `github` has a token.
struct Agents : Sandbox {
  explicit Agents(OperatorOptions options = {});

  /// Turns the Secret `github` into an App's.
  void use_app();
  /// `more` is YAML for further members of the spec, and `pattern` for those of the template.
  Json add_spawner(const std::string& name, const std::string& when, const std::string& more = "",
                   const std::string& pattern = "") const;
  Json add_task(const std::string& name, const std::string& more = "prompt: p") const;

  /// The messages of the events with that reason about the object of that name.
  Strings events_of(const std::string& name, const std::string& reason) const;

  Json await_phase(const std::string& task, const std::string& phase) const;
  /// Waits for the Task to run, and ends its pod as a kubelet would.
  void end_agent(const std::string& task, int exit_code = 0) const;

  /// `trimtab` with these arguments, as the account `kelos-spawner`.
  Command as_spawner(Strings arguments) const;
  /// What the pod of that TaskSpawner's workload would run, with its variables.
  Command spawner_command(const std::string& name, const kube::Resource& workload = builtin::deployments) const;
  /// From now on, and until the next `as_spawner`, those commands go through the proxy.
  void route_spawner_through(const FaultProxy& proxy) const;
  /// Its output is in `log_of(name)`.
  Process launch(const std::string& name, Command command) const;
  std::string log_of(const std::string& name) const;

  GitHub github;
  TemporaryFolder folder = must(TemporaryFolder::make());
  Operator trimtab;
};

std::string task_manifest(const std::string& name, const std::string& more);
std::string spawner_manifest(const std::string& name, const std::string& when, const std::string& more = "",
                             const std::string& pattern = "");

/// The entry of a list with that `name`; null if there is none.
Json named(const Json& list, const std::string& name);

/// An argument or a variable's value as the kubelet passes it on, if the text holds no `$(NAME)` left to expand.
std::string as_received(const Json& text);

}  // namespace trimtab::spawner
