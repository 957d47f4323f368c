#include "runtime/pass.hpp"

#include "base/log.hpp"
#include "runtime/guarded.hpp"

namespace trimtab::runtime {
namespace {

/// A few conflicts in a row are ordinary races. More are a failure like any other.
constexpr int quiet_conflicts = 5;

/// The pass was cut short by a lost lease; whoever leads next runs it again.
bool is_interruption(const Error& error) { return error.reason == "NotLeader"; }

}  // namespace

PassReport Pass::run() && {
  const Controller& controller = context_.controller_;
  Memory& memory = context_.memory_;
  const bool deleting = kube::is_deleting(context_.object());
  if (deleting && !kube::has_finalizer(context_.object(), controller.finalizer)) return {};

  for (auto& [name, aside] : memory.asides) aside.wanted = false;
  const Result<Outcome> result = guarded([&] { return deleting ? clean_up() : reconcile(); });
  if (result) std::erase_if(memory.asides, [](const auto& entry) { return !entry.second.wanted; });

  PassReport report;
  if (!context_.gone_ && !raced()) {
    report.error = conclude(result);
    report.ready = condition_holds(context_.status(), "Ready");
  }
  if (raced() || context_.gone_) {
    report = {};
    if (!context_.gone_) context_.again_after(memory.conflicts++ * 20ms);
  } else {
    if (!context_.stale_) memory.conflicts = 0;
    schedule_retry(report.error);
  }

  memory.interests = std::move(context_.interests_);
  memory.surveys = std::move(context_.surveys_);
  report.own_causes = std::move(context_.own_causes_);
  report.again = context_.again_;
  report.gone = context_.gone_;
  return report;
}

bool Pass::raced() const { return context_.stale_ && context_.memory_.conflicts < quiet_conflicts; }

Result<Outcome> Pass::reconcile() {
  Result<Outcome> result = context_.controller_.reconcile(context_);

  // The condition stays between the rounds of a fight, or it would flap with every repair.
  auto& children = context_.memory_.children;
  std::erase_if(children, [](const auto& entry) {
    return entry.second.never_covered.empty() && now() >= entry.second.fight.over_at();
  });
  for (const auto& [name, child] : children) {
    if (result && child.fight.is_on(now()) && !child.fight.description.empty()) {
      context_.again_after(time_until(child.fight.over_at()));
      return terminal_error("WriteFight", child.fight.description);
    }
  }
  return result;
}

Result<Outcome> Pass::clean_up() {
  const Controller& controller = context_.controller_;
  TRY(Outcome outcome, controller.cleanup(context_));
  if (!outcome.is_ready) return outcome;
  if (!context_.lingering_.empty())
    return Outcome::waiting("Deleting", "waiting for " + join(context_.lingering_, ", ") + " to go");

  Strings finalizers = strings_of(at(context_.object(), "metadata", "finalizers"));
  std::erase(finalizers, controller.finalizer);
  TRY_VOID(context_.patch(context_.self(), context_.object(), {{"metadata", {{"finalizers", finalizers}}}},
                          "finalizer removed"));
  context_.gone_ = true;  // for us, even while another finalizer holds it
  return outcome;
}

std::optional<Error> Pass::conclude(const Result<Outcome>& result) {
  if (!result && is_interruption(result.error())) return result.error();
  if (result) {
    context_.set_condition({"Ready", truth(result->is_ready), result->reason, result->message});
  } else {
    report_failure(result.error());
    context_.set_condition({"Ready", Truth::False, result.error().reason, result.error().message});
  }
  if (context_.controller_.has_observed_generation)
    context_.status()["observedGeneration"] = kube::generation_of(context_.object());

  if (const Result<> written = write_status(); !written) {
    if (!context_.gone_ && !raced() && !is_interruption(written.error())) {
      log::error("status not stored", {{"object", context_.self().text()}, {"error", written.error().message}});
      if (result) report_failure(written.error());
    }
    return written.error();
  }
  if (result) context_.memory_.warned_of = 0;
  for (const auto& [reason, message] : context_.notes_) send({"Normal", reason, message});
  return result ? std::nullopt : std::optional(result.error());
}

void Pass::report_failure(const Error& error) {
  const std::size_t identity = std::hash<std::string>()(error.reason + error.message);
  const bool repeated = std::exchange(context_.memory_.warned_of, identity) == identity;
  if (!repeated || !error.terminal) {
    log::error("reconcile failed",
               {{"object", context_.self().text()}, {"reason", error.reason}, {"error", error.message}});
  }
  if (error.reason == "WriteFight" && !repeated) {
    context_.services()
        .metrics
        .counter("trimtab_write_fights_total",
                 "Times that repairs were slowed because another writer kept undoing them.",
                 {{"controller", context_.controller_.name}})
        .add();
  }

  // The stored condition is the record of what has been reported, so a restart repeats nothing.
  Json restated;
  set_condition(restated, {"Ready", Truth::False, error.reason, error.message}, 0);
  const Json& stored = find_condition(at(context_.object(), "status"), "Ready");
  const auto same = [&](const char* field) {
    return at(stored, field) == at(find_condition(restated, "Ready"), field);
  };
  std::optional<Event>& warning = context_.memory_.unsent_warning;
  if (!repeated) warning.reset();
  if (!repeated && !(same("reason") && same("message"))) warning = Event{"Warning", error.reason, error.message};
  if (warning && send(*warning)) warning.reset();
  if (warning) context_.again_after(jittered(20s));
}

Result<> Pass::write_status() {
  const Json& stored = at(context_.object(), "status");
  Json change = merge_patch_between(stored.is_object() ? stored : Json::object(), context_.status());
  if (change.empty()) return {};
  const Json& ready = find_condition(context_.status(), "Ready");
  const std::string why = fmt::format("Ready={} {}", text_at(ready, "status"), text_at(ready, "reason"));
  TRY_VOID(context_.patch(context_.self().sub("status"), context_.object(), {{"status", std::move(change)}}, why));
  return {};
}

bool Pass::send(const Event& event) {
  const std::string object = context_.self().text();
  const auto sent = record_event(context_.services().client, context_.self(), kube::uid_of(context_.object()), event);
  if (sent) {
    log::info("write", {{"verb", "create"}, {"object", "Event"}, {"for", object}, {"reason", event.reason}});
  } else {
    log::warn("event not stored", {{"object", object}, {"reason", event.reason}, {"error", sent.error().message}});
  }
  return sent || (sent.error().http_status / 100 == 4 && sent.error().http_status != 429);
}

void Pass::schedule_retry(const std::optional<Error>& error) {
  Memory& memory = context_.memory_;
  if (!error || error->terminal) {
    memory.backoff.reset();
    return;
  }
  const Duration asked = error->retry_after.value_or(0ms);
  if (error->http_status == 429 || error->http_status == 503) memory.not_before = now() + asked;
  const Duration delay = std::max(memory.backoff.next(), asked);
  // A pass that asked to go on at once meant "once my status is stored", and must not spin if it was not.
  if (context_.again_ && *context_.again_ <= 0ms) context_.again_.reset();
  context_.again_after(delay);
}

}  // namespace trimtab::runtime
