#include "families/platform/family.hpp"

#include "base/log.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/controller/admission/authors.hpp"
#include "families/platform/controller/admission/deletion.hpp"
#include "families/platform/controller/admission/preview.hpp"
#include "families/platform/controller/graph/reconciler.hpp"
#include "families/platform/controller/instance_reconciler.hpp"
#include "families/platform/controller/transform_reconciler.hpp"
#include "families/platform/render/rendering.hpp"
#include "families/platform/source/module_registries.hpp"
#include "families/platform/traits.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

runtime::Rules rules_for(const Settings& settings) {
  using namespace kube::builtin;
  runtime::Rule revisions = runtime::allow(config_maps, {"create", "patch", "delete"});
  revisions.own_namespace = true;
  runtime::Rule checksum_key = runtime::allow(secrets, {"create"});
  checksum_key.own_namespace = true;
  runtime::Rule key_watch = runtime::allow_reading(secrets);
  key_watch.names = {checksum_key_secret};
  key_watch.own_namespace = true;
  runtime::Rules rules{
      runtime::allow_managing(graphs),
      runtime::allow_managing(crds),
      runtime::allow(crds, {"patch"}, "status"),
      runtime::allow_reading(config_maps),
      runtime::allow_reading(autoscalers),
      runtime::allow_reading(persistent_volume_claims),
      runtime::allow_reading(storage_classes),
      revisions,
      checksum_key,
      key_watch,
      runtime::allow({.group = "platform.platform.example.com", .plural = graphs.plural}, {"get"}),  // Pequod's
      runtime::allow(secrets, {"get"}),
      runtime::allow_reading(namespaces),
      runtime::allow(subject_access_reviews, {"create"})};
  if (!settings.generate_rbac) return rules;
  for (const kube::Resource& resource : {cluster_roles, roles, role_bindings})
    rules.push_back(runtime::allow_managing(resource));
  rules.push_back(runtime::allow(cluster_roles, {"escalate"}));
  rules.push_back(runtime::allow(roles, {"escalate", "bind"}));
  return rules;
}

Result<GuardedGroups> groups_of(const daemon::Families& families, const daemon::Environment& environment) {
  TRY(const daemon::Declarations declarations, daemon::declare(families, {}, environment));
  GuardedGroups groups;
  for (const auto& [name, declaration] : declarations) {
    for (const runtime::Controller& controller : declaration.controllers) groups.insert(controller.resource.group);
  }
  return groups;
}

daemon::Declaration declaration_for(const Settings& settings, const GuardedGroups& guarded) {
  const auto shared = std::make_shared<Shared>(settings);
  return {.controllers = {transform_controller(*shared), graph_controller(*shared)},
          .controller_factories = {instance_controllers(*shared)},
          .checks = {transform_check(*shared, guarded), graph_check(settings, guarded), plan_check(settings),
                     deletion_check(settings)},
          .rules = rules_for(settings),
          .leadership =
              [shared](runtime::Metrics& metrics, bool leading) {
                shared->renderer.stop();
                if (!leading) return;
                shared->renderer.start(metrics);
                if (const auto version = shared->cue.version({}); !version)
                  log::error("no module can be loaded or rendered", {{"error", version.error().message}});
              },
          .traits = kind_traits()};
}

}  // namespace

daemon::Family family(const daemon::Families& others) {
  const auto flags = std::make_shared<Settings>();
  return {.name = "platform",
          .flags = {{"--generate-rbac", &flags->generate_rbac,
                     "platform: make each Transform's roles, which needs the verb escalate"},
                    {"--allowed-source-hosts", &flags->allowed_hosts,
                     "platform: the hosts, or *.domains, that modules may come from. Default: any"},
                    {"--cue", &flags->cue.program, "platform: the cue program, by name or path"},
                    {"--helm", &flags->cue.helm, "platform: the helm program, for modules that use a chart"},
                    {"--cue-registry", &flags->cue_registry,
                     "platform: where the dependencies of modules may come from, in the syntax of CUE_REGISTRY"},
                    {"--cue-timeout", &flags->cue.deadline, "platform: the deadline of one run of cue"},
                    {"--cue-memory-mib", &flags->cue.memory_mib, "platform: the memory cap of one run of cue"},
                    {"--cue-processes", &flags->cue.processes,
                     "platform: runs of cue at once; fewer if the container's memory limit demands it"}},
          .declare = [flags, others](const daemon::Environment& environment) -> Result<daemon::Declaration> {
            if (flags->cue.deadline < 1s) return invalid("--cue-timeout must be at least 1s");
            if (flags->cue.memory_mib < 128) return invalid("--cue-memory-mib must be at least 128");
            if (flags->cue.processes < 1 || flags->cue.processes > 64)
              return invalid("--cue-processes must be from 1 to 64");
            TRY_VOID(check_registry_setting(flags->cue_registry).during("--cue-registry"));
            Settings settings = *flags;
            settings.kinds = environment.kinds;
            settings.own_namespace = environment.own_namespace;
            settings.webhook_enabled = environment.webhook_enabled;
            settings.webhook_configuration = environment.webhook_configuration;
            TRY(const GuardedGroups guarded, groups_of(others, environment));
            return declaration_for(settings, guarded);
          }};
}

}  // namespace trimtab::platform
