#pragma once

#include <optional>
#include <set>

#include "runtime/engine/context_state.hpp"

namespace trimtab::runtime {

/// What a reconcile tells the queue and the metrics.
struct Report {
  std::set<Cause> own_causes;
  std::optional<Duration> again;
  std::optional<Error> error;
  std::optional<bool> ready;  ///< Nothing if it reached no verdict.
  bool gone = false;
};

/// Everything around one call of a reconciler: the finalizer, the conditions, the status write, events and retries.
class Reconciliation {
 public:
  Reconciliation(const Services& services, const Controller& controller, ObjectState& remembered, const Cached& object)
      : state_(services, controller, remembered, object), remembered_(remembered) {}

  Report run() &&;

 private:
  /// A write has met a newer object, and the reconcile should simply run again.
  bool raced() const;
  /// Fills the status from the record or, where the status is the truth, mends the record. True if the status has been
  /// filled: the reconciler then runs in the next pass, on a status that the API server has accepted.
  Result<bool> recall();
  Result<Outcome> reconcile();
  Result<Outcome> clean_up();
  /// Turns a result into status, an event and a log line, and gives the error to retry for, if any.
  std::optional<Error> conclude(const Result<Outcome>& result);
  void report_failure(const Error& error);
  /// How much longer a passing status may be left unstored; zero or less if it is due.
  Duration time_to_withhold_status() const;
  Result<> write_status();
  /// False if the event was not stored and a later try may do better.
  bool send(const Event& event) const;
  void schedule_retry(const std::optional<Error>& error);

  Context::State state_;
  Context context_{state_};
  ObjectState& remembered_;
};

Counter write_fights(Metrics& metrics, const std::string& controller);

}  // namespace trimtab::runtime
