#include "families/spawner/controller/spawner_reconciler.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "families/spawner/controller/causes.hpp"
#include "families/spawner/controller/pod_refusal.hpp"
#include "families/spawner/controller/references.hpp"
#include "families/spawner/controller/scheduled_runs.hpp"
#include "families/spawner/controller/tally.hpp"
#include "families/spawner/controller/workload.hpp"
#include "families/spawner/sources/github_app.hpp"
#include "kube/builtin.hpp"

namespace trimtab::spawner {
namespace {

using runtime::Context;
using runtime::Outcome;

constexpr const char* credentials_refreshed = "CredentialsRefreshed";

const char* name_member(const kube::Ref& workload) {
  return workload.resource == kube::builtin::cron_jobs ? "cronJobName" : "deploymentName";
}

/// Removes the workloads that are not of the `wanted` resource.
Result<> retire_workloads(Context& context, const kube::Resource& wanted = {}) {
  for (const kube::Ref& workload : {deployment_of(context.self().key), cron_job_of(context.self().key)}) {
    if (workload.resource == wanted) continue;
    TRY(const auto existing, context.get(runtime::owned(workload.resource), workload.key));
    if (existing || context.status().contains(name_member(workload))) TRY_VOID(context.delete_child(workload));
    context.status().erase(name_member(workload));
  }
  return {};
}

/// The spawners of a namespace share these, so they have no owner, and an administrator may change them.
Result<> provide_account(Context& context) {
  namespace builtin = kube::builtin;
  const kube::Key key{context.self().key.ns, spawner_account};
  for (const auto& [resource, object] :
       {std::pair{builtin::service_accounts, kube::new_object(builtin::service_accounts, key)},
        std::pair{builtin::role_bindings, build_role_binding(key.ns)}}) {
    TRY(const auto existing, context.get({.resource = resource, .name = key.name, .metadata_only = true}, key));
    if (!existing) TRY_VOID(context.create_if_absent(resource, object, "missing"));
  }
  return {};
}

/// Salted with the Secret's UID, so that the digest is of no use to one who may read only workloads.
std::string digest_of(const Json& secret, const Strings& keys) {
  std::string values = kube::uid_of(secret);
  for (const std::string& key : keys) values += "," + text_at(secret, "data", key);
  return sha256_hex(values).substr(0, 16);
}

Result<Repository> polled_repository(const GitHubSource& source, const Workspace& workspace) {
  const Repository& own = workspace.repository;
  if (!source.repository) {
    if (own.owner.empty())
      return terminal_error(causes::invalid_workspace, "the Workspace's repo names no owner and repository");
    return own;
  }
  if (const std::string& host = source.repository->host; !host.empty() && host != own.host) {
    return terminal_error(causes::wrong_repository, fmt::format("{}.repo: the host {} must be the Workspace's, {}",
                                                                source.field(), host, own.host));
  }
  return Repository{own.host, source.repository->owner, source.repository->name};
}

struct ResolvedAccess {
  SourceAccess access;
  std::string missing;  ///< What keeps the pod from starting, if anything does.
};

Result<ResolvedAccess> resolve_access(Context& context, const TaskSpawner& spawner) {
  ResolvedAccess resolved;
  SourceAccess& access = resolved.access;
  const auto* jira = std::get_if<JiraSource>(&spawner.source);
  const auto* github = std::get_if<GitHubSource>(&spawner.source);
  if (!spawner.agent.workspace.empty()) {
    TRY(const Workspace workspace, read_workspace(context, spawner.agent.workspace));
    if (github != nullptr) {
      TRY(access.repository, polled_repository(*github, workspace));
      if (github->repository && !workspace.repository.owner.empty())
        access.workspace_repository = workspace.repository.full_name();
    } else if (!workspace.repository.owner.empty()) {
      access.repository = workspace.repository;
    }
    if (jira == nullptr) access.github_secret = workspace.secret;
  }
  const std::string secret_name = jira != nullptr ? jira->secret : access.github_secret;
  if (secret_name.empty()) return resolved;

  TRY(const auto found, read_secret(context, secret_name));
  const Json secret = found.value_or(Json());
  access.is_app = jira == nullptr && GitHubApp::of(secret);
  Strings keys{"GITHUB_TOKEN"};
  if (access.is_app) keys = {"appID", "installationID"};
  if (jira != nullptr) keys = {"JIRA_TOKEN", "JIRA_USER"};
  if (found) access.digest = digest_of(secret, keys);
  if (!kube::secret_value(secret, keys.front()))
    resolved.missing = fmt::format("there is no Secret {} with the key {}", secret_name, keys.front());
  return resolved;
}

/// The spawner's own verdict on the present spec; null if it has given none.
const Json& source_verdict(Context& context) {
  static const Json none;
  const Json& condition = kube::find_condition(context.status(), source_ready);
  return integer_at(condition, "observedGeneration") == kube::generation_of(context.object()) ? condition : none;
}

Result<Outcome> unless_source_failed(Context& context, Outcome otherwise) {
  const Json& verdict = source_verdict(context);
  if (text_at(verdict, "status") == "False")
    return terminal_error(text_at(verdict, "reason"), text_at(verdict, "message"));
  return otherwise;
}

Result<Outcome> keep_listening(Context& context) {
  TRY_VOID(retire_workloads(context));
  const Timestamp heard = parse_time(text_at(context.status(), "receiverTime")).value_or(Timestamp());
  const Duration left = time_until(heard) + (2 * receiver_heartbeat);
  context.status()["phase"] = left > 0ms ? "Running" : "Pending";
  if (left <= 0ms) {
    return Outcome::waiting("NoReceiver",
                            "no receiver serves it; in the chart, enable controllers.spawner.receiver for this "
                            "namespace, with a Secret for this kind of sender");
  }
  context.requeue_after(left);
  return unless_source_failed(context, Outcome::ready("Listening", "deliveries to trimtab receive become Tasks"));
}

Result<Outcome> keep_workload(Context& context, const TaskSpawner& spawner, const Settings& settings) {
  const bool scheduled = std::holds_alternative<CronSource>(spawner.source);
  const kube::Ref workload = scheduled ? cron_job_of(spawner.key) : deployment_of(spawner.key);
  const auto resolved = resolve_access(context, spawner);
  if (!resolved) {
    if (resolved.error().is(causes::wrong_repository) || spawner.suspended) TRY_VOID(retire_workloads(context));
    return resolved.error();
  }
  TRY_VOID(retire_workloads(context, workload.resource));
  TRY_VOID(provide_account(context));
  TRY(const runtime::Applied applied,
      context.apply(workload.resource, build_workload(spawner, resolved->access, settings)));
  if (applied.effect != runtime::Effect::Unchanged) {
    const char* verb = applied.effect == runtime::Effect::Created ? "Created" : "Updated";
    context.event(workload.resource.kind + verb, fmt::format("{} spawner {}", verb, workload.text()));
  }
  Json& status = context.status();
  status[name_member(workload)] = workload.key.name;
  status["phase"] = scheduled || status.contains("lastDiscoveryTime") ? "Running" : "Pending";

  if (spawner.suspended) return Outcome();
  if (!resolved->missing.empty()) return terminal_error("SecretNotFound", resolved->missing);
  if (scheduled) {
    TRY_VOID(check_scheduled_runs(context));
    return unless_source_failed(context, Outcome::ready("Scheduled"));
  }
  TRY_VOID(check_deployment_gets_pod(applied.object));
  if (integer_at(applied.object, "status", "availableReplicas") == 0)
    return unless_source_failed(context,
                                Outcome::waiting("SpawnerUnavailable", workload.text() + " has no running pod"));
  if (source_verdict(context).is_null()) return Outcome::waiting("Starting", "waiting for the spawner's first cycle");
  return unless_source_failed(context, Outcome::ready("Polling"));
}

/// Kelos renews a ChatGPT login whose Secret has this label.
Result<> note_unrefreshed_login(Context& context, const TaskSpawner& spawner) {
  constexpr const char* label = "kelos.dev/codex-oauth-refresh";
  Strings logins;
  if (spawner.agent.credential_type == "oauth") logins.push_back(spawner.agent.credential_secret);
  for (const TaskSpawner::Credential& credential : spawner.credentials) {
    if (text_at(credential.value, "type") == "oauth") logins.push_back(text_at(credential.value, "secretRef", "name"));
  }
  for (const std::string& name : logins) {
    const kube::Key key{spawner.key.ns, name};
    TRY(const auto secret,
        context.get({.resource = kube::builtin::secrets, .ns = key.ns, .name = name, .metadata_only = true}, key));
    if (!secret || kube::label_of(*secret, label) != "true") continue;
    const std::string message = fmt::format(
        "the label {} of Secret {} is not supported: trimtab renews no login, so renew it yourself or use an API key",
        label, name);
    if (kube::find_condition(context.status(), credentials_refreshed).is_null())
      context.warning_event("NotSupported", message);
    context.set_condition({credentials_refreshed, kube::Truth::False, "NotSupported", message});
    return {};
  }
  kube::remove_condition(context.status(), credentials_refreshed);
  return {};
}

/// It works, but not quite as its author may think.
Outcome with_caveats(Outcome outcome, const Json& status) {
  for (const char* type : {permissions_known, credentials_refreshed}) {
    const std::string caveat = text_at(kube::find_condition(status, type), "message");
    if (!caveat.empty()) outcome.message += (outcome.message.empty() ? "" : "; ") + caveat;
  }
  return outcome;
}

Result<Outcome> converge_spawner(Context& context, const Settings& settings) {
  TRY(const TaskSpawner spawner, decode(context.object(), causes::invalid_spec, decode_task_spawner));
  context.set_condition({"Suspended", kube::truth(spawner.suspended), spawner.suspended ? "UserSuspended" : "Running"});
  TRY(const auto restoring, keep_tally(context, spawner));
  TRY_VOID(note_unrefreshed_login(context, spawner));
  auto outcome = spawner.is_served_by_receiver() ? keep_listening(context) : keep_workload(context, spawner, settings);
  if (outcome && restoring) return *restoring;
  if (!outcome) return outcome;
  if (!spawner.suspended) return with_caveats(*std::move(outcome), context.status());
  context.status()["phase"] = "Suspended";
  return Outcome::ready("Suspended", "Suspended by user");
}

bool is_wrong_spec(const Error& error) {
  return std::ranges::any_of(
      std::array{trimtab::reasons::invalid, causes::invalid_spec, causes::invalid_workspace, causes::wrong_repository},
      [&](Reason reason) { return error.is(reason); });
}

}  // namespace

Result<Outcome> reconcile_spawner(Context& context, const Settings& settings) {
  Result<Outcome> outcome = converge_spawner(context, settings);
  Json& status = context.status();
  if (!outcome && is_wrong_spec(outcome.error())) status["phase"] = "Failed";
  if (!status.contains("phase")) status["phase"] = "Pending";
  status["message"] = truncate(outcome ? outcome->message : outcome.error().message, kube::max_message_length);
  return outcome;
}

Result<Outcome> clean_up_spawner(Context& context) {
  TRY_VOID(context.delete_child(deployment_of(context.self().key)));
  TRY_VOID(context.delete_child(cron_job_of(context.self().key)));
  return Outcome::cleaned_up();
}

}  // namespace trimtab::spawner
