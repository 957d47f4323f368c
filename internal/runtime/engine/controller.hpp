#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kube/conditions.hpp"
#include "kube/selection.hpp"
#include "runtime/engine/record.hpp"

namespace trimtab::runtime {

class Context;

/// Of the condition `Reconciling`, as Flux has them.
namespace reasons {
inline constexpr Reason progressing{"Progressing"};
inline constexpr Reason progressing_with_retry{"ProgressingWithRetry"};  ///< The last reconcile has failed.
}  // namespace reasons

/// How a reconcile without an error has ended. It becomes the conditions `Ready`, `Reconciling` and `Stalled`.
struct Outcome {
  enum class State : std::uint8_t { Waiting, Ready, Idle, Failed };

  State state = State::Waiting;
  std::string reason;
  std::string message;

  static Outcome ready(std::string reason, std::string message = "") {
    return {State::Ready, std::move(reason), std::move(message)};
  }
  /// Nothing is wrong, but it is not there yet. A change to anything that was read brings the next reconcile.
  static Outcome waiting(std::string reason, std::string message) {
    return {State::Waiting, std::move(reason), std::move(message)};
  }
  /// Not ready, because its user wants that: paused, suspended or stopped. It is neither reconciling nor stalled.
  static Outcome idle(std::string reason, std::string message) {
    return {State::Idle, std::move(reason), std::move(message)};
  }
  /// Stalled, like a terminal error, for a failure that has been reported already: no event, log line or count.
  static Outcome failed(std::string reason, std::string message) {
    return {State::Failed, std::move(reason), std::move(message)};
  }
  /// From a cleanup: there is nothing more to do.
  static Outcome cleaned_up() { return ready("CleanedUp"); }
  /// What the conditions of a status say, such as this object's stored one or a child's.
  static Outcome of(const Json& status);

  bool is_ready() const { return state == State::Ready; }
  bool is(Reason wanted) const { return reason == wanted.name(); }
};

/// Sets `Ready` in a status. Beside it stands `Reconciling` while the object waits or an error is retried, and
/// `Stalled` after a failure that only a change can mend.
void publish(Json& status, const Result<Outcome>& result, std::int64_t generation);

using Reconciler = std::function<Result<Outcome>(Context&)>;

/// What the runtime needs to know to reconcile one kind.
struct Controller {
  std::string name;  ///< For logs and metrics, such as "sriovnetwork". Never derived from an object's name.
  kube::Resource resource;
  Reconciler reconcile;

  /// If set, it is stored before the first child is made, and `cleanup` runs instead of `reconcile` on deletion.
  /// The finalizer goes once a cleanup has succeeded and every child that it deleted is gone.
  std::string finalizer;
  Reconciler cleanup;

  /// Selections that most reconciles read, to keep warm from the start, on a standby too. Others start on first use.
  std::vector<kube::Selection> watches;

  /// False for a kind whose status has no such field beside its conditions.
  bool has_observed_generation = true;
  RecordSpec record;
};

/// For kinds that come and go at run time. Every replica runs one controller for each object of `source`, such as a
/// generated CRD, for as long as that object exists and `make` gives one for it. Its kind is listed again when
/// that object's generation changes.
struct ControllerFactory {
  kube::Selection source;
  std::function<std::optional<Controller>(const Json& object)> make;
};

}  // namespace trimtab::runtime
