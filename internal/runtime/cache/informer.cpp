#include "runtime/cache/informer.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/log.hpp"

namespace trimtab::runtime {
namespace {

/// Followers are found by hash alone: a collision costs one needless pass.
std::size_t follower_slot(std::string_view ns, std::string_view name) {
  return (std::hash<std::string_view>()(ns) * 31) + std::hash<std::string_view>()(name);
}

std::size_t follower_slot(const Index& index, std::string_view value) {
  return (std::hash<const Index*>()(&index) * 31) + std::hash<std::string_view>()(value);
}

/// Whom a change concerns, among the readers of one view.
class Audience {
 public:
  Audience(const View& view, const Change& change) : is_everyone_(!change.before || !change.after) {
    if (is_everyone_) return;
    const Json before = change.before->json();
    const Json after = change.after->json();
    is_everyone_ = view.common(before) != view.common(after);
    if (view.readers == nullptr) return;
    std::ranges::set_symmetric_difference(std::ranges::to<std::set>(view.readers(before)),
                                          std::ranges::to<std::set>(view.readers(after)),
                                          std::inserter(readers_, readers_.end()));
  }

  bool includes(const std::string& reader) const { return is_everyone_ || readers_.contains(reader); }

 private:
  bool is_everyone_;
  std::set<std::string> readers_;
};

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

std::shared_ptr<Informer> Informer::start(WatchPump& pump, const kube::Client& client, const kube::Selection& selection,
                                          const std::function<void()>& failed) {
  log::info("watch started", {{"watch", selection.text()}});
  auto informer = std::make_shared<Informer>(selection);
  // Weak, so that the count of its holders is that of its users.
  const std::weak_ptr<Informer> weak = informer;
  const auto deliver = [weak, failed](kube::watch::Event event) {
    const auto self = weak.lock();
    if (!self || self->stop_.stop_requested()) return;
    if (std::holds_alternative<kube::watch::Failed>(event)) failed();
    self->handle(std::move(event));
  };
  const auto is_known = [weak](const std::string& resource_version) {
    const auto self = weak.lock();
    if (!self) return true;
    const std::scoped_lock lock(self->mutex_);
    return self->store_.pass_echo(version_number(resource_version));
  };
  const auto wants_list = [weak] {
    const auto self = weak.lock();
    return self && self->wants_list_.exchange(false);
  };
  pump.start(client.until(informer->stop_.get_token()), selection, deliver, is_known, wants_list);
  return informer;
}

void Informer::stop() {
  log::debug("watch stopped", {{"watch", selection_.text()}});
  stop_.request_stop();
}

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

Informer::Interest Informer::follow(Follower& follower, const kube::Key& key, const View& view, std::string reader) {
  Following following{.follower = &follower, .viewer = std::make_unique<Viewer>(&view, std::move(reader))};
  const std::scoped_lock lock(mutex_);
  return {shared_from_this(), followers_.emplace(follower_slot(key.ns, key.name), std::move(following))};
}

Informer::Interest Informer::follow(Follower& follower, const Index& index, const std::string& value, std::size_t limit,
                                    const std::optional<Indexed>& place) {
  Following following{
      .follower = &follower, .limit = limit, .place = place ? std::make_unique<Indexed>(*place) : nullptr};
  const std::scoped_lock lock(mutex_);
  table_of(index);
  return {shared_from_this(), followers_.emplace(follower_slot(index, value), std::move(following))};
}

std::vector<Indexed> Informer::lookup(const Index& index, const std::string& value, std::size_t limit) {
  const std::scoped_lock lock(mutex_);
  return table_of(index).first(value, limit);
}

IndexTable& Informer::table_of(const Index& index) {
  const auto [table, is_new] = indexes_.try_emplace(&index);
  if (is_new) {
    for (const CachedPtr& object : store_.list("")) table->second.put(object->key, index.entry_of(object->json()));
  }
  return table->second;
}

void Informer::reindex(const Change& change, bool listed) {
  if (indexes_.empty()) return;
  const Json object = change.after ? change.after->json() : Json();
  for (auto& [index, table] : indexes_) {
    const auto filed = change.after ? index->entry_of(object) : std::nullopt;
    for (const Index::Entry& moved : table.put(change.key(), filed)) {
      const Indexed changed{moved.rank, change.key()};
      for (auto [entry, end] = followers_.equal_range(follower_slot(*index, moved.value)); entry != end; ++entry) {
        const Following& following = entry->second;
        // One change pushes a place back by one at most.
        if (following.place && !table.is_among_first(moved.value, *following.place, following.limit + 1)) continue;
        if (table.is_among_first(moved.value, changed, following.limit)) following.follower->changed(change, listed);
      }
    }
  }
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
  reindex(*change, listed);
  const kube::Key& key = change->key();
  std::map<const View*, Audience> audiences;
  const auto concerns = [&](const Viewer& viewer) {
    return audiences.try_emplace(viewer.view, *viewer.view, *change).first->second.includes(viewer.reader);
  };
  for (const std::size_t slot :
       std::set{follower_slot(key.ns, key.name), follower_slot(key.ns, ""), follower_slot("", "")}) {
    for (auto [entry, end] = followers_.equal_range(slot); entry != end; ++entry) {
      const auto& [follower, filter, limit, place, viewer] = entry->second;
      if (viewer && !concerns(*viewer)) continue;
      const auto matches = [&](const CachedPtr& object) { return object && filter->matches(object->labels); };
      if (!filter || matches(change->before) || matches(change->after)) follower->changed(*change, listed);
    }
  }
}

void Informer::announce_state() {
  for (const auto& [slot, following] : followers_) following.follower->state_changed();
}

}  // namespace trimtab::runtime
