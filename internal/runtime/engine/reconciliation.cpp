#include "runtime/engine/reconciliation.hpp"

#include "base/guarded.hpp"
#include "base/log.hpp"

namespace trimtab::runtime {
namespace {

/// A few conflicts in a row are ordinary races. More are a failure like any other.
constexpr int quiet_conflicts = 5;

}  // namespace

Counter write_fights(Metrics& metrics, const std::string& controller) {
  return metrics.counter("trimtab_write_fights_total",
                         "Times that repairs were slowed because another writer kept undoing them.",
                         {{"controller", controller}});
}

Report Reconciliation::run() && {
  const Json& object = state_.current;
  const bool deleting = kube::is_deleting(object);
  if (deleting && !kube::has_finalizer(object, state_.controller.finalizer)) return {};
  if (integer_at(kube::find_condition(state_.status, "Ready"), "observedGeneration") != kube::generation_of(object))
    remembered_.generation_begun = kube::generation_of(object);

  const Result<bool> recalled = guarded([&] { return recall(); });
  if (recalled.value_or(false)) return {.own_causes = std::move(state_.own_causes), .again = 0ms};
  const Result<Outcome> result = guarded([&]() -> Result<Outcome> {
    if (!recalled && !(deleting && recalled.error().terminal)) return recalled.error();
    return deleting ? clean_up() : reconcile();
  });
  if (result)
    std::erase_if(remembered_.tasks, [&](const auto& task) { return !state_.wanted_tasks.contains(task.first); });

  Report report;
  if (result && state_.gone) {
    for (const Event& event : state_.events) send(event);
  } else if (!state_.gone && !raced()) {
    report.error = conclude(result);
    report.ready = kube::condition_holds(state_.status, "Ready");
  }
  if (raced() || state_.gone) {
    report = {};
    if (!state_.gone) state_.requeue_after(remembered_.conflicts++ * 20ms);
  } else {
    if (!state_.stale) remembered_.conflicts = 0;
    schedule_retry(report.error);
  }

  state_.dependencies.interests.shrink_to_fit();
  remembered_.dependencies = std::move(state_.dependencies);
  report.own_causes = std::move(state_.own_causes);
  report.again = state_.again;
  report.gone = state_.gone;
  return report;
}

bool Reconciliation::raced() const { return state_.stale && remembered_.conflicts < quiet_conflicts; }

Result<bool> Reconciliation::recall() {
  const RecordSpec& spec = state_.controller.record;
  if (!spec.lasting) return false;
  const bool unwritten = is_unwritten(state_.status);
  const auto read = read_record(state_.current, spec);
  if (!read && unwritten) return read.error();
  const std::optional<Record> record = read.value_or(std::nullopt);
  if (spec.awaits_others && record && record->uid != remembered_.uid) state_.restored_from = record->uid;

  Json recalled = recalled_status(state_.current, spec, record);
  const bool fills = !recalled.empty() && recalled != state_.status && !remembered_.withholds_status;
  const Json before = std::exchange(state_.status, std::move(recalled));
  if (fills) {
    // Tools call an object that has a status and no such field up to date.
    if (before.contains("observedGeneration"))
      state_.status.emplace("observedGeneration", before["observedGeneration"]);
    const Result<> written = write_status();
    if (!written) state_.status = before;
    if (!written) return written.error().http_status == 422 ? unreadable_record() : written.error();
  }
  if (fills || !unwritten) TRY_VOID(state_.store_metadata({}, /*with_finalizer=*/false));
  return fills;
}

Result<Outcome> Reconciliation::reconcile() {
  Result<Outcome> result = state_.controller.reconcile(context_);

  // The condition stays between the rounds of a fight, or it would flap with every repair.
  std::erase_if(remembered_.children, [&](const auto& entry) {
    const ChildState& child = entry.second;
    const bool clash_stands = child.clashed && !(result && result->is_ready());
    return child.never_covered.empty() && !clash_stands && now() >= child.fight.over_at();
  });
  for (const auto& [name, child] : remembered_.children) {
    if (result && child.fight.is_on(now()) && !child.fight.description.empty()) {
      state_.requeue_after(time_until(child.fight.over_at()));
      return terminal_error(reasons::write_fight, child.fight.description);
    }
  }
  return result;
}

Result<Outcome> Reconciliation::clean_up() {
  TRY(Outcome outcome, state_.controller.cleanup(context_));
  if (!outcome.is_ready()) return outcome;
  if (!state_.lingering.empty())
    return Outcome::waiting("Deleting", "waiting for " + join(state_.lingering, ", ") + " to go");

  Strings finalizers = strings_of(at(state_.current, "metadata", "finalizers"));
  std::erase(finalizers, state_.controller.finalizer);
  TRY_VOID(
      state_.patch(state_.self, state_.current, {{"metadata", {{"finalizers", finalizers}}}}, "finalizer removed"));
  state_.gone = true;  // for us, even while another finalizer holds it
  return outcome;
}

std::optional<Error> Reconciliation::conclude(const Result<Outcome>& result) {
  if (!result && is_interruption(result.error())) return result.error();
  if (!result) report_failure(result.error());
  const std::int64_t generation = kube::generation_of(state_.current);
  publish(state_.status, result, generation);
  if (state_.controller.has_observed_generation) state_.status["observedGeneration"] = generation;

  const Duration left = time_to_withhold_status();
  remembered_.withholds_status = result && left > 0ms;
  if (remembered_.withholds_status) {
    state_.requeue_after(left);
  } else if (const Result<> written = write_status(); !written) {
    if (kube::is_too_large(written.error()) && (result || !result.error().is(reasons::status_too_large))) {
      // The stored status stands, with the cause in its conditions. What was to follow this one must not.
      const std::size_t size = to_text(std::exchange(state_.status, at(state_.current, "status"))).size();
      state_.events.clear();
      state_.checkpointed = false;
      return conclude(
          terminal_error(reasons::status_too_large,
                         fmt::format("a status of {} KiB does not fit beside the spec in what the API server stores; "
                                     "make the object smaller, or change less of it at once",
                                     size / kibibyte)));
    }
    if (!state_.gone && !raced() && !is_interruption(written.error())) {
      log::error("status not stored",
                 {{"object", state_.self.text()}, {"error", state_.concealing(written.error().message)}});
      if (result) report_failure(written.error());
    }
    return written.error();
  }
  if (result) remembered_.warned_of = 0;
  for (const Event& event : state_.events) send(event);
  // After the status, or a crash between the two would end a restore that the status does not know of.
  if (!is_unwritten(state_.status)) {
    if (const Result<> mirrored = state_.store_metadata({}, /*with_finalizer=*/false); !mirrored) {
      state_.requeue_after(0ms);  // the next reconcile begins with the record, and reports what is wrong
      return std::nullopt;
    }
  }
  // After a failure the backoff sets the pace, unless there will be no retry.
  if (state_.checkpointed && (result || (result.error().terminal && state_.confirmed))) state_.requeue_after(0ms);
  return result ? std::nullopt : std::optional(result.error());
}

void Reconciliation::report_failure(const Error& error) {
  const std::size_t identity = std::hash<std::string>()(error.reason + error.message);
  const bool repeated = std::exchange(remembered_.warned_of, identity) == identity;
  if (!repeated || !error.terminal)
    log::error("reconcile failed",
               {{"object", state_.self.text()}, {"reason", error.reason}, {"error", state_.concealing(error.message)}});
  if (error.is(reasons::write_fight) && !repeated) write_fights(state_.services.metrics, state_.controller.name).add();

  // The stored condition is the record of what has been reported, so a restart repeats nothing.
  Json restated;
  publish(restated, error, 0);
  const Outcome as_stored = Outcome::of(restated);
  const Outcome stored = Outcome::of(at(state_.current, "status"));
  const bool is_news = stored.reason != as_stored.reason || stored.message != as_stored.message;
  std::unique_ptr<Event>& warning = remembered_.unsent_warning;
  if (!repeated) warning.reset();
  if (!repeated && is_news) warning = std::make_unique<Event>("Warning", error.reason, error.message);
  if (warning && send(*warning)) warning.reset();
  if (warning) state_.requeue_after(jittered(20s));
}

Duration Reconciliation::time_to_withhold_status() const {
  const bool is_first = kube::find_condition(at(state_.current, "status"), "Ready").is_null();
  if (!state_.status_is_passing || !is_first || state_.checkpointed || !state_.events.empty()) return 0ms;
  return time_until(remembered_.first_met + first_status_delay);
}

Result<> Reconciliation::write_status() {
  const Json& stored = at(state_.current, "status");
  Json change = merge_patch_between(stored.is_object() ? stored : Json::object(), state_.status);
  if (change.empty()) return {};
  const Json& ready = kube::find_condition(state_.status, "Ready");
  const std::string why = fmt::format("Ready={} {}", text_at(ready, "status"), text_at(ready, "reason"));
  TRY(const Json reply, state_.patch(state_.self.sub("status"), state_.current, {{"status", std::move(change)}}, why));
  // Filling it again and again would not help.
  if (!is_unwritten(state_.status) && is_unwritten(at(reply, "status")))
    return Error{
        .reason = trimtab::reasons::invalid, .message = "the CRD has none of the status's fields", .http_status = 422};
  return {};
}

bool Reconciliation::send(const Event& event) const { return state_.send(state_.owner(), event); }

void Reconciliation::schedule_retry(const std::optional<Error>& error) {
  if (!error || error->terminal) {
    remembered_.backoff.reset();
    return;
  }
  const Duration asked = error->retry_after.value_or(0ms);
  if (error->http_status == 429 || error->http_status == 503) remembered_.not_before = now() + asked;
  // A deadline that has passed must not make a failing reconcile spin.
  if (state_.again && *state_.again <= 0ms) state_.again.reset();
  state_.requeue_after(std::max(remembered_.backoff.next(), asked));
}

}  // namespace trimtab::runtime
