#include "families/nodetask/rolling_restart.hpp"

#include <algorithm>

namespace trimtab::nodetask {
namespace {

/// Their UIDs must fit into the task's record.
constexpr std::size_t max_rolling_pods = 3000;
static_assert(max_rolling_pods * sizeof(R"("00000000-0000-0000-0000-000000000000",)") <
              runtime::max_record_bytes - 8192);

/// `spec.rollingRestart`.
struct Roll {
  kube::LabelSelector selector;
  Pace pace;
  Duration pause{};
  Consent consent;
};

std::optional<kube::LabelSelector> decode_selector(const Field& field) {
  return field.present() ? field.accept(kube::LabelSelector::from_json(field.json())) : std::nullopt;
}

Amount decode_limit(const Field& field) {
  if (!field.json().is_string()) return {field.integer(1).value_or(1)};
  const Amount share = Amount::of(field.json()).value_or(Amount());
  if (share.value < 1 || share.value > 100) field.refuse("must be a number, or from 1% to 100%");
  return share;
}

bool matches_none(const kube::LabelSelector& selector, const Workload& workload) {
  return !selector.empty() && Start::of(workload, selector).originals.empty();
}

std::string nothing_selected(const Workload& workload) { return "matches no pod of " + workload.ref.text(); }

void show_progress(Json& status, std::int64_t restarted, std::size_t total) {
  const std::string progress = fmt::format("{} of {}", restarted, total);
  if (text_at(status, "progress") != progress) status["lastProgressTime"] = format_time(wall_clock());
  status["progress"] = progress;
}

Progress begin_rolling(runtime::Context& context, const Workload& workload, const Roll& roll) {
  const Start start = Start::of(workload, roll.selector);
  if (matches_none(roll.selector, workload))
    return {Progress::State::Failed, "NoPodsSelected", "spec.rollingRestart.selector " + nothing_selected(workload)};
  if (start.originals.size() > max_rolling_pods) {
    return {Progress::State::Failed, "TooManyPods",
            fmt::format("one task restarts at most {} pods, not {}; split them with spec.rollingRestart.selector",
                        max_rolling_pods, start.originals.size())};
  }
  Wave first = plan_wave(workload, start, roll.pace, roll.consent);
  if (first.state == Wave::State::Refused) return {Progress::State::Refused, first.reason, first.message};
  if (roll.pace.last && matches_none(*roll.pace.last, workload))
    context.warning_event("NoPodGoesLast", "spec.rollingRestart.last " + nothing_selected(workload));
  context.status()["task"].update(
      {{"podUIDs", start.originals}, {"podCount", start.pods}, {"unavailablePods", start.unavailable}});
  show_progress(context.status(), 0, start.originals.size());
  return {.to_remove = std::move(first.pods)};
}

/// Whether the last wave has been back for `pause`, which is told from the others by how many pods had been removed.
bool has_paused(runtime::Context& context, std::int64_t removed, Duration pause) {
  if (removed == 0 || pause == 0s) return true;
  Json& record = context.status()["pause"];
  if (at(record, "after") != Json(removed)) record = {{"after", removed}, {"since", format_time(wall_clock())}};
  return has_passed(context, at(record, "since"), pause);
}

std::string result_of(const Workload& workload, bool has_shrunk) {
  const std::string stuck = workload.stuck_pods();
  return fmt::format("{} is Ready{}{}{}", workload.ref.text(), has_shrunk ? ", and no longer has the others" : "",
                     stuck.empty() ? "" : "; ", stuck);
}

Progress advance_rolling(runtime::Context& context, const Workload& workload, const Roll& roll) {
  Json& status = context.status();
  Json& record = status["task"];
  if (!at(record, "podUIDs").is_array())
    return {Progress::State::Failed, "RecordLost", "status.task.podUIDs no longer says which pods are to be restarted"};
  if (!record.contains("podCount")) record["podCount"] = workload.desired_pods;  // an earlier release began it
  record["unavailablePods"] = std::min(integer_at(record, "unavailablePods"), workload.unavailable());
  const Start start{std::ranges::to<std::set>(strings_of(at(record, "podUIDs"))), integer_at(record, "podCount"),
                    integer_at(record, "unavailablePods")};

  Wave wave = plan_wave(workload, start, roll.pace, roll.consent);
  show_progress(status, wave.restarted, start.originals.size());
  const auto saying = [&](std::string_view rest) {
    return fmt::format("{} pods restarted; {}", text_at(status, "progress"), rest);
  };
  switch (wave.state) {
    case Wave::State::Done:
      return {Progress::State::Complete, "Complete", saying(result_of(workload, wave.restarted < wave.removed))};
    case Wave::State::Refused:
      return {Progress::State::Refused, wave.reason, saying(wave.message)};
    case Wave::State::Wait:
      status.erase("pause");
      return {.reason = "Recovering", .message = saying(wave.message)};
    case Wave::State::Restart:
      if (const Duration pause = std::max(roll.pause, workload.min_ready); !has_paused(context, wave.removed, pause))
        return {.reason = pausing, .message = saying("pausing for " + format_duration(pause))};
      break;
    case Wave::State::Mend:
      break;
  }
  const std::string others = wave.pods.size() > 1 ? fmt::format(" and {} more", wave.pods.size() - 1) : "";
  return {.reason = "Restarting",
          .message = saying(fmt::format("waiting for {}{} to go", wave.pods.front().text(), others)),
          .to_remove = std::move(wave.pods)};
}

void review_rolling(const Workload& workload, const Field& spec, const Roll& roll) {
  const Field payload = spec["rollingRestart"];
  const Wave first = plan_wave(workload, Start::of(workload, roll.selector), roll.pace, roll.consent);
  if (first.state == Wave::State::Refused) spec["target"].refuse(first.message);
  if (matches_none(roll.selector, workload)) payload["selector"].warn(nothing_selected(workload));
  if (roll.pace.last && matches_none(*roll.pace.last, workload)) payload["last"].warn(nothing_selected(workload));
  if (const std::int64_t own = workload.max_unavailable.value_or(0);
      !roll.consent.gap && own > 0 && own < roll.pace.limit_for(workload)) {
    payload["maxUnavailable"].warn(
        fmt::format("the update strategy of {} allows only {}, and the task keeps to that unless spec.acceptGap is set",
                    workload.ref.text(), own));
  }
}

}  // namespace

Operation rolling_restart(const Field& payload, const Consent& consent) {
  const Roll roll{.selector = decode_selector(payload["selector"]).value_or(kube::LabelSelector()),
                  .pace = {decode_limit(payload["maxUnavailable"]), decode_selector(payload["last"])},
                  .pause = seconds_of(payload["pauseSeconds"]).value_or(0s),
                  .consent = consent};
  return {.not_running = [](const kube::Client&, const Workload&) { return std::string(); },
          .begin = std::bind_back(begin_rolling, roll),
          .advance = std::bind_back(advance_rolling, roll),
          .review = std::bind_back(review_rolling, roll)};
}

}  // namespace trimtab::nodetask
