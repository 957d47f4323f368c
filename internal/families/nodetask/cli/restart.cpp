#include "families/nodetask/cli/restart.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "families/nodetask/record.hpp"
#include "families/nodetask/task.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::nodetask {
namespace {

Result<kube::Ref> parse_subject(const Strings& arguments, const std::string& ns) {
  const Strings words = split(join(arguments, "/"), '/');
  if (words.size() != 2 || !kube::is_dns_subdomain(words[1]))
    return invalid("name what to restart, such as statefulset/db or pod/db-1");
  if (!kube::is_dns_label(ns)) return invalid("--namespace must be a valid namespace name");
  const std::map<std::string, kube::Resource> by_short_name{{"sts", kube::builtin::stateful_sets},
                                                            {"deploy", kube::builtin::deployments},
                                                            {"ds", kube::builtin::daemon_sets},
                                                            {"po", kube::builtin::pods}};
  for (const auto& [short_name, resource] : by_short_name) {
    const std::string singular = lowercase(resource.kind);
    const Strings names{short_name, singular, resource.plural, resource.full_name(), singular + "." + resource.group};
    if (std::ranges::contains(names, lowercase(words[0]))) return kube::Ref{resource, {ns, words[1]}};
  }
  return invalid("only a statefulset, a deployment, a daemonset or a pod can be restarted");
}

/// From terms such as `a=b`, `a!=b`, `a` and `!a`, separated by commas.
Result<Json> parse_selector(std::string_view text) {
  Json expressions;
  for (const std::string& written : split(text, ',')) {
    const std::string_view term = trim(written);
    const std::size_t sign = term.find('=');
    if (sign == std::string_view::npos) {
      const bool negated = term.starts_with('!');
      expressions.push_back({{"key", term.substr(negated ? 1 : 0)}, {"operator", negated ? "DoesNotExist" : "Exists"}});
      continue;
    }
    const bool negated = term.substr(0, sign).ends_with('!');
    const std::string_view value = term.substr(term.substr(sign).starts_with("==") ? sign + 2 : sign + 1);
    expressions.push_back({{"key", trim(term.substr(0, negated ? sign - 1 : sign))},
                           {"operator", negated ? "NotIn" : "In"},
                           {"values", Json::array({trim(value)})}});
  }
  Json selector = {{"matchExpressions", expressions}};
  TRY_VOID(kube::LabelSelector::from_json(selector).during("it takes terms such as role=leader or role!=leader"));
  return selector;
}

std::int64_t whole_seconds(Duration duration) { return std::chrono::ceil<std::chrono::seconds>(duration).count(); }

Result<Json> rolling_spec(const kube::Client& client, const kube::Ref& workload, const RestartOptions& options) {
  if (options.ignore_budget) return invalid("--ignore-disruption-budget applies only to a single pod");
  TRY(const auto object, client.get(workload));
  if (!object) return invalid(workload.text() + " does not exist");
  Json spec = {{"kind", "RollingRestart"}};
  spec["target"]["nodeRef"] = {{"kind", workload.resource.kind}, {"name", workload.key.name}};
  if (!options.max_unavailable.empty()) {
    const auto count = parse_integer(options.max_unavailable);
    spec["rollingRestart"]["maxUnavailable"] = count ? Json(*count) : Json(options.max_unavailable);
  }
  if (options.pause) spec["rollingRestart"]["pauseSeconds"] = whole_seconds(*options.pause);
  if (!options.selector.empty()) {
    TRY(spec["rollingRestart"]["selector"], parse_selector(options.selector).during("--selector"));
  }
  if (!options.last.empty()) {
    TRY(spec["rollingRestart"]["last"], parse_selector(options.last).during("--last"));
  }
  return spec;
}

/// `tasks` are those under way. One that has removed a pod of this name stands for it, since its successor has another
/// UID.
Result<Json> single_pod_spec(const kube::Client& client, const kube::Ref& subject, const std::vector<Json>& tasks,
                             const RestartOptions& options) {
  if (!options.max_unavailable.empty() || options.pause || !options.selector.empty() || !options.last.empty())
    return invalid("--max-unavailable, --pause, --selector and --last apply only to a whole workload");
  Json spec = {{"kind", "RestartPod"}};
  if (options.ignore_budget) spec["restartPod"]["ignoreDisruptionBudget"] = true;
  for (const Json& task : tasks) {
    if (text_at(task, "status", "task", "podName") != subject.key.name) continue;
    spec["target"] = at(task, "spec", "target");
    spec["restartPod"]["podUID"] = at(task, "spec", "restartPod", "podUID");
    return spec;
  }

  TRY(const auto object, client.get(subject));
  if (!object) return invalid(subject.text() + " does not exist");
  const Pod pod = Pod::of(*object);
  TRY(const Json owner, workload_of(client, pod));
  if (!std::ranges::contains(workload_resources(), text_at(owner, "kind"), &kube::Resource::kind) ||
      !text_at(owner, "apiVersion").starts_with("apps/")) {
    return invalid(fmt::format("pod {} belongs to no StatefulSet, Deployment or DaemonSet", pod.key.text()));
  }
  spec["restartPod"]["podUID"] = pod.uid;
  spec["target"]["nodeRef"] = {{"kind", at(owner, "kind")}, {"name", at(owner, "name")}};
  if (pod.phase != "Running") spec["target"]["requirePhase"] = "Any";  // or it would wait for itself
  return spec;
}

void add_common_options(Json& spec, const RestartOptions& options) {
  if (!options.require_phase.empty()) spec["target"]["requirePhase"] = options.require_phase;
  if (!options.window.empty()) spec["window"]["schedule"] = options.window;
  if (options.window_duration > 0s) spec["window"]["duration"] = format_duration(options.window_duration);
  if (!options.time_zone.empty()) spec["window"]["timeZone"] = options.time_zone;
  if (options.timeout) spec["timeoutSeconds"] = whole_seconds(*options.timeout);
  if (options.accept_gap) spec["acceptGap"] = true;
  if (options.accept_template_change) spec["acceptTemplateChange"] = true;
}

/// Someone who may not list the tasks may still be allowed to make one.
Result<std::vector<Json>> tasks_underway(const kube::Client& client, const std::string& ns) {
  std::vector<Json> tasks;
  const Result<> listed = client.for_each({node_tasks, ns}, [&](Json& task) {
    if (!kube::is_deleting(task) && !is_finished(runtime::recalled_status(task, task_record())))
      tasks.push_back(std::move(task));
  });
  if (!listed && !kube::is_blocked(listed.error())) return listed.error();
  return tasks;
}

/// Which pods a task restarts.
auto scope_of(const Json& spec) {
  const Json& target = at(spec, "target", "nodeRef");
  return std::tuple(
      text_at(spec, "kind"), text_at(target, "kind"), text_at(target, "name"), text_at(spec, "restartPod", "podUID"),
      kube::LabelSelector::from_json(at(spec, "rollingRestart", "selector")).value_or(kube::LabelSelector()));
}

/// The task with the options that `spec` has. It keeps the others.
Json with_options(Json task, Json spec, const RestartOptions& options) {
  if (options.require_phase.empty()) spec["target"].erase("requirePhase");
  if (!options.selector.empty()) spec["rollingRestart"].erase("selector");  // the same, perhaps in other words
  if (!options.last.empty()) spec["rollingRestart"]["last"]["matchLabels"] = nullptr;
  if (options.time_to_live != RestartOptions().time_to_live)
    spec["ttlSecondsAfterFinished"] = options.time_to_live > 0s ? Json(whole_seconds(options.time_to_live)) : Json();
  task["spec"].merge_patch(spec);
  return task;
}

/// Gives the warnings.
Result<Strings> review_new_task(const kube::Client& client, const Json& task) {
  Problems problems;
  const Field root(task, problems);
  const Task decoded = decode_task(root);
  TRY_VOID(problems.verdict(reasons::invalid));
  // Someone who may not list the pods may still be allowed to make the task.
  if (const auto workload = read_live_workload(client, decoded.target).value_or(std::nullopt))
    decoded.operation.review(*workload, root["spec"]);
  TRY_VOID(problems.verdict(reasons::invalid));
  return problems.warnings;
}

std::string news_in(const Json& status) { return text_at(kube::find_condition(status, "Ready"), "message"); }

/// From the last status that was seen of it.
Error cancellation(const Json& status) {
  const std::string progress = text_at(status, "progress");
  if (!progress.empty()) return invalid(fmt::format("the task was deleted, with {} pods restarted", progress));
  if (text_at(status, "phase") != "Running") return invalid("the task was deleted before it had removed any pod");
  return invalid("the task was deleted; it last said: " + news_in(status));
}

}  // namespace

std::vector<Flag> RestartOptions::flags() {
  return {{"object", &arguments, "statefulset/NAME, deployment/NAME, daemonset/NAME or pod/NAME"},
          {"-n,--namespace", &ns, "The object's. Default: the context's"},
          {"--max-unavailable", &max_unavailable, "How many pods may be unavailable, such as 3 or 10%. Default: 1"},
          {"--pause", &pause, "How long to wait once the pods are back, before the next go"},
          {"-l,--selector", &selector, "Restart only the pods with these labels"},
          {"--last", &last, "Restart the pods with these labels last, such as role=leader"},
          {"--ignore-disruption-budget", &ignore_budget, "For a pod: delete it instead of evicting it"},
          {"--accept-gap", &accept_gap, "Let more pods be unavailable than the workload's own strategy allows"},
          {"--accept-template-change", &accept_template_change, "Let pods come back from a template that has changed"},
          {"--require-phase", &require_phase, "What the target must be first: Running, Healthy or Any"},
          {"--window", &window, "Remove pods only in a window that opens on this cron schedule"},
          {"--window-duration", &window_duration, "How long that window stays open"},
          {"--time-zone", &time_zone, "Of that schedule. Default: UTC"},
          {"--timeout", &timeout, "The task fails if it runs for longer. Default: no limit"},
          {"--ttl", &time_to_live, "The task is deleted this long after it has finished; 0s keeps it"},
          {"--dry-run", &dry_run, "Print the task, and create nothing"},
          {"--no-wait", &no_wait, "Create the task, and do not follow it"},
          {"--kubeconfig", &cluster.kubeconfig, "Default: as kubectl finds it"},
          {"--context", &cluster.context, "Default: the current one"}};
}

Result<RestartRequest> prepare_restart(const kube::Client& client, const RestartOptions& options) {
  std::string ns = options.ns.empty() ? client.config().ns : options.ns;
  if (ns.starts_with('=')) ns.erase(0, 1);  // kubectl takes -n=shop
  if (ns.empty()) ns = "default";
  TRY(const kube::Ref subject, parse_subject(options.arguments, ns));
  TRY(const auto tasks, tasks_underway(client, ns));
  TRY(Json spec, subject.resource == kube::builtin::pods ? single_pod_spec(client, subject, tasks, options)
                                                         : rolling_spec(client, subject, options));
  add_common_options(spec, options);
  for (const Json& task : tasks) {
    if (scope_of(at(task, "spec")) != scope_of(spec)) continue;
    if (at(task, "spec").contains("window") && !spec.contains("window")) continue;  // this one is wanted now
    RestartRequest request{.task = with_options(task, spec, options), .underway = task};
    TRY_VOID(decode(request.task, reasons::invalid, decode_task));
    return request;
  }

  if (options.time_to_live > 0s) spec["ttlSecondsAfterFinished"] = whole_seconds(options.time_to_live);
  const std::string name = kube::shortened(fmt::format("restart-{}-{}", subject.key.name, random_hex(3)));
  RestartRequest request{.task = kube::new_object(node_tasks, {ns, name})};
  request.task["spec"] = std::move(spec);
  TRY(request.warnings, review_new_task(client, request.task));
  for (const Json& task : tasks) {
    if (text_at(task, "spec", "target", "nodeRef", "name") !=
        text_at(request.task, "spec", "target", "nodeRef", "name"))
      continue;
    request.warnings.push_back(
        fmt::format("nodetask/{} restarts pods of this workload too, unless you delete it", kube::key_of(task).name));
  }
  return request;
}

Result<> follow_task(const kube::Client& client, const Json& task,
                     const std::function<void(const std::string&)>& tell) {
  constexpr Duration longest_outage = 2min;  // the restart may be of the very pods that lead to the API server
  const kube::Selection selection{node_tasks, kube::key_of(task).ns, kube::key_of(task).name};
  std::string told;
  Json status = at(task, "status");
  for (Instant last_contact = now();;) {
    const Result<kube::Page> found = client.list_page(selection);
    if (!found && (kube::is_blocked(found.error()) || now() - last_contact > longest_outage)) return found.error();
    if (found) {
      last_contact = now();
      if (!std::ranges::contains(found->items, kube::uid_of(task), kube::uid_of)) return cancellation(status);
      status = at(found->items.front(), "status");
      if (text_at(status, "phase") == "Failed")
        return invalid("the task has failed: " + text_at(status, "task", "err"));
      // What it said before this command changed its options is out of date.
      if (integer_at(status, "observedGeneration") >= kube::generation_of(task)) {
        if (kube::condition_holds(status, "Stalled"))
          return invalid("the task has stopped, and goes on when the cause is gone, unless you delete it: " +
                         news_in(status));
        if (const std::string news = news_in(status); std::exchange(told, news) != news) tell(news);
      } else if (told.empty()) {
        tell(told = "waiting for the operator to take it up");
      }
      if (is_finished(status)) return {};
    }
    // The watch only says when to look again.
    if (!found || !client.watch(selection, found->resource_version, 30s, [](std::string_view) { return false; }))
      sleep_for(1s, {});
  }
}

}  // namespace trimtab::nodetask
