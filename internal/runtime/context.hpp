#pragma once

#include <any>
#include <atomic>
#include <functional>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "runtime/background.hpp"
#include "runtime/child.hpp"
#include "runtime/conditions.hpp"
#include "runtime/services.hpp"

namespace trimtab::runtime {

struct Memory;

/// One pass over one object: a reconciler's only way to the cluster.
///
/// Whatever a pass reads, applies or removes is watched for it, and a change to it brings the next pass. So there is
/// no mapping from children to parents to write, and none to forget. A write's reply goes into the cache at once and
/// wakes everyone who depends on that object, except this pass.
class Context {
 public:
  const Json& object() const { return object_; }
  const kube::Ref& self() const { return self_; }
  const Services& services() const { return services_; }
  /// The object is being deleted with `--cascade=orphan`.
  bool orphaning() const { return orphaning_; }

  // Reading.

  /// The object with that key, if the selection holds it. With labels in the selection, nothing is not absence.
  /// Fails while the selection cannot be watched; until its watch has synced, the API server is asked instead.
  /// A selection with a namespace is watched in the key's namespace alone.
  Result<std::optional<Json>> get(const kube::Selection& selection, const kube::Key& key);

  /// The objects of the selection that match `filter`, in the order of their keys. Many filters share one watch.
  Result<std::vector<Json>> list(const kube::Selection& selection, const kube::LabelSelector& filter = {});

  /// How many objects `list` would give.
  Result<std::size_t> count(const kube::Selection& selection, const kube::LabelSelector& filter = {});

  /// What `summarise` makes of each object that `list` would give, for sets that can be large. They are parsed one at a
  /// time, and only those that have changed since the last pass that asked for a `Summary`: so give each such type one
  /// function.
  template <class Summary>
  Result<std::vector<Summary>> survey(Summary (*summarise)(const Json&), const kube::Selection& selection,
                                      const kube::LabelSelector& filter = {}) {
    using Known = std::map<CachedPtr, Summary>;
    TRY(const auto objects, matching(selection, filter));
    std::any& kept = kept_survey(typeid(Summary));
    Known before = kept.has_value() ? std::move(std::any_cast<Known&>(kept)) : Known();
    auto& known = kept.emplace<Known>();
    std::vector<Summary> summaries;
    summaries.reserve(objects.size());
    for (const CachedPtr& object : objects) {
      auto unchanged = before.extract(object);
      const auto entry = unchanged ? known.insert(std::move(unchanged)).position
                                   : known.emplace(object, summarise(object->json())).first;
      summaries.push_back(entry->second);
    }
    return summaries;
  }

  /// Asks the API server. This alone starts no watch, so a change to the object brings no pass.
  Result<std::optional<Json>> get_live(const kube::Ref& ref);

  // Children.

  /// Stores the controller's finalizer and these annotations, in one write if any is needed. An empty value removes
  /// an annotation. `apply` calls it; call it yourself to record where children will go, or before any outside effect.
  Result<> hold(const TextMap& annotations = {});

  /// Makes a child be as desired, by server-side apply, and sends nothing when it already is.
  /// Someone else's object is a `NameClash`; a repair that is being slowed is a `WriteFight`.
  Result<Applied> apply(const kube::Resource& resource, Json desired, const ChildPolicy& policy = {});

  /// Deletes a child if the API server, not the cache, shows that it is this object's. Give the policy it was applied
  /// with.
  Result<Removal> remove(const kube::Ref& child, const ChildPolicy& policy = {});

  // Other writes. Each is logged with `why`, and each is conditional on the state that the pass has seen.

  /// Makes an object that is no child, such as one that several parents share. It may turn out to exist already.
  Result<> create_if_absent(const kube::Resource& resource, const Json& object, std::string_view why);
  /// A merge patch of `current`, which may be this object.
  Result<Json> patch(const kube::Ref& ref, const Json& current, Json patch, std::string_view why);
  /// Deletes exactly `current`, whoever owns it. It may be this object.
  Result<Removal> erase(const kube::Resource& resource, const Json& current, std::string_view why);
  /// Posts to a subresource, such as a pod's `eviction`.
  Result<Json> post(const kube::Ref& ref, const Json& body, std::string_view why);

  // Status and time.

  /// Starts as the stored status. It is written once, after the pass, if it has changed, even if the pass has failed.
  /// So to store something before acting on it: set it, call `again_after(0ms)`, and act in the next pass.
  Json& status() { return status_; }
  void set_condition(const Condition& condition);

  /// A Normal event, sent once this pass's status is stored. Call it only when something has happened.
  void note(std::string reason, std::string message);

  /// Asks for another pass, at the latest after this long. For deadlines and intervals; never to poll the cluster.
  void again_after(Duration delay);

  /// Queues this object from any thread, for as long as the runtime runs.
  std::function<void()> waker() const;

  /// Whether other objects of this kind are waiting for a worker, so that work which is cheaper in bulk may wait too.
  bool others_wait() const;

  /// Runs slow work off the worker: nothing until it has finished, which brings another pass. `name` must change when
  /// the inputs do. The result is kept while passes go on asking for it; a successful pass that does not ask cancels
  /// it. A failure that is not terminal is run again with backoff, and is given meanwhile. `task` must not use the
  /// context.
  template <class T>
  std::optional<Result<T>> aside(const std::string& name, std::function<Result<T>(const std::stop_token&)> task) {
    const auto result = run_aside(name, [task = std::move(task)](const std::stop_token& stop) -> Result<AnyValue> {
      TRY(T value, task(stop));
      return std::make_shared<const std::any>(std::move(value));
    });
    if (!result) return std::nullopt;
    if (!*result) return Result<T>(result->error());
    return Result<T>(std::in_place, std::any_cast<const T&>(*result->value()));
  }

  /// Drops the result of that name, so that asking for it runs the task anew.
  void forget_aside(const std::string& name);

 private:
  friend class Pass;
  friend class ChildWriter;

  Context(const Services& services, Background& background, const Controller& controller, Memory& memory,
          const Cached& cached);

  /// Starts to follow `key` in the selection, and gives the informer if it can be read.
  Result<const Informer*> follow(const std::shared_ptr<Informer>& informer, const kube::Key& key,
                                 const kube::LabelSelector& filter = {});
  Result<std::vector<CachedPtr>> matching(const kube::Selection& selection, const kube::LabelSelector& filter);
  /// What the last pass has left of that survey. It is kept for the next one.
  std::any& kept_survey(std::type_index summary);
  void log_write(std::string_view verb, const kube::Ref& ref, std::string_view why) const;
  /// Logs a write of this pass, and takes its reply into the cache, which trims it.
  void wrote(std::string_view verb, const kube::Ref& ref, Json& reply, std::string_view why);
  /// Handles a write that failed because `current` is out of date: refreshes the cache and marks the pass as stale.
  Error refused(const kube::Ref& ref, const Json& current, Error error);
  bool is_self(const kube::Ref& ref) const { return ref.key == self_.key && ref.resource == self_.resource; }
  std::optional<Result<AnyValue>> run_aside(const std::string& name, Background::Task task);

  const Services& services_;
  Background& background_;
  const Controller& controller_;
  Memory& memory_;
  kube::Ref self_;
  Json object_;
  Json status_;
  bool orphaning_;

  std::vector<Informer::Interest> interests_;
  std::map<std::type_index, std::any> surveys_;
  std::vector<Cause> own_causes_;
  std::vector<std::pair<std::string, std::string>> notes_;
  std::optional<Duration> again_;
  Strings lingering_;   ///< Removed children that are still there.
  bool stale_ = false;  ///< It has acted on an old view, and must simply run again.
  bool gone_ = false;   ///< There is nothing more to do for the object as this pass has seen it.
};

}  // namespace trimtab::runtime
