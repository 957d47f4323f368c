#pragma once

#include <string>

#include "base/json.hpp"
#include "kube/config.hpp"
#include "kube/resource.hpp"

// The commands that `doctor` offers.
namespace trimtab::daemon {

struct Fix {
  std::string description;
  std::string command;  ///< One line for a POSIX shell.
};

/// A command for a POSIX shell, in which each of the words stays one word.
std::string shell_words(const Strings& words);

/// Writes commands that reach the cluster which is being examined.
class Shell {
 public:
  /// `as_plugin` says that the user has `kubectl trimtab`, and so may lack `trimtab`.
  Shell(kube::ConfigChoice cluster, bool as_plugin) : cluster_(std::move(cluster)), as_plugin_(as_plugin) {}

  std::string kubectl(Strings words) const;
  /// `kubectl VERB kind/name -n NAMESPACE MORE...`
  std::string kubectl(const char* verb, const kube::Ref& ref, const Strings& more = {}) const;
  /// `kubectl annotate` or `kubectl label`, under a manager's name whose fields Flux leaves alone.
  std::string mark(const char* verb, const kube::Ref& ref, const std::string& change) const;
  std::string json_patch(const kube::Ref& ref, const Json& operations) const;
  /// Binds a Role, or a ClusterRole if `role` has no namespace, to a user or a service account's user name.
  std::string bind(const kube::Key& role, const std::string& binding, const std::string& user) const;
  std::string helm(Strings words) const;
  /// For a subcommand that only prints.
  std::string trimtab(Strings words) const;
  /// For one that reaches the cluster.
  std::string trimtab_here(Strings words) const { return trimtab(aimed(std::move(words), "--context")); }
  std::string doctor(Strings words) const;

 private:
  Strings aimed(Strings words, const char* context_flag) const;

  kube::ConfigChoice cluster_;
  bool as_plugin_;
};

/// The service account behind a user name; nothing for any other user.
std::optional<kube::Key> account_of(const std::string& user);

}  // namespace trimtab::daemon
