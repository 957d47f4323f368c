#include "families/platform/plan/rollout.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "families/platform/api/names.hpp"

namespace trimtab::platform {
namespace {

using WaveState = Rollout::Progress::State;
using Move = InstanceReport::Move;
using Instances = std::vector<const InstanceReport*>;

/// These keep the Transform's status and record small, whatever percentage is asked for.
constexpr std::size_t max_step = 1000;
constexpr std::size_t max_step_bytes = std::size_t{96} << 10U;
constexpr std::array wave_states{"Pending", "AwaitingApproval", "Moving", "Soaking", "Done", "Skipped"};

Json lasting_of_transform(const Json& status) {
  Json lasting = runtime::status_fields(status, {"resolvedCueRef", "history", "instanceRevisions", "expectedInstances",
                                                 "spentAcceptance", "undo", "rollout"});
  if (!at(lasting, "rollout").is_object()) return lasting;
  const auto drop_counts = [](Json& counted) {
    for (const char* count : {"updated", "ready", "total"}) counted.erase(count);
  };
  drop_counts(lasting["rollout"]);
  if (lasting["rollout"].contains("waves")) std::ranges::for_each(lasting["rollout"]["waves"], drop_counts);
  return lasting;
}

/// Format 2 has the same annotation, in another shape.
Result<std::optional<runtime::Record>> convert_transform_record(const Json& transform) {
  const Json stored = parse_json(kube::annotation_of(transform, runtime::record_annotation)).value_or(Json());
  const Strings key = split(text_at(stored, "transform"), '/');
  if (key.size() != 2) return std::nullopt;
  Json status = stored;
  if (!at(stored, "revisions").empty()) status["instanceRevisions"] = at(stored, "revisions");
  if (integer_at(stored, "instances") > 0) status["expectedInstances"] = at(stored, "instances");
  return runtime::Record{{key[0], key[1]}, text_at(stored, "uid"), std::move(status)};
}

class RolloutDecider {
 public:
  RolloutDecider(const RolloutPolicy& policy, Rollout rollout, const RolloutFacts& facts)
      : policy_(policy), facts_(facts), rollout_(std::move(rollout)), behind_(policy.waves.size()) {}

  RolloutDecision decide() && {
    const bool redirected = rollout_.revision != facts_.target;
    const Instances left_in_flight = redirected ? in_flight_or_troubled() : Instances();
    const bool was_halted = rollout_.halted;
    if (redirected) redirect();
    count();
    if (redirected) resume(left_in_flight, was_halted);

    RolloutDecision::State state = judge();
    if (!awaits_restore_) rollout_.halted = std::holds_alternative<RolloutDecision::Halted>(state);
    settle_waves();
    return {std::move(rollout_), std::move(state)};
  }

 private:
  auto movable() const { return facts_.instances | std::views::filter(&InstanceReport::movable); }
  bool lacks_approval(std::size_t wave) const {
    return policy_.waves[wave].manual && !rollout_.way_back && !facts_.approved.contains(policy_.waves[wave].name);
  }
  Timestamp deadline_after(Timestamp start) const { return start + policy_.progress_deadline + 1s; }  // stored to 1 s

  /// The instances of the step that have not arrived, and those that have moved earlier and are no longer Ready.
  Instances in_flight_or_troubled() const {
    const std::string& target = rollout_.revision.empty() ? facts_.target : rollout_.revision;
    const auto named = std::ranges::to<std::set>(rollout_.step);
    const bool step_is_late = facts_.now >= deadline_after(rollout_.step_started);
    const bool is_watching = !rollout_.is_over();
    // Without a record of the step, any instance that has moved may be the one that halted it.
    const bool is_unrecorded =
        rollout_.revision.empty() &&
        !std::ranges::all_of(movable(), [&](const InstanceReport& each) { return each.is_at(target); });
    Instances found;
    for (const InstanceReport& each : movable()) {
      const bool has_moved = each.revision == target;
      if (has_moved && each.ready) continue;
      if (has_moved && each.move == Move::WasNotReady && (each.settled || step_is_late)) continue;
      if (has_moved && each.move == Move::EditedSince && (each.failed || step_is_late)) continue;
      const bool is_suspect = each.move == Move::WasReady || is_unrecorded;
      if (named.contains(each.name) || (has_moved && is_watching && is_suspect)) found.push_back(&each);
    }
    return found;
  }

  void redirect() {
    rollout_.revision = facts_.target;
    rollout_.way_back = !facts_.history.is_unfinished(facts_.target);
    for (Rollout::Progress& progress : rollout_.waves) progress.state = WaveState::Pending;
  }

  /// Brings the waves in line with the policy, and sorts the instances into them.
  void count() {
    const bool was_over = rollout_.is_over();
    const std::string fallback = facts_.history.last_finished(facts_.target);
    std::vector<Rollout::Progress> waves;
    for (const Wave& wave : policy_.waves) {
      Rollout::Progress fresh{wave.name, was_over ? WaveState::Done : WaveState::Pending, was_over ? "" : fallback};
      const Rollout::Progress* known = rollout_.progress_of(wave.name);
      if (known != nullptr) fresh = {wave.name, known->state, known->revision, known->soak_started};
      if (fresh.revision.empty()) fresh.revision = facts_.target;
      waves.push_back(std::move(fresh));
    }
    for (const InstanceReport& each : facts_.instances) {
      Rollout::Progress& progress = waves[each.wave];
      ++progress.total;
      if (each.ready) ++progress.ready;
      if (each.is_at(facts_.target)) ++progress.updated;
      if (each.movable && !each.is_at(facts_.target)) behind_[each.wave].push_back(&each);
    }
    rollout_.waves = std::move(waves);
  }

  /// Those that the last target has left in trouble go first, so that a second mistake reaches no others.
  void resume(Instances left, bool was_halted) {
    const auto first = std::ranges::find_if(behind_, [](const Instances& wave) { return !wave.empty(); });
    std::erase_if(left, [&](const InstanceReport* each) {
      if (each->is_at(facts_.target)) return false;
      return lacks_approval(each->wave) || (!was_halted && !each->failed && &behind_[each->wave] != &*first);
    });
    start_step(left, max_step);
  }

  void start_step(const Instances& instances, std::size_t size) {
    rollout_.step.clear();
    for (std::size_t bytes = 0; const InstanceReport* each : instances | std::views::take(size)) {
      bytes += each->name.size();
      if (bytes < max_step_bytes) rollout_.step.push_back(each->name);
    }
    rollout_.step_started = facts_.now;
  }

  RolloutDecision::State judge() {
    if (facts_.expected && (!rollout_.is_over() || !rollout_.step.empty())) {
      const std::string awaited = awaited_by(rollout_, facts_.instances, *facts_.expected);
      awaits_restore_ = !awaited.empty();
      if (awaits_restore_)
        return RolloutDecision::Halted{fmt::format("{} has not been restored. {}", awaited, how_to_end_restore())};
    }
    if (const Instances open = in_flight_or_troubled(); !open.empty()) return wait_for(open);
    rollout_.step.clear();
    for (std::size_t wave = 0; wave < policy_.waves.size(); ++wave) {
      if (auto state = advance(wave)) return *std::move(state);
    }
    return RolloutDecision::Done();
  }

  RolloutDecision::State wait_for(const Instances& open) const {
    for (const InstanceReport* each : open) {
      if (each->failed && each->revision == facts_.target)
        return RolloutDecision::Halted{fmt::format("instance {} has failed", each->name), each->message};
    }
    const auto named = std::ranges::to<std::set>(rollout_.step);
    const auto deadline_of = [&](const InstanceReport* each) {
      return deadline_after(named.contains(each->name) ? rollout_.step_started : each->since);
    };
    const InstanceReport* latest = std::ranges::min(open, {}, deadline_of);
    if (deadline_of(latest) > facts_.now)
      return RolloutDecision::Moving{std::chrono::ceil<Duration>(deadline_of(latest) - facts_.now), open.size()};
    return RolloutDecision::Halted{
        fmt::format("instance {} is not Ready after {}", latest->name, format_duration(policy_.progress_deadline)),
        latest->message};
  }

  /// Nothing if the next wave may go.
  std::optional<RolloutDecision::State> advance(std::size_t index) {
    const Wave& wave = policy_.waves[index];
    Rollout::Progress& progress = rollout_.waves[index];
    const bool has_moved = progress.state == WaveState::Soaking || progress.state == WaveState::Done;
    if (!has_moved && progress.updated < progress.total && lacks_approval(index)) {
      progress.state = behind_[index].empty() ? WaveState::Skipped : WaveState::AwaitingApproval;
      if (behind_[index].empty()) return std::nullopt;
      return RolloutDecision::AwaitingApproval{wave.name};
    }
    if (!behind_[index].empty()) {
      if (!has_moved) progress.state = WaveState::Moving;
      return next_step(behind_[index]);
    }
    if (!has_moved) {
      const bool has_members = std::ranges::contains(movable(), index, &InstanceReport::wave);
      progress.state = has_members || progress.state == WaveState::Moving ? WaveState::Soaking : WaveState::Done;
      progress.soak_started = std::chrono::ceil<std::chrono::seconds>(facts_.now);
    }
    const Timestamp until = progress.soak_started + wave.soak;
    if (progress.state == WaveState::Soaking && wave.soak > 0s && !rollout_.way_back && facts_.now < until)
      return RolloutDecision::Soaking{wave.name, until};
    progress.state = WaveState::Done;
    return std::nullopt;
  }

  RolloutDecision::State next_step(Instances behind) {
    // Whether one was Ready when it moved decides whether it can halt the rollout, so that must be known first.
    std::erase_if(behind, [&](const InstanceReport* each) {
      return !each->settled && facts_.now < deadline_after(std::max(each->since, rollout_.step_started));
    });
    // One that is broken already says nothing about the revision.
    std::ranges::stable_partition(behind, &InstanceReport::ready);
    const std::size_t size =
        policy_.percent ? facts_.instances.size() * policy_.max_in_flight / 100 : policy_.max_in_flight;
    if (!behind.empty()) start_step(behind, std::clamp<std::size_t>(size, 1, max_step));
    return RolloutDecision::Moving{policy_.progress_deadline + 1s, rollout_.step.size()};
  }

  /// No wave is at a revision that has halted, and a soak that a halt has broken starts again.
  void settle_waves() {
    const bool discredited = rollout_.halted && !rollout_.is_over();
    const std::string fallback = facts_.history.last_finished(facts_.target);
    for (Rollout::Progress& progress : rollout_.waves) {
      const bool has_moved = progress.state == WaveState::Soaking || progress.state == WaveState::Done;
      if (has_moved || rollout_.way_back) progress.revision = facts_.target;
      if (!discredited) continue;
      if (progress.state == WaveState::Soaking) progress.state = WaveState::Moving;
      if (progress.revision == facts_.target && !fallback.empty()) progress.revision = fallback;
    }
  }

  const RolloutPolicy& policy_;
  const RolloutFacts& facts_;
  Rollout rollout_;
  bool awaits_restore_ = false;
  std::vector<Instances> behind_;  ///< By wave: those that can move, and have not.
};

Result<std::string> revision_of_wave(const Json& transform, const Json& instance,
                                     const NamespaceReader& read_namespace) {
  std::string latest = text_at(transform, "status", "resolvedCueRef", "digest");
  const std::optional<RolloutPolicy> policy = transform_as_far_as_valid(transform).rollout;
  if (!policy) return latest;
  TRY(const Json ns, policy->selects_namespaces() ? read_namespace(kube::key_of(instance).ns) : Json());
  const Wave& wave = policy->waves[policy->wave_of(kube::FlatLabels(instance), kube::FlatLabels(ns))];
  const Rollout rollout = Rollout::of(at(transform, "status", "rollout"), {});
  if (const auto* progress = rollout.progress_of(wave.name); progress != nullptr && rollout.revision == latest)
    return progress->revision;
  const std::string finished = History::of(at(transform, "status")).last_finished("");
  return finished.empty() ? latest : finished;
}

Error not_in_use(const Json& transform, const std::string& digest, std::string_view advice) {
  return terminal_error("RevisionNotInUse", fmt::format("Transform {} has not put the revision {} in use{}",
                                                        kube::key_of(transform).text(), digest, advice));
}

}  // namespace

const runtime::RecordSpec& transform_record() {
  static const runtime::RecordSpec spec{
      .lasting = lasting_of_transform, .convert = convert_transform_record, .awaits_others = true};
  return spec;
}

const char* Rollout::Progress::state_name() const { return wave_states.at(static_cast<std::size_t>(state)); }

Rollout Rollout::of(const Json& stored, Timestamp now) {
  Rollout rollout{.revision = text_at(stored, "revision"),
                  .step = strings_of(at(stored, "step")),
                  .step_started = parse_time(text_at(stored, "stepStartedAt")).value_or(now),
                  .way_back = true_at(stored, "wayBack"),
                  .halted = true_at(stored, "halted")};
  for (const Json& wave : at(stored, "waves")) {
    const auto count = [&](const char* field) { return static_cast<std::size_t>(integer_at(wave, field)); };
    const auto state =
        static_cast<std::size_t>(std::ranges::find(wave_states, text_at(wave, "state")) - wave_states.begin());
    rollout.waves.push_back({text_at(wave, "name"), static_cast<WaveState>(state % wave_states.size()),
                             text_at(wave, "revision"), parse_time(text_at(wave, "soakStartedAt")).value_or(now),
                             count("updated"), count("ready"), count("total")});
  }
  return rollout;
}

Json Rollout::json() const {
  Progress sum;
  Json stored = {{"revision", revision}};
  for (const Progress& each : waves) {
    Json& wave = stored["waves"].emplace_back(Json{{"name", each.wave},
                                                   {"state", each.state_name()},
                                                   {"revision", each.revision},
                                                   {"updated", each.updated},
                                                   {"ready", each.ready},
                                                   {"total", each.total}});
    if (each.state == WaveState::Soaking) wave["soakStartedAt"] = format_time(each.soak_started);
    sum = {.updated = sum.updated + each.updated, .ready = sum.ready + each.ready, .total = sum.total + each.total};
  }
  stored.update({{"updated", sum.updated}, {"ready", sum.ready}, {"total", sum.total}});
  if (!step.empty()) stored["step"] = step;
  if (!step.empty() || sum.updated < sum.total) stored["stepStartedAt"] = format_time(step_started);
  if (way_back) stored["wayBack"] = true;
  if (halted) stored["halted"] = true;
  return stored;
}

const Rollout::Progress* Rollout::progress_of(const std::string& wave) const {
  const auto found = std::ranges::find(waves, wave, &Progress::wave);
  return found == waves.end() ? nullptr : &*found;
}

bool Rollout::is_over() const { return !waves.empty() && std::ranges::all_of(waves, &Progress::is_over); }

bool Rollout::has_finished() const {
  return is_over() && !std::ranges::contains(waves, WaveState::Skipped, &Progress::state);
}

Result<std::set<std::string>> approved_waves(const std::string& promotions, const RolloutPolicy& policy,
                                             const std::string& digest) {
  std::set<std::string> approved;
  for (const std::string& entry : split(promotions, ',')) {
    const Strings parts = split(trim(entry), '=');
    if (parts.empty()) continue;
    const auto refusal = [&](std::string_view why) {
      return invalid(
          fmt::format("the annotation {} has {}, {}", promote_annotation, to_text(truncate(entry, 200)), why));
    };
    if (parts.size() != 2 || !parts[1].starts_with("sha256:") || !names_revision(parts[1], parts[1]))
      return refusal("and takes WAVE=DIGEST, with at least twelve digits");
    if (!names_revision(parts[1], digest)) continue;
    if (!std::ranges::contains(policy.waves, parts[0], &Wave::name)) return refusal("and there is no such wave");
    approved.insert(parts[0]);
  }
  return approved;
}

RolloutDecision decide_rollout(const RolloutPolicy& policy, Rollout rollout, const RolloutFacts& facts) {
  return RolloutDecider(policy, std::move(rollout), facts).decide();
}

std::string awaited_by(const Rollout& rollout, const std::vector<InstanceReport>& instances, std::size_t expected) {
  auto absent = std::ranges::to<std::set>(rollout.step);
  for (const InstanceReport& instance : instances) absent.erase(instance.name);
  if (!absent.empty()) return fmt::format("instance {} of this step", *absent.begin());
  return instances.size() < expected ? fmt::format("at least one of {} instances", expected) : "";
}

Result<std::string> revision_for(const Json& transform, const Json& instance, const std::string& graph_revision,
                                 const NamespaceReader& read_namespace) {
  const Json& status = at(transform, "status");
  std::string latest = text_at(status, "resolvedCueRef", "digest");
  std::string pin = kube::annotation_of(instance, pin_annotation);
  std::string told = text_at(instance, "status", "revision");
  if (!pin.empty()) {
    if (!is_digest(pin))
      return invalid(
          fmt::format("the annotation {} must be a whole digest, from `trimtab rollout history`", pin_annotation));
    if (pin == graph_revision) return pin;
    if (!has_used(status, pin)) return not_in_use(transform, pin, "; pin one that `trimtab rollout history` lists");
    const bool is_staged = pin == latest || History::of(status).is_unfinished(pin);
    if (!is_staged || pin == told || at(transform, "spec", "rollout").is_null()) return pin;
    TRY(const std::string allowed, revision_of_wave(transform, instance, read_namespace));
    if (pin == allowed) return pin;
    return not_in_use(transform, pin, " for this instance's wave, and a pin cannot run ahead of that");
  }
  const bool its_turn = text_at(status, "rollout", "revision") == latest &&
                        std::ranges::contains(at(status, "rollout", "step"), Json(kube::key_of(instance).text()));
  // One whose render fails has moved all the same.
  if (at(transform, "spec", "rollout").is_null() || its_turn || (told == latest && !told.empty())) return latest;
  if (!graph_revision.empty()) return graph_revision;
  if (!is_digest(told)) return revision_of_wave(transform, instance, read_namespace);
  if (has_used(status, told)) return told;
  return not_in_use(transform, told, "; the instance waits for its step of the rollout");
}

std::string how_to_end_restore() {
  return fmt::format("If the backup does not have it, remove the annotation {}", restoring_annotation);
}

}  // namespace trimtab::platform
