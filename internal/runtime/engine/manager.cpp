#include "runtime/engine/manager.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "base/thread.hpp"

namespace trimtab::runtime {
namespace {

/// Where the calling thread records its signs of life, if it is a worker.
thread_local std::atomic<Instant>* current_worker_sign = nullptr;

kube::Client counted(const kube::Client& client, Metrics& metrics) {
  const std::string origin = client.config().server.origin();
  return client.with(
      {.after_request = [&metrics, host = origin.substr(origin.find("//") + 2)](std::string_view method, int status) {
        const std::string code = status == 0 ? "<error>" : std::to_string(status);
        metrics
            .counter("rest_client_requests_total", "Requests to the API server.",
                     {{"code", code}, {"host", host}, {"method", std::string(method)}})
            .add();
      }});
}

std::function<void()> failure_counter(Metrics& metrics) {
  const Counter restarts =
      metrics.counter("trimtab_watch_restarts_total", "Lists and watches that failed and were started again.");
  return [restarts] { restarts.add(); };
}

kube::Client read_only(const kube::Client& client) {
  kube::ClientOptions options = client.options();
  options.read_only = true;
  return client.with(std::move(options));
}

}  // namespace

Manager::Manager(const kube::Client& client, Metrics& metrics, ManagerSettings settings)
    : settings_(std::move(settings)),
      metrics_(metrics),
      rate_limit_(settings_.qps),
      direct_client_(counted(client, metrics)),
      client_(client.with(reconcile_options())),
      reader_(read_only(client_)),
      discovery_(client_),
      queue_(metrics, settings_.workers),
      cache_(direct_client_, settings_.namespaces, failure_counter(metrics)),
      services_{client_, reader_, discovery_, cache_, metrics, tasks_, settings_.kinds},
      workers_(static_cast<std::size_t>(settings_.workers)) {
  if (settings_.election) election_.emplace(direct_client_, *settings_.election);
}

Manager::~Manager() { abandon_.request_stop(); }

kube::ClientOptions Manager::reconcile_options() {
  kube::ClientOptions options = direct_client_.options();
  options.stop = abandon_.get_token();
  options.before_request = [this] {
    if (settings_.qps > 0) sleep_for(rate_limit_.reserve(), abandon_.get_token());
    if (current_worker_sign != nullptr) *current_worker_sign = now();
  };
  options.permit_write = [this]() -> Result<> {
    if (leading()) return {};
    return Error{reasons::not_leader, "this process does not hold the lease"};
  };
  return options;
}

void Manager::add(const std::string& family, Controller controller) { start(family, std::move(controller), false); }

void Manager::add(const std::string& family, ControllerFactory factory) {
  Factory& added = factories_.emplace_back(family, std::move(factory));
  for (const auto& informer : cache_.watch(added.definition.source)) added.sources.push_back(informer->follow(*this));
}

int Manager::start(const std::string& family, Controller controller, bool is_derived) {
  metrics_
      .gauge("controller_runtime_max_concurrent_reconciles", "Workers, which all controllers share.",
             {{"controller", controller.name}})
      .set(settings_.workers);
  auto loop = std::make_shared<Loop>(family, std::move(controller), services_, queue_, [this] { nudge(); });
  const int lane = loop->lane();
  const std::scoped_lock lock(mutex_);
  running_[lane] = {family, std::move(loop), is_derived};
  return lane;
}

void Manager::stop(int lane) {
  const std::shared_ptr<Loop> loop = loop_of(lane);
  loop->update(false);
  const std::scoped_lock lock(mutex_);
  running_.erase(lane);
}

std::shared_ptr<Loop> Manager::loop_of(int lane) const {
  const std::scoped_lock lock(mutex_);
  const auto found = running_.find(lane);
  return found == running_.end() ? nullptr : found->second.loop;
}

void Manager::derive_controllers(Factory& factory) {
  auto obsolete = std::exchange(factory.products, {});
  for (const Informer::Interest& source : factory.sources) {
    for (const CachedPtr& object : source.informer().list("")) {
      factory.products.insert(obsolete.extract(object->key));
      auto& [made_from, generation, lane] = factory.products[object->key];
      if (std::exchange(made_from, object->version) == object->version) continue;
      const Json definition = object->json();
      auto controller = factory.definition.make(definition);
      const bool is_redefined =
          std::exchange(generation, kube::generation_of(definition)) != kube::generation_of(definition);
      if (lane && controller && is_redefined) cache_.list_again(controller->resource);
      if (lane && controller && loop_of(*lane)->controller().resource == controller->resource) continue;
      if (lane) stop(*lane);
      lane = controller ? std::optional(start(factory.family, *std::move(controller), true)) : std::nullopt;
    }
  }
  for (const auto& [key, product] : obsolete) {
    if (product.lane) stop(*product.lane);
  }
}

std::vector<Manager::Running> Manager::running() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::to<std::vector>(running_ | std::views::values);
}

void Manager::nudge() {
  const std::scoped_lock lock(nudge_mutex_);
  was_nudged_ = true;
  nudged_.notify_one();
}

Result<> Manager::run(const std::stop_token& stop, const std::function<void(bool)>& leadership) {
  for (Worker& worker : workers_) {
    TRY(worker.thread, start_thread([this, &worker](const std::stop_token& token) { work(worker, token); }));
  }
  TRY(std::jthread campaign, start_thread([this](const std::stop_token& token) {
        if (election_) election_->run(token, [this] { nudge(); });
      }));
  const Gauge leader = metrics_.gauge("leader_election_master_status", "1 while this process leads, else 0.",
                                      {{"name", settings_.election ? settings_.election->lease.name : ""}});
  bool led = false;
  while (!stop.stop_requested()) {
    if (leading() != led) {
      led = !led;
      leader.set(led ? 1 : 0);
      log::info(led ? "leading" : "the lease is lost; standing by");
      leadership(led);
    }
    supervise(led);
    std::unique_lock lock(nudge_mutex_);
    nudged_.wait_for(lock, stop, 2s, [this] { return std::exchange(was_nudged_, false); });
  }

  finish_reconciles();
  if (led) leadership(false);
  campaign = {};
  if (const Result<> resigned = election_ ? election_->resign() : Result<>(); !resigned) {
    log::warn("the lease was not released, and will expire", {{"error", resigned.error().message}});
  }
  return {};
}

void Manager::supervise(bool leading) {
  for (Factory& factory : factories_) derive_controllers(factory);
  std::set<std::string> families;
  for (const Running& each : running()) {
    each.loop->update(leading);
    families.insert(each.family);
  }
  for (const std::string& family : families) report_family(family);

  const auto [watches, stalest] = cache_.sweep();
  metrics_.gauge("trimtab_watches", "Watches that are running.").set(static_cast<double>(watches));
  metrics_
      .gauge("trimtab_watch_staleness_seconds",
             "The longest time since a watch was renewed; under 35 when all is well.")
      .set(seconds_since(stalest));
}

void Manager::report_family(const std::string& family) {
  const auto obstacle = state_of(family).obstacle;
  const bool blocked = obstacle && kube::is_blocked(*obstacle);
  metrics_
      .gauge("trimtab_family_ready", "1 once all of a family's watches have synced and none is blocked.",
             {{"family", family}})
      .set(obstacle ? 0 : 1);
  for (const auto& [cause, status] : {std::pair{"missing_permission", 403}, std::pair{"missing_crd", 404}}) {
    metrics_
        .gauge("trimtab_family_blocked", "1 while a family is held up by this cause.",
               {{"family", family}, {"cause", cause}})
        .set(blocked && obstacle->http_status == status ? 1 : 0);
  }
  const std::string cause = blocked ? obstacle->message : "";
  if (std::exchange(logged_obstacles_[family], cause) == cause) return;
  if (blocked)
    log::error("family blocked", {{"family", family}, {"error", cause}});
  else
    log::info("family no longer blocked", {{"family", family}});
}

FamilyState Manager::state_of(const std::string& family) const {
  FamilyState result;
  for (const Running& each : running()) {
    if (each.family != family || each.is_derived) continue;
    for (const auto& [selection, state] : each.loop->watch_states()) {
      if (state.blocked()) {
        result.obstacle = state.error;
      } else if (!state.synced) {
        result.settled = false;
        if (!result.obstacle) result.obstacle = state.error.value_or(Error{"Syncing", "listing " + selection.text()});
      }
    }
  }
  return result;
}

Result<> Manager::health() const {
  for (const Worker& worker : workers_) {
    if (worker.last_sign.load() < now() - settings_.stuck_after) {
      return Error{"Stuck", "a worker has shown no sign of life for " + format_duration(settings_.stuck_after)};
    }
  }
  return {};
}

void Manager::work(Worker& worker, const std::stop_token& stop) {
  current_worker_sign = &worker.last_sign;
  while (const auto work = queue_.take(stop)) {
    worker.last_sign = now();
    if (const auto loop = loop_of(work->lane))
      loop->process(*work);
    else
      queue_.done(*work, {}, std::nullopt);
    worker.last_sign = Instant::max();
  }
}

void Manager::finish_reconciles() {
  for (Worker& worker : workers_) worker.thread.request_stop();
  const auto patience = start_thread([this](const std::stop_token& finished) {
    if (sleep_for(6s, finished)) abandon_.request_stop();
  });
  if (!patience) abandon_.request_stop();
  for (Worker& worker : workers_) worker.thread.join();
}

}  // namespace trimtab::runtime
