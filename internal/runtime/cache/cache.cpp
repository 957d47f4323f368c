#include "runtime/cache/cache.hpp"

#include <ranges>

namespace trimtab::runtime {

Cache::~Cache() {
  for (const auto& [selection, entry] : entries_) entry.informer->stop();
}

auto Cache::entries_of(const kube::Resource& resource) {
  return std::ranges::subrange(entries_.lower_bound({resource}), entries_.end()) |
         std::views::take_while([&resource](const auto& entry) { return entry.first.resource == resource; });
}

std::vector<std::shared_ptr<Informer>> Cache::watch(const kube::Selection& selection) {
  if (namespaces_.empty() || !selection.resource.namespaced || !selection.ns.empty()) return {share(selection)};
  std::vector<std::shared_ptr<Informer>> informers;
  informers.reserve(namespaces_.size());
  for (kube::Selection part = selection; const std::string& ns : namespaces_) {
    part.ns = ns;
    informers.push_back(part.name.empty() ? share(part) : share_named(part));
  }
  return informers;
}

std::vector<std::shared_ptr<Informer>> Cache::watch_reconciled(const kube::Resource& resource) {
  auto informers = watch({resource});
  const std::scoped_lock lock(mutex_);
  for (const auto& informer : informers) entries_.at(informer->selection()).is_reconciled = true;
  return informers;
}

std::shared_ptr<Informer> Cache::watch_in(kube::Selection selection, const std::string& ns) {
  if (selection.resource.namespaced && (!namespaces_.empty() || !selection.ns.empty())) selection.ns = ns;
  if (!selection.name.empty()) return share_named(selection);
  kube::Selection unfiltered = selection;
  unfiltered.labels = {};
  const std::scoped_lock lock(mutex_);
  const auto wider = entries_.find(unfiltered);
  return share_locked(wider != entries_.end() && wider->second.is_reconciled ? unfiltered : selection);
}

std::shared_ptr<Informer> Cache::share(const kube::Selection& selection) {
  const std::scoped_lock lock(mutex_);
  return share_locked(selection);
}

std::shared_ptr<Informer> Cache::share_locked(const kube::Selection& selection) {
  Entry& entry = entries_[selection];
  if (!entry.informer) entry.informer = Informer::start(pump_, client_, selection, watch_failed_);
  entry.held_at = now();
  return entry.informer;
}

std::shared_ptr<Informer> Cache::share_named(const kube::Selection& named) {
  // A watch by name keeps nothing of other objects, and costs a connection. Past this many, one for all is cheaper.
  constexpr std::ptrdiff_t most_by_name = 4;
  {
    const std::scoped_lock lock(mutex_);
    const auto is_by_name = [](const auto& entry) { return !entry.first.name.empty(); };
    if (entries_.contains(named) || std::ranges::count_if(entries_of(named.resource), is_by_name) < most_by_name)
      return share_locked(named);
  }
  for (const std::string& ns : namespaces_.empty() ? Strings{"", named.ns} : Strings{named.ns}) {
    if (const kube::Selection wide{.resource = named.resource, .ns = ns, .metadata_only = true}; may_watch(wide))
      return share(wide);
  }
  return share(named);
}

bool Cache::may_watch(const kube::Selection& selection) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto running = entries_.find(selection); running != entries_.end())
      return !running->second.informer->state().blocked();
    if (const auto known = verdicts_.find(selection); known != verdicts_.end()) return known->second.allowed;
  }
  const kube::Resource reviews{"authorization.k8s.io", "v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews",
                               false};
  bool allowed = true;
  for (const char* verb : {"list", "watch"}) {
    Json question;
    question["spec"]["resourceAttributes"] = {{"verb", verb},
                                              {"group", selection.resource.group},
                                              {"resource", selection.resource.plural},
                                              {"namespace", selection.ns}};
    // With no answer, a narrower watch does the same job.
    allowed = allowed && true_at(client_.create(reviews, question).value_or(Json()), "status", "allowed");
  }
  const std::scoped_lock lock(mutex_);
  verdicts_[selection] = {allowed, now() + 1min};
  return allowed;
}

Result<CachedPtr> Cache::whole(const Cached& metadata, const std::function<Result<std::optional<Json>>()>& fetch) {
  {
    const std::scoped_lock lock(mutex_);
    if (CachedPtr held = wholes_[metadata.uid].lock(); held && held->version == metadata.version) return held;
  }
  TRY(auto live, fetch());
  if (!live) return CachedPtr();
  trim_for_cache(*live);
  CachedPtr fetched = std::make_shared<const Cached>(Cached::of(*live, packer_));
  const std::scoped_lock lock(mutex_);
  wholes_[fetched->uid] = fetched;
  return fetched;
}

Json Cache::extract(const CachedPtr& object, Json (*extractor)(Json)) {
  std::unique_lock lock(mutex_);
  Extract known = extracts_[object];
  lock.unlock();
  if (known.extractor != extractor) {
    known = {extractor, std::make_shared<const Json>(extractor(object->json()))};
    const std::scoped_lock again(mutex_);
    extracts_[object] = known;
  }
  return *known.result;
}

std::vector<std::shared_ptr<Informer>> Cache::informers_of(const kube::Resource& resource) {
  std::vector<std::shared_ptr<Informer>> informers;
  const std::scoped_lock lock(mutex_);
  for (const auto& [selection, entry] : entries_of(resource)) informers.push_back(entry.informer);
  return informers;
}

void Cache::observe(const kube::Resource& resource, Json& object) {
  trim_for_cache(object);
  if (kube::is_finalized(object)) {
    observe_removal({resource, kube::key_of(object)}, kube::uid_of(object));
    return;
  }
  for (const auto& informer : informers_of(resource)) informer->observe(object);
}

void Cache::observe_removal(const kube::Ref& ref, const std::string& uid) {
  for (const auto& informer : informers_of(ref.resource)) informer->observe_removal(ref.key, uid);
}

void Cache::list_again(const kube::Resource& resource) {
  for (const auto& informer : informers_of(resource)) informer->list_again();
}

Cache::Statistics Cache::sweep() {
  const std::scoped_lock lock(mutex_);
  Instant stalest = now();
  for (auto next = entries_.begin(); next != entries_.end();) {
    Entry& entry = next->second;
    if (entry.informer.use_count() > 1) entry.held_at = now();
    if (now() - entry.held_at > 5s) {
      entry.informer->stop();
      pump_.wake();
      next = entries_.erase(next);
    } else {
      stalest = std::min(stalest, entry.informer->state().current_at);
      ++next;
    }
  }
  std::erase_if(verdicts_, [](const auto& entry) { return now() > entry.second.expires; });
  std::erase_if(wholes_, [](const auto& entry) { return entry.second.expired(); });
  std::erase_if(extracts_, [](const auto& entry) { return entry.first.expired(); });
  return {entries_.size(), stalest};
}

}  // namespace trimtab::runtime
