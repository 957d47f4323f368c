#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <thread>

#include "base/packed_text.hpp"
#include "families/platform/cue/batch.hpp"
#include "families/platform/render/lanes.hpp"
#include "runtime/engine/metrics.hpp"

namespace trimtab::platform {

/// Renders instances off the workers, in batches of those that wait for one revision.
///
/// Each instance gets only an error of its own: a batch whose failure cue pins on no input is split until the bad ones
/// stand alone. Revisions take turns, with one process in each lane at most. Orders that have not failed go ahead of
/// those that have, and one that has missed cue's deadline is tried again only in the slow lane, with backoff.
class Renderer {
 public:
  struct Order {
    std::string instance;  ///< Its UID.
    std::string revision;
    Json input;
    std::function<void()> finished;
    bool more_to_come = false;  ///< It may wait a moment, to share a batch with them.
    bool has_failed = false;    ///< With this input, perhaps under an earlier leader.
    Json context;               ///< What else is true of the moment of this input.
  };

  struct Answer {
    Result<Json> output;
    Json context;  ///< Of the order whose input it is for.
  };

  /// cue holds a whole batch in memory, and with these it renders faster than an API server stores the results.
  static constexpr std::size_t default_batch_size = 20;

  Renderer(Cue& cue, Lanes& lanes, std::size_t batch_size = default_batch_size, Clock clock = now)
      : cue_(cue), lanes_(lanes), batch_size_(batch_size), clock_(std::move(clock)) {}

  /// If its threads cannot start, each order fails with that error and tries again.
  void start(runtime::Metrics& metrics);
  /// Ends the renders in flight and forgets everything. No `finished` is called afterwards.
  void stop();

  /// The output, or nothing until `finished` has been called. `load` is called only if the module is not at hand.
  /// The answer is kept until `forget`; a failure that is not terminal, only until its `retry_after`.
  ///
  /// A new order replaces the instance's last, unless they differ only in `observed`. Then the last is finished and its
  /// answer is given once, so that live values which never rest cannot keep an instance from being rendered.
  std::optional<Answer> render(const Order& order, const std::function<Result<Module>()>& load);
  void forget(const std::string& instance);

 private:
  using Lane = Lanes::Lane;

  /// There is one for each instance that waits, and for each that observes, so the JSON is kept packed.
  struct Job {
    std::string revision;
    PackedText input;
    std::function<void()> finished;
    std::optional<Result<PackedText>> answer;
    Instant expires = Instant::max();
    Backoff retries{1min, 16min};
    std::size_t basis = 0;  ///< A hash of the input without `observed`.
    PackedText context;     ///< Until it is answered.
    bool is_started = false;
    bool is_given = false;
  };
  using Jobs = std::vector<std::shared_ptr<Job>>;

  enum class Trust : std::uint8_t {
    Fresh,
    Failing,  ///< Its instances have failed before.
    Suspect,  ///< Part of a batch that has failed. It takes no newcomers.
  };
  struct Batch {
    std::string revision;
    std::shared_ptr<const Module> module;
    Instant due;
    std::vector<std::weak_ptr<Job>> jobs;
    std::size_t bytes = 0;
    Trust trust = Trust::Fresh;
    Lane lane = Lane::Quick;
    bool also_split = false;  ///< Its halves are tried too, so its failure needs nothing done.
  };

  void enqueue(const Order& order, const std::shared_ptr<Job>& job, std::shared_ptr<const Module> module,
               std::size_t bytes);
  /// Starts the threads that are missing.
  Result<> staff();
  /// The batch that takes the next order of that revision.
  Batch& open_batch(const Order& order, std::shared_ptr<const Module> module);
  bool is_full(const Batch& batch) const;
  std::optional<Batch> take(Lane lane, const std::stop_token& stop);
  void run(const Batch& batch, runtime::Metrics& metrics, const std::stop_token& stop);
  Batch& try_again(const Batch& batch, std::span<const std::shared_ptr<Job>> jobs, Lane lane);
  void split(const Batch& batch, const Jobs& jobs);
  /// Queues again those of a batch that have no answer yet, and gives the others.
  Jobs settle(const Batch& batch, const Jobs& jobs, Result<std::vector<Rendered>> results);

  Cue& cue_;
  Lanes& lanes_;
  std::size_t batch_size_;
  Clock clock_;  ///< For the backoff.
  Packer input_packer_;
  Packer output_packer_;

  std::mutex mutex_;  ///< Guards all below, and each job's answer.
  std::condition_variable_any changed_;
  runtime::Metrics* metrics_ = nullptr;  ///< Set while it is started.
  std::map<std::string, std::shared_ptr<Job>> jobs_;
  std::map<std::string, std::weak_ptr<const Module>> modules_;
  std::deque<Batch> waiting_;
  std::set<std::pair<Lane, std::string>> running_;
  std::vector<std::jthread> threads_;
};

}  // namespace trimtab::platform
