#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "runtime/engine/election.hpp"
#include "runtime/engine/loop.hpp"
#include "runtime/engine/rate_limit.hpp"

namespace trimtab::runtime {

struct ManagerSettings {
  int workers = 8;
  int qps = 0;                               ///< Of reconciles' requests; 0 leaves it to the API server's own fairness.
  Strings namespaces;                        ///< To watch; none for all.
  std::optional<ElectionSettings> election;  ///< Without one, this process always leads.
  Duration stuck_after = 2min;               ///< Without a sign of life from a reconcile. Above any request's deadline.
  Kinds kinds;
};

struct FamilyState {
  bool settled = true;            ///< Every watch has synced or is blocked.
  std::optional<Error> obstacle;  ///< Why it is not fully working, if it is not.
};

/// Runs controllers: their watches, the shared workers, and the election that lets them write.
class Manager final : Follower {
 public:
  Manager(const kube::Client& client, Metrics& metrics, ManagerSettings settings);
  ~Manager();

  /// Counted in the metrics, but neither limited nor tied to leadership.
  const kube::Client& direct_client() const { return direct_client_; }

  /// Starts its watches. Call it before `run`.
  void add(const std::string& family, Controller controller);
  void add(const std::string& family, ControllerFactory factory);

  /// Works until asked to stop. Then it lets the reconciles in flight finish, for up to 6 s, and frees the lease.
  /// `leadership` is told of each gain and loss; of the last one when no reconcile runs any more and the lease is still
  /// ours.
  Result<> run(const std::stop_token& stop, const std::function<void(bool leading)>& leadership);

  FamilyState state_of(const std::string& family) const;
  /// Fails if a worker is stuck. An API server that is down or slow makes none so.
  Result<> health() const;

 private:
  struct Running {
    std::string family;
    std::shared_ptr<Loop> loop;
    bool is_derived = false;  ///< A factory has made it, and its family's readiness does not depend on it.
  };

  struct Factory {
    struct Product {
      std::uint64_t made_from = 0;  ///< A resource version.
      std::int64_t generation = 0;
      std::optional<int> lane;
    };

    std::string family;
    ControllerFactory definition;
    std::vector<Informer::Interest> sources;
    std::map<kube::Key, Product> products;
  };

  struct Worker {
    std::atomic<Instant> last_sign = Instant::max();  ///< The maximum while it has no work.
    std::jthread thread;
  };

  void changed(const Change& /*change*/, bool /*listed*/) override { nudge(); }
  void state_changed() override { nudge(); }

  int start(const std::string& family, Controller controller, bool is_derived);
  void stop(int lane);
  std::shared_ptr<Loop> loop_of(int lane) const;
  void derive_controllers(Factory& factory);
  void report_family(const std::string& family);

  kube::ClientOptions reconcile_options();
  bool leading() const { return !election_ || election_->leading(); }
  std::vector<Running> running() const;
  void nudge();
  void supervise(bool leading);
  void work(Worker& worker, const std::stop_token& stop);
  void finish_reconciles();

  ManagerSettings settings_;
  Metrics& metrics_;
  RateLimit rate_limit_;
  std::stop_source abandon_;
  kube::Client direct_client_;
  std::optional<Election> election_;
  kube::Client client_;
  kube::Client reader_;
  kube::Discovery discovery_;
  Queue queue_;
  mutable std::mutex mutex_;  ///< Guards `running_`.
  std::mutex nudge_mutex_;    ///< Guards `was_nudged_`.
  std::condition_variable_any nudged_;
  bool was_nudged_ = false;
  Cache cache_;
  TaskPool tasks_{{.total = 32, .per_tenant = 24, .per_group = 4, .retries = 4}};
  Services services_;
  std::map<int, Running> running_;  ///< By lane.
  std::vector<Factory> factories_;
  std::map<std::string, std::string> logged_obstacles_;
  std::deque<Worker> workers_;
};

}  // namespace trimtab::runtime
