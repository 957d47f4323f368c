#include "runtime/engine/loop.hpp"

#include <algorithm>

#include "base/log.hpp"

namespace trimtab::runtime {
namespace {

Gauge objects_gauge(Metrics& metrics, const std::string& controller, const char* ready) {
  return metrics.gauge("trimtab_objects", "Reconciled objects, by their Ready condition.",
                       {{"controller", controller}, {"ready", ready}});
}

}  // namespace

Loop::Loop(const std::string& family, Controller controller, const Services& services, Queue& queue,
           std::function<void()> state_changed)
    : controller_(std::move(controller)),
      services_(services),
      queue_(queue),
      lane_(queue.open_lane(family, controller_.name)),
      state_follower_(std::move(state_changed)),
      objects_{objects_gauge(services.metrics, controller_.name, "false"),
               objects_gauge(services.metrics, controller_.name, "true")} {
  Metrics& metrics = services.metrics;
  const TextMap labels{{"controller", controller_.name}};
  for (const char* result : {"success", "error", "requeue", "requeue_after"}) {
    reconciles_[result] = metrics.counter("controller_runtime_reconcile_total", "Reconciles, by result.",
                                          {{"controller", controller_.name}, {"result", result}});
  }
  errors_ = metrics.counter("controller_runtime_reconcile_errors_total", "Reconciles that failed.", labels);
  terminal_errors_ = metrics.counter("controller_runtime_terminal_reconcile_errors_total",
                                     "Reconciles that failed and wait for a change.", labels);
  duration_ = metrics.histogram("controller_runtime_reconcile_time_seconds", "Duration of a reconcile.", labels);
  std::ignore = write_fights(metrics, controller_.name);  // so that it is there, at 0, before the first one
  active_workers_ = metrics.gauge("controller_runtime_active_workers", "Reconciles in flight.", labels);

  for (const auto& informer : services.cache.watch_reconciled(controller_.resource))
    own_.push_back(informer->follow(*this));
  for (const kube::Selection& selection : controller_.watches) {
    for (const auto& informer : services.cache.watch(selection)) declared_.push_back(informer->follow(state_follower_));
  }
}

Loop::~Loop() {
  for (const auto& [key, remembered] : states_) count_ready(*remembered, std::nullopt);
}

std::vector<std::pair<kube::Selection, InformerState>> Loop::watch_states() const {
  std::vector<std::pair<kube::Selection, InformerState>> states;
  for (const auto* interests : {&own_, &declared_}) {
    for (const auto& interest : *interests)
      states.emplace_back(interest.informer().selection(), interest.informer().state());
  }
  return states;
}

void Loop::update(bool leading) {
  if (leading == working_) return;
  const auto synced = [](const Informer::Interest& interest) { return interest.informer().state().synced; };
  const auto settled = [&](const Informer::Interest& interest) {
    return synced(interest) || interest.informer().state().blocked();
  };
  if (leading && !(std::ranges::any_of(own_, synced) && std::ranges::all_of(declared_, settled))) return;

  working_ = leading;
  log::info(leading ? "controller started" : "controller stopped",
            {{"controller", controller_.name}, {"resource", controller_.resource.full_name()}});
  std::vector<kube::Key> keys;
  if (leading) {
    for (const auto& interest : own_) {
      for (const CachedPtr& object : interest.informer().list("")) keys.push_back(object->key);
    }
  } else {
    const std::scoped_lock lock(mutex_);  // their reconciles will forget them, and so stop their slow work
    for (const auto& [key, remembered] : states_) keys.push_back(key);
  }
  for (kube::Key& key : keys) queue_.add({lane_, std::move(key)}, Priority::Backlog);
}

void Loop::changed(const Change& change, bool listed) {
  if (working_) queue_.add({lane_, change.key()}, listed ? Priority::Backlog : Priority::Fresh, change.cause);
}

void Loop::process(const Work& work) {
  const Report report = reconcile(work);
  queue_.done(work, report.own_causes, report.again);
}

Report Loop::reconcile(const Work& work) {
  CachedPtr object;
  for (const auto& interest : own_) {
    if (!object && working_) object = interest.informer().get(work.key);
  }
  if (!object) {
    forget(work.key);
    return {};
  }
  ObjectState& remembered = state_of(work, object->uid);
  const Instant due = std::max(remembered.not_before, remembered.noise.next_reconcile(object->version));
  if (now() < due) return {.again = time_until(due)};

  const Instant started = now();
  active_workers_.add(1);
  Report report = Reconciliation(services_, controller_, remembered, *object).run();
  active_workers_.add(-1);
  remembered.noise.note_reconcile(object->version, !report.own_causes.empty(), now());
  count(report, started);
  if (report.ready) count_ready(remembered, report.ready);
  if (report.gone) forget(work.key);
  return report;
}

ObjectState& Loop::state_of(const Work& work, const std::string& uid) {
  std::unique_lock lock(mutex_);
  if (const auto known = states_.find(work.key); known != states_.end()) {
    if (known->second->uid == uid) return *known->second;
    lock.unlock();
    forget(work.key);
    lock.lock();
  }
  return *states_.emplace(work.key, std::make_unique<ObjectState>(queue_, work, uid)).first->second;
}

void Loop::forget(const kube::Key& key) {
  std::unique_lock lock(mutex_);
  const auto entry = states_.extract(key);
  lock.unlock();
  if (entry) count_ready(*entry.mapped(), std::nullopt);
}

void Loop::count_ready(ObjectState& remembered, std::optional<bool> ready) {
  if (const auto before = std::exchange(remembered.counted_ready, ready)) objects_.at(*before ? 1 : 0).add(-1);
  if (ready) objects_.at(*ready ? 1 : 0).add(1);
}

void Loop::count(const Report& report, Instant started) {
  duration_.observe(seconds_since(started));
  const char* result = "success";
  if (report.again) result = *report.again > 0ms ? "requeue_after" : "requeue";
  if (report.error) {
    result = "error";
    errors_.add();
    if (report.error->terminal) terminal_errors_.add();
  }
  reconciles_.at(result).add();
}

}  // namespace trimtab::runtime
