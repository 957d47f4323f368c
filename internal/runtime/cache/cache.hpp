#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/cache/informer.hpp"

namespace trimtab::runtime {

/// All informers. Whoever asks for the same selection shares one watch, which runs for as long as anyone holds it.
class Cache {
 public:
  struct Statistics {
    std::size_t watches = 0;
    Instant stalest;  ///< When the watch that has waited longest was renewed.
  };

  /// `namespaces` are those that "all namespaces" stands for; none means the whole cluster.
  /// `watch_failed` is called each time that a list or a watch fails.
  Cache(kube::Client client, Strings namespaces, std::function<void()> watch_failed)
      : client_(std::move(client)), namespaces_(std::move(namespaces)), watch_failed_(std::move(watch_failed)) {}
  ~Cache();

  const Strings& namespaces() const { return namespaces_; }

  /// The informers that together cover a selection: one, or one for each watched namespace.
  std::vector<std::shared_ptr<Informer>> watch(const kube::Selection& selection);
  /// The same for all objects of a controller's own resource.
  std::vector<std::shared_ptr<Informer>> watch_reconciled(const kube::Resource& resource);
  /// The informer that covers the part of a selection in one namespace, which need not be a watched one.
  /// For a selection by name, that may be one on the metadata of many: `whole` then gives the rest.
  /// For a resource that is reconciled it is the controller's, which has the objects without those labels too.
  std::shared_ptr<Informer> watch_in(kube::Selection selection, const std::string& ns);

  /// The object whose metadata that is, read by `fetch` unless someone still holds this state of it. Null if it is
  /// gone.
  Result<CachedPtr> whole(const Cached& metadata, const std::function<Result<std::optional<Json>>()>& fetch);

  /// What `extractor` makes of that state of an object. The result is kept for as long as the state is.
  Json extract(const CachedPtr& object, Json (*extractor)(Json));

  /// Read your writes: gives every informer of the resource what the API server has just replied.
  /// The object is left as a read from the cache would give it.
  void observe(const kube::Resource& resource, Json& object);
  void observe_removal(const kube::Ref& ref, const std::string& uid);

  /// Call it when the resource's schema has changed. An open watch goes on for a moment, and fills the old defaults
  /// into new objects. No later event takes those out again, so a list must.
  void list_again(const kube::Resource& resource);

  /// Stops the informers that no one has held for a few seconds. Call it every so often.
  Statistics sweep();

  /// By an access review, whose answer is kept for a while.
  bool may_watch(const kube::Selection& selection);

 private:
  struct Entry {
    std::shared_ptr<Informer> informer;
    Instant held_at;
    bool is_reconciled = false;
  };
  struct Verdict {
    bool allowed = false;
    Instant expires;
  };
  struct Extract {
    Json (*extractor)(Json) = nullptr;
    std::shared_ptr<const Json> result;
  };

  std::shared_ptr<Informer> share(const kube::Selection& selection);
  std::shared_ptr<Informer> share_locked(const kube::Selection& selection);
  std::shared_ptr<Informer> share_named(const kube::Selection& named);
  std::vector<std::shared_ptr<Informer>> informers_of(const kube::Resource& resource);
  auto entries_of(const kube::Resource& resource);

  kube::Client client_;
  const Strings namespaces_;
  const std::function<void()> watch_failed_;
  Packer packer_;
  std::mutex mutex_;  ///< Guards the maps.
  std::map<kube::Selection, Entry> entries_;
  std::map<kube::Selection, Verdict> verdicts_;
  std::map<std::string, std::weak_ptr<const Cached>> wholes_;  ///< By UID.
  std::map<std::weak_ptr<const Cached>, Extract, std::owner_less<>> extracts_;
  WatchPump pump_;
};

}  // namespace trimtab::runtime
