#include "bench/workload.hpp"

#include "bench/definitions.hpp"

namespace trimtab::bench {

Contender trimtab_contender(const Programs& programs) {
  return {.name = "trimtab",
          .command = {{programs.trimtab, "run", "--metrics-bind-address", "127.0.0.1:0", "--health-probe-bind-address",
                       "127.0.0.1:0"}},
          .prepare = [](const Stage& stage, const Command& command) {
            return stage.apply_output({command.arguments.front(), "permissions"});
          }};
}

std::vector<Contender> kro_contenders(const Programs& programs, const std::string& definition) {
  if (programs.peer.empty()) return {};
  const Contender plain{.name = "kro",
                        .command = {.arguments = {programs.peer, "--metrics-bind-address=127.0.0.1:0",
                                                  "--health-probe-bind-address=127.0.0.1:0", "--zap-log-level=info"},
                                    .folder = programs.peer_folder},
                        .prepare = [programs, definition](const Stage& stage, const Command& command) -> Result<> {
                          TRY_VOID(prepare_as_admin(stage, {programs.peer_manifests}));
                          TRY(const std::string text, manifest(definition));
                          return define(stage, command, text);
                        },
                        .definition = definition};
  Contender tuned = plain;
  tuned.name = "tuned kro";
  tuned.command.arguments.append_range(Strings{
      "--dynamic-controller-concurrent-reconciles=8", "--client-qps=10000", "--client-burst=10000",
      "--dynamic-controller-rate-limiter-rate-limit=10000", "--dynamic-controller-rate-limiter-burst-limit=10000"});
  return {plain, tuned};
}

Contender floor_contender(std::string name, const std::string& requests, const Strings& manifests) {
  return {.name = std::move(name),
          .command = {{std::filesystem::read_symlink("/proc/self/exe"), "floor", requests}},
          .prepare = [manifests](const Stage& stage, const Command&) { return prepare_as_admin(stage, manifests); }};
}

Result<> prepare_as_admin(const Stage& stage, const Strings& manifests) {
  TRY_VOID(stage.kubectl(
      {"create", "clusterrolebinding", "bench", "--clusterrole", "cluster-admin", "--serviceaccount", stage_account}));
  for (const std::string& path : manifests) TRY_VOID(stage.apply_file(path));
  return {};
}

}  // namespace trimtab::bench
