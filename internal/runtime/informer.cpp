#include "runtime/informer.hpp"

#include "base/log.hpp"
#include "runtime/guarded.hpp"

namespace trimtab::runtime {
namespace {

/// Followers are found by hash alone: a collision costs one needless pass.
std::size_t follower_slot(std::string_view ns, std::string_view name) {
  return (std::hash<std::string_view>()(ns) * 31) + std::hash<std::string_view>()(name);
}

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

}  // namespace

Informer::Interest::~Interest() {
  if (!informer_) return;
  const std::scoped_lock lock(informer_->mutex_);
  informer_->followers_.erase(entry_);
}

Informer::Informer(const kube::Client& client, kube::Selection selection, Metrics& metrics)
    : selection_(std::move(selection)),
      restarts_(
          metrics.counter("trimtab_watch_restarts_total", "Lists and watches that failed and were started again.")),
      state_{.current_at = now()},
      thread_([this, client](const std::stop_token& stop) { run(client, stop); }) {}

Informer::~Informer() { log::debug("watch stopped", {{"watch", selection_.text()}}); }

InformerState Informer::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

CachedPtr Informer::get(const kube::Key& key) const {
  const std::scoped_lock lock(mutex_);
  return store_.get(key);
}

std::vector<CachedPtr> Informer::list(const std::string& ns) const {
  const std::scoped_lock lock(mutex_);
  return store_.list(ns);
}

Informer::Interest Informer::follow(Follower& follower, const kube::Key& key, const kube::LabelSelector& filter) {
  Following following{&follower, filter.empty() ? nullptr : std::make_unique<kube::LabelSelector>(filter)};
  const std::scoped_lock lock(mutex_);
  return {shared_from_this(), followers_.emplace(follower_slot(key.ns, key.name), std::move(following))};
}

void Informer::observe(const Json& object) {
  if (!selection_.contains(object)) return;  // if it has left the selection, the watch will say so
  std::unique_lock lock(mutex_);
  if (store_.has_passed(version_number(kube::version_of(object)))) return;
  lock.unlock();
  Cached cached = compact(object);
  lock.lock();
  announce(store_.replied(std::move(cached)));
}

void Informer::observe_removal(const kube::Key& key, const std::string& uid) {
  if (!selection_.ns.empty() && selection_.ns != key.ns) return;
  const std::scoped_lock lock(mutex_);
  announce(store_.replied_removal(key, uid));
}

void Informer::run(const kube::Client& client, const std::stop_token& stop) {
  log::info("watch started", {{"watch", selection_.text()}});
  kube::Watcher watcher(
      kube::WatchSource::of(client.until(stop), selection_),
      [&](kube::watch::Event event) {
        if (!stop.stop_requested()) handle(std::move(event));
      },
      [&](const std::string& resource_version) {
        const std::scoped_lock lock(mutex_);
        return store_.pass_echo(version_number(resource_version));
      });
  for (Duration pause = 0ms; sleep_for(pause, stop);) {
    // Only a reply that is no Kubernetes object can throw here. It fails this watch, visibly, and not the process.
    const auto stepped = guarded([&]() -> Result<Duration> { return watcher.step(); });
    if (!stepped) handle(kube::watch::Failed{stepped.error()});
    pause = stepped.value_or(5s);
  }
}

void Informer::handle(kube::watch::Event event) {
  namespace watch = kube::watch;
  const auto trimmed = [this](Json& object) {
    trim_for_cache(object);
    return compact(object);
  };
  const std::scoped_lock lock(mutex_);
  std::visit(Overloaded{[&](watch::ListBegan&) { store_.begin_list(); },
                        [&](watch::Listed& item) { store_.listed(trimmed(item.object)); },
                        [&](watch::ListEnded& end) {
                          for (const Change& change : store_.end_list(version_number(end.resource_version))) {
                            announce(change, !state_.synced);
                          }
                          if (!std::exchange(state_.synced, true)) announce_state();
                        },
                        [&](watch::Changed& item) { announce(store_.watched(trimmed(item.object))); },
                        [&](watch::Deleted& item) { announce(store_.watched_removal(trimmed(item.object))); },
                        [&](watch::Opened&) { recover(); }, [&](watch::Failed& failure) { report(failure.error); }},
             event);
}

void Informer::report(const Error& error) {
  restarts_.add();
  if (!kube::is_expired(error))
    log::warn("watch failed; trying again", {{"watch", selection_.text()}, {"error", error.message}});
  if (kube::is_blocked(error)) {
    // An API server that is starting refuses everyone for a moment, and that must not fail every object that reads
    // here.
    refused_since_ = refused_since_.value_or(now());
    if (state_.synced && !state_.blocked() && now() - *refused_since_ < 10s) return;
  }
  const bool was_blocked = state_.blocked();
  if (was_blocked && !kube::is_blocked(error)) return;  // a passing fault does not show that the block is lifted
  state_.error = error;
  if (state_.blocked() != was_blocked) announce_state();
}

void Informer::recover() {
  state_.current_at = now();
  refused_since_.reset();
  if (!state_.error) return;
  const bool was_blocked = state_.blocked();
  state_.error.reset();
  log::info("watch recovered", {{"watch", selection_.text()}});
  if (was_blocked) announce_state();
}

Cached Informer::compact(const Json& object) {
  if (!selection_.metadata_only) return Cached::of(object, packer_);
  Json metadata = {{"apiVersion", selection_.resource.api_version()}, {"kind", selection_.resource.kind}};
  metadata["metadata"] = at(object, "metadata");
  metadata["metadata"].erase("managedFields");
  return Cached::of(metadata, packer_);
}

void Informer::announce(const std::optional<Change>& change, bool listed) {
  if (!change) return;
  const kube::Key& key = change->key();
  for (const std::size_t slot :
       std::set{follower_slot(key.ns, key.name), follower_slot(key.ns, ""), follower_slot("", "")}) {
    for (auto [entry, end] = followers_.equal_range(slot); entry != end; ++entry) {
      const auto& [follower, filter] = entry->second;
      const auto matches = [&](const CachedPtr& object) { return object && filter->matches(object->labels); };
      if (!filter || matches(change->before) || matches(change->after)) follower->changed(*change, listed);
    }
  }
}

void Informer::announce_state() {
  for (const auto& [slot, following] : followers_) following.follower->state_changed();
}

}  // namespace trimtab::runtime
