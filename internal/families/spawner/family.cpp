#include "families/spawner/family.hpp"

#include <algorithm>

#include "daemon/command_line.hpp"
#include "families/spawner/api/restore.hpp"
#include "families/spawner/controller/budgets.hpp"
#include "families/spawner/controller/checks.hpp"
#include "families/spawner/controller/records.hpp"
#include "families/spawner/controller/spawner_reconciler.hpp"
#include "families/spawner/controller/task/cleanup.hpp"
#include "families/spawner/controller/task/job.hpp"
#include "families/spawner/controller/task/reconciler.hpp"
#include "families/spawner/controller/workload.hpp"
#include "families/spawner/traits.hpp"
#include "kube/builtin.hpp"

namespace trimtab::spawner {
namespace {

struct ContainerFlags {
  std::string image;
  std::string pull_policy;
  Strings requests;
  Strings limits;
};

struct FamilyFlags {
  ContainerFlags spawner{.image = "trimtab:" + daemon::version()};
  ContainerFlags refresher;
  Strings agent_images;
  Strings github_apis;
  bool pass_proxy = false;
  Settings settings;
};

Result<TextMap> flag_pairs(const Strings& entries, const std::string& flag) {
  TextMap pairs;
  for (const std::string& entry : entries) {
    const auto equals = entry.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == entry.size())
      return invalid(fmt::format("{} takes name=value, not \"{}\"", flag, entry));
    pairs[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return pairs;
}

Result<> check_pull_policy(const std::string& policy, const std::string& flag) {
  if (std::ranges::contains(std::array{"", "Always", "IfNotPresent", "Never"}, policy)) return {};
  return invalid(flag + " must be Always, IfNotPresent or Never");
}

/// What the flags leave unset stays as it is in `settings`.
Result<ContainerSettings> container_settings(const ContainerFlags& flags, const std::string& prefix,
                                             ContainerSettings settings) {
  if (!flags.image.empty()) settings.image = flags.image;
  if (settings.image.empty()) return invalid(prefix + "-image must not be empty");
  TRY_VOID(check_pull_policy(flags.pull_policy, prefix + "-image-pull-policy"));
  if (!flags.pull_policy.empty()) settings.pull_policy = flags.pull_policy;
  for (const auto& [name, entries] : {std::pair{"requests", flags.requests}, std::pair{"limits", flags.limits}}) {
    TRY(const TextMap quantities, flag_pairs(entries, fmt::format("{}-resource-{}", prefix, name)));
    if (!quantities.empty()) settings.resources[name] = quantities;
  }
  return settings;
}

TextMap own_proxy() {
  TextMap proxy;
  for (const char* name : {"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"}) {
    if (const auto value = environment_variable(name)) proxy[name] = *value;
  }
  return proxy;
}

Result<Settings> settings_from(const FamilyFlags& flags) {
  Settings settings = flags.settings;
  TRY(settings.spawner, container_settings(flags.spawner, "--spawner", {}));
  TRY(settings.refresher,
      container_settings(flags.refresher, "--token-refresher", {settings.spawner.image, settings.spawner.pull_policy}));
  TRY_VOID(check_pull_policy(settings.agent_pull_policy, "--agent-image-pull-policy"));
  TRY(settings.agent_images, flag_pairs(flags.agent_images, "--agent-images"));
  for (const std::string& type : agent_types)
    settings.agent_images.try_emplace(type, fmt::format("{}{}:latest", kelos_images, type));
  if (settings.agent_images.size() > agent_types.size())
    return invalid("--agent-images: the types are " + join(agent_types, ", "));
  TRY(settings.github_apis, flag_pairs(flags.github_apis, "--github-apis"));
  for (const auto& [host, url] : settings.github_apis) TRY_VOID(parse_url(url).during("--github-apis: " + host));
  settings.extra_ca = environment_variable(extra_ca_variable).value_or("");
  if (flags.pass_proxy) settings.proxy = own_proxy();
  return settings;
}

runtime::Rules needed_rules() {
  namespace builtin = kube::builtin;
  using runtime::allow;
  using runtime::allow_managing;
  using runtime::allow_reading;
  runtime::Rules rules{allow_reading(workspaces), allow_reading(agent_configs), allow_managing(builtin::deployments),
                       allow_managing(builtin::cron_jobs), allow_managing(builtin::jobs),
                       allow_managing(builtin::config_maps), allow_managing(builtin::secrets),
                       allow_reading(builtin::pods), allow(builtin::pods, {"get"}, "log"),
                       allow(task_records, {"create", "delete", "patch"}),
                       // For an agent's pod that a backup has brought back without its Job.
                       allow(builtin::pods, {"delete"}),
                       // For the UIDs that a Task's pod may have, and for why it is refused.
                       allow(builtin::namespaces, {"get"}), allow(builtin::events, {"list", "watch"}),
                       // The spawner's role: one may bind only what one holds.
                       allow(tasks, {"create", "delete", "patch", "update"}),
                       allow(task_spawners, {"get", "patch", "update"}, "status")};
  for (const kube::Resource& resource : {builtin::service_accounts, builtin::role_bindings}) {
    rules.push_back(allow(resource, {"create"}));
    rules.emplace_back(allow_reading(resource)).names = {spawner_account};
  }
  return rules;
}

daemon::Declaration declaration_with(const Settings& settings) {
  using runtime::Context;
  using runtime::owned;
  const auto shared = std::make_shared<TaskShared>(settings);
  return {.controllers = {{.name = "taskspawner",
                           .resource = task_spawners,
                           .reconcile = [settings](Context& context) { return reconcile_spawner(context, settings); },
                           .finalizer = "kelos.dev/taskspawner-finalizer",
                           .cleanup = clean_up_spawner,
                           .record = spawner_record()},
                          {.name = "task",
                           .resource = tasks,
                           .reconcile = [shared](Context& context) { return reconcile_task(context, *shared); },
                           .finalizer = task_finalizer,
                           .cleanup = [shared](Context& context) { return clean_up_task(context, *shared); },
                           .watches = {owned(kube::builtin::jobs)},
                           .record = task_record()},
                          {.name = "taskbudget", .resource = task_budgets, .reconcile = reconcile_budget},
                          {.name = "taskrecord", .resource = task_records, .reconcile = reconcile_record}},
          .checks = admission_checks(settings),
          .rules = needed_rules(),
          .traits = kind_traits()};
}

}  // namespace

daemon::Family family() {
  const auto given = std::make_shared<FamilyFlags>();
  return {
      .name = "spawner",
      .flags = {{"--spawner-image", &given->spawner.image, "spawner: trimtab's image, for the pods that poll"},
                {"--spawner-image-pull-policy", &given->spawner.pull_policy, "spawner: its pull policy"},
                {"--spawner-resource-requests", &given->spawner.requests, "spawner: such as cpu=10m,memory=32Mi"},
                {"--spawner-resource-limits", &given->spawner.limits, "spawner: such as memory=256Mi"},
                {"--token-refresher-image", &given->refresher.image,
                 "spawner: for the sidecar. Default: the spawner's"},
                {"--token-refresher-image-pull-policy", &given->refresher.pull_policy,
                 "spawner: Default: the spawner's"},
                {"--token-refresher-resource-requests", &given->refresher.requests, "spawner: for the sidecar"},
                {"--token-refresher-resource-limits", &given->refresher.limits, "spawner: for the sidecar"},
                {"--agent-images", &given->agent_images, "spawner: type=image, for Tasks that name no image"},
                {"--agent-image-pull-policy", &given->settings.agent_pull_policy, "spawner: for agents' containers"},
                {"--task-git-image", &given->settings.git_image, "spawner: has git and sh, to prepare a Task's files"},
                {"--task-skills-image", &given->settings.skills_image, "spawner: has npx, to install skills"},
                {"--github-apis", &given->github_apis, "spawner: host=URL, where a git host's API is not the usual"},
                {"--context-hosts", &given->settings.context_hosts,
                 "spawner: the hosts that contextSources may ask. Default: none"},
                {"--spawner-pass-proxy", &given->pass_proxy,
                 "spawner: gives HTTPS_PROXY, HTTP_PROXY and NO_PROXY to spawner pods and Tasks"}},
      .declare = [given](const daemon::Environment&) -> Result<daemon::Declaration> {
        TRY(const Settings settings, settings_from(*given));
        return declaration_with(settings);
      }};
}

}  // namespace trimtab::spawner
