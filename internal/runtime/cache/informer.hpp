#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "kube/watcher.hpp"
#include "runtime/cache/index_table.hpp"
#include "runtime/cache/store.hpp"
#include "runtime/cache/view.hpp"
#include "runtime/cache/watch_pump.hpp"

namespace trimtab::runtime {

/// Hears from an informer. Calls come from any thread, must be brief, and must not call back into it.
class Follower {
 public:
  /// `listed` is true for the objects of the first list, which are a backlog and not news.
  virtual void changed(const Change& change, bool listed) = 0;
  /// The informer has synced, or has become blocked, or is so no longer.
  virtual void state_changed() = 0;

 protected:
  ~Follower() = default;
};

struct InformerState {
  bool synced = false;         ///< It has had a whole list.
  std::optional<Error> error;  ///< Why the latest attempt failed, until one succeeds.
  Instant current_at;          ///< When its latest watch was accepted, which is twice a minute while all is well.

  /// The cache cannot follow changes until an administrator acts.
  bool blocked() const { return error && kube::is_blocked(*error); }
};

/// One watch, and the store and indexes that it keeps current.
class Informer : public std::enable_shared_from_this<Informer> {
  struct Viewer {
    const View* view;
    std::string reader;
  };
  struct Following {
    Follower* follower;
    std::unique_ptr<kube::LabelSelector> filter;
    std::size_t limit = 0;           ///< Of a lookup.
    std::unique_ptr<Indexed> place;  ///< Of one who looks from within the line.
    std::unique_ptr<Viewer> viewer;
  };
  using Followers = std::multimap<std::size_t, Following>;

 public:
  /// While it lives, its follower is told and the informer keeps running.
  class Interest {
   public:
    Interest(std::shared_ptr<Informer> informer, Followers::iterator entry)
        : informer_(std::move(informer)), entry_(entry) {}
    Interest(Interest&&) = default;
    ~Interest();

    const Informer& informer() const { return *informer_; }

   private:
    std::shared_ptr<Informer> informer_;
    Followers::iterator entry_;
  };

  static std::shared_ptr<Informer> start(WatchPump& pump, const kube::Client& client, const kube::Selection& selection,
                                         const std::function<void()>& failed);
  explicit Informer(kube::Selection selection) : selection_(std::move(selection)), state_{.current_at = now()} {}
  void stop();
  /// Has a list follow the watch that is open now.
  void list_again() { wants_list_ = true; }

  const kube::Selection& selection() const { return selection_; }
  InformerState state() const;
  CachedPtr get(const kube::Key& key) const;
  std::vector<CachedPtr> list(const std::string& ns) const;

  /// Follows one object; or, with no name, those in a namespace that match `filter`; or, with neither, all that do.
  Interest follow(Follower& follower, const kube::Key& key = {}, const kube::LabelSelector& filter = {});

  /// Follows what a view shows that reader of one object.
  Interest follow(Follower& follower, const kube::Key& key, const View& view, std::string reader);

  /// Follows the first `limit` objects that an index files under `value`. An index is built when first used.
  /// A follower with a `place` hears of them only while that is among them, or has just been.
  Interest follow(Follower& follower, const Index& index, const std::string& value, std::size_t limit,
                  const std::optional<Indexed>& place);
  std::vector<Indexed> lookup(const Index& index, const std::string& value, std::size_t limit);

  /// Takes in what the API server has just replied about an object of this resource, trimmed for the cache.
  void observe(const Json& object);
  void observe_removal(const kube::Key& key, const std::string& uid);

 private:
  IndexTable& table_of(const Index& index);
  void reindex(const Change& change, bool listed);
  void handle(kube::watch::Event event);
  void report(const Error& error);
  void recover();
  Cached compact(const Json& object);
  void announce(const std::optional<Change>& change, bool listed = false);
  void announce_state();

  kube::Selection selection_;
  std::stop_source stop_;
  std::atomic<bool> wants_list_ = false;
  Packer packer_;
  mutable std::mutex mutex_;  ///< Guards all below. Followers are called under it, so none is called once it has left.
  Store store_;
  InformerState state_;
  std::optional<Instant> refused_since_;
  Followers followers_;
  std::map<const Index*, IndexTable> indexes_;
};

}  // namespace trimtab::runtime
