#include "families/nodetask/restart_pod.hpp"

#include <algorithm>

#include "kube/builtin.hpp"

namespace trimtab::nodetask {
namespace {

/// No selector finds a UID, so this goes through the namespace, keeping one page at a time.
Result<std::optional<kube::Key>> search_for_pod(const kube::Client& client, const std::string& ns,
                                                const std::string& uid) {
  kube::Page page;
  do {
    TRY(page, client.list_page({.resource = kube::builtin::pods, .ns = ns, .metadata_only = true}, page.next));
    if (const auto found = std::ranges::find(page.items, uid, kube::uid_of); found != page.items.end())
      return std::optional(kube::key_of(*found));
  } while (!page.next.empty());
  return std::nullopt;
}

struct NamedPod {
  Pod pod;
  bool is_targets = true;
};

/// The pod with that UID, whoever owns it.
Result<std::optional<NamedPod>> find_named_pod(const kube::Client& client, const Workload& workload,
                                               const std::string& uid) {
  if (const Pod* known = workload.find_pod(uid)) return NamedPod{*known};
  TRY(const auto key, search_for_pod(client, workload.ref.key.ns, uid));
  if (!key) return std::nullopt;
  TRY(const auto object, client.get({kube::builtin::pods, *key}));
  if (!object || kube::uid_of(*object) != uid) return std::nullopt;
  const Pod pod = Pod::of(*object);
  TRY(const Json owner, workload_of(client, pod));
  return NamedPod{pod, text_at(owner, "uid") == workload.uid};
}

Result<std::string> why_not_running(const kube::Client& client, const Workload& workload, const std::string& uid) {
  TRY(const auto found, find_named_pod(client, workload, uid));
  // Another owner's pod fails the task as soon as it begins.
  if (!found || !found->is_targets || found->pod.phase == "Running") return "";
  return fmt::format("pod {} is {}, not Running", found->pod.key.name, found->pod.phase);
}

/// `name` is that of the pod that the task has found, empty if it found none, and null if an earlier release began it.
std::string what_was_removed(const Json& name) {
  if (name.is_null()) return "no pod has that UID";
  if (text_of(name).empty()) return "no pod was removed, because none had that UID";
  return fmt::format("pod {} was removed", text_of(name));
}

/// By the rules of a rolling restart of this pod alone. Accepting the gap lets other pods be down, if it has a
/// successor.
Progress plan_removal(const Workload& workload, const Pod& pod, const Consent& consent) {
  Progress going{.reason = "Restarting", .message = fmt::format("waiting for {} to go", pod.text())};
  if (pod.is_terminating()) return going;
  if (!pod.has_ended()) {
    const Start start{{pod.uid}, Start::of(workload, {}).pods};
    const Wave wave = plan_wave(workload, start, {}, consent);
    if (wave.state == Wave::State::Refused) return {Progress::State::Refused, wave.reason, wave.message};
    if (pod.ordinal() > workload.last_replaceable_ordinal()) {
      return {.reason = "Degraded",
              .message = fmt::format("{}, so pod {} stays for now: under OrderedReady, it would not be made again",
                                     workload.shortfall(), pod.key.name)};
    }
    if (wave.state == Wave::State::Wait && !(consent.gap && workload.observed)) {
      return {.reason = "Degraded",
              .message = fmt::format("{}, so pod {} stays for now. To remove it anyway, set spec.acceptGap, or give "
                                     "--accept-gap",
                                     wave.message, pod.key.name)};
    }
  }
  going.to_remove = {pod};
  return going;
}

Result<Progress> advance_restart(runtime::Context& context, const Workload& workload, const std::string& uid,
                                 const Consent& consent) {
  TRY(const auto found, find_named_pod(context.api_reader(), workload, uid));
  if (found && !found->is_targets) {
    return Progress{Progress::State::Failed, "PodNotOwned",
                    fmt::format("spec.restartPod.podUID is that of pod {}, which {} does not own", found->pod.key.name,
                                workload.ref.text())};
  }
  if (found) {
    context.status()["task"]["podName"] = found->pod.key.name;
    return plan_removal(workload, found->pod, consent);
  }
  const std::string removed = what_was_removed(at(context.status(), "task", "podName"));
  if (const std::string shortfall = workload.shortfall(); !shortfall.empty())
    return Progress{.reason = "Recovering", .message = fmt::format("{}; {}", removed, shortfall)};
  return Progress{Progress::State::Complete, "Complete", fmt::format("{}; {} is Ready", removed, workload.ref.text())};
}

void review_restart(const Workload& workload, const Field& spec, const std::string& uid, const Consent& consent) {
  const Pod* pod = workload.find_pod(uid);
  if (pod == nullptr) {
    spec["restartPod"]["podUID"].warn(
        fmt::format("{} has no pod with this metadata.uid, so nothing will be restarted", workload.ref.text()));
    return;
  }
  const Progress plan = plan_removal(workload, *pod, consent);
  if (plan.state == Progress::State::Refused) {
    spec["target"].refuse(plan.message);
  } else if (plan.to_remove.empty() && !pod->is_terminating()) {
    spec["target"].warn(plan.message);
  }
}

}  // namespace

Operation restart_pod(const Field& payload, const Consent& consent) {
  const std::string uid = payload["podUID"].required().text();
  if (!uid.empty() && (uid.size() != 36 || std::ranges::count(uid, '-') != 4)) {
    payload["podUID"].warn(
        "does not look like a pod's metadata.uid, so it will match no pod and nothing will be restarted");
  }
  const auto advance = std::bind_back(advance_restart, uid, consent);
  return {.ignores_budgets = payload["ignoreDisruptionBudget"].boolean(),
          .not_running = std::bind_back(why_not_running, uid),
          .begin =
              [advance](runtime::Context& context, const Workload& workload) {
                context.status()["task"]["podName"] = "";
                return advance(context, workload);
              },
          .advance = advance,
          .review = std::bind_back(review_restart, uid, consent)};
}

}  // namespace trimtab::nodetask
