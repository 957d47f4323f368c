#pragma once

#include <any>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "kube/discovery.hpp"
#include "kube/object.hpp"
#include "kube/status.hpp"
#include "runtime/apply/ownership.hpp"
#include "runtime/cache/index.hpp"
#include "runtime/cache/view.hpp"
#include "runtime/engine/controller.hpp"
#include "runtime/engine/metrics.hpp"
#include "runtime/kinds/kinds.hpp"

namespace trimtab::runtime {

namespace reasons {
inline constexpr Reason not_leader{"NotLeader"};
inline constexpr Reason status_too_large{"StatusTooLarge"};
}  // namespace reasons

inline constexpr Duration first_status_delay = 5s;

/// The reconcile was cut short by a lost lease or a shutdown. Pass such an error on at once: it is no fault of the
/// object's, and whoever leads next starts again.
inline bool is_interruption(const Error& error) {
  return error.is(reasons::not_leader) || error.is(trimtab::reasons::cancelled);
}

/// One reconcile of one object: a reconciler's only way to the cluster.
///
/// Whatever it reads, applies or deletes is watched for it, and a change to that brings the next reconcile. So there is
/// no mapping from children to parents to write, and none to forget. A write's reply goes into the cache at once and
/// wakes everyone who depends on that object, except this reconcile.
class Context {
 public:
  struct State;
  explicit Context(State& state) : state_(state) {}

  const Json& object() const;
  const kube::Ref& self() const;
  /// The object is being deleted with `--cascade=orphan`.
  bool orphaning() const;
  /// It has come out of a backup, and its status out of its record. That holds until `end_restore` is called, or
  /// someone removes the record. Only for a `RecordSpec` with `awaits_others`.
  bool restored() const;
  void end_restore();

  // Reading.

  /// The object with that key, if the selection holds it. With labels in the selection, nothing is not absence.
  /// Fails while the selection cannot be watched; until its watch has synced, the API server is asked instead.
  /// A selection with a namespace is watched in the key's namespace alone. Selections by name share one watch, of
  /// metadata, once there are more than a few of a kind and trimtab's rights allow it.
  /// Where many reconciles need a small part of one large object, `extractor` cuts that out once for them all.
  Result<std::optional<Json>> get(const kube::Selection& selection, const kube::Key& key,
                                  Json (*extractor)(Json) = nullptr);

  /// As `get`, but only a change to what the view shows this reader brings a reconcile. Use no more of it than that.
  Result<std::optional<Json>> get(const kube::Resource& resource, const kube::Key& key, const View& view,
                                  const std::string& reader = "");

  /// The objects of the selection that match `filter`, in the order of their keys. Many filters share one watch.
  Result<std::vector<Json>> list(const kube::Selection& selection, const kube::LabelSelector& filter = {});

  /// As `list`, for objects that may be large. Past `max_bytes` of JSON it is `OutputTooLarge`, before more is parsed.
  Result<std::vector<Json>> list_within(std::size_t max_bytes, const kube::Selection& selection,
                                        const kube::LabelSelector& filter);

  /// How many objects `list` would give.
  Result<std::size_t> count(const kube::Selection& selection, const kube::LabelSelector& filter = {});

  /// The first `limit` objects that an index files under `value`, by rank. Only a change to this answer, its excerpts
  /// included, brings a reconcile.
  Result<std::vector<Indexed>> lookup(const kube::Selection& selection, const Index& index, const std::string& value,
                                      std::size_t limit = std::numeric_limits<std::size_t>::max());

  /// As `lookup`, for the front of a line in which this object has that place, or would. While `limit` others are
  /// ahead, a change among them need bring no reconcile, so use no more of the answer than that they are ahead.
  Result<std::vector<Indexed>> lookup_front(const kube::Selection& selection, const Index& index,
                                            const Index::Entry& place, std::size_t limit);

  /// What `summarise` makes of each object that `list` would give, for sets that can be large. They are parsed one at a
  /// time, and only those that have changed since the last reconcile that asked for a `Summary`: so give each such
  /// type one function.
  template <class Summary>
  Result<std::vector<Summary>> list_summaries(Summary (*summarise)(const Json&), const kube::Selection& selection,
                                              const kube::LabelSelector& filter = {}) {
    std::vector<Summary> summaries;
    TRY_VOID(for_each_summary(
        typeid(Summary), selection, filter, [&](const Json& object) { return std::any(summarise(object)); },
        [&](const std::any& summary) { summaries.push_back(std::any_cast<const Summary&>(summary)); }));
    return summaries;
  }

  /// Whether trimtab's rights allow that watch. For what is good to know, and no one need grant.
  bool may_watch(const kube::Selection& selection);

  /// Asks the API server. This alone starts no watch, so a change to the object brings no reconcile.
  /// If that version of the kind is no longer served, the answer is in one that is.
  Result<std::optional<Json>> get_live(const kube::Ref& ref);

  /// For what the cache cannot answer: a pod's log, a search by pages, an access review, a dry run. It refuses
  /// whatever would be stored. Like `discovery` and `metrics`, it outlives every task of `run_async`.
  const kube::Client& api_reader() const;
  kube::Discovery& discovery() const;
  Metrics& metrics() const;
  const Kinds& kinds() const;
  /// Those that this process serves; none means all.
  const Strings& watched_namespaces() const;

  // Children.

  /// Stores the controller's finalizer, the record of the status so far and these annotations, in one write if any is
  /// needed. An empty value removes an annotation. `apply` calls it; call it yourself to record where children will go,
  /// or before any outside effect.
  Result<> ensure_finalizer(const TextMap& annotations = {});

  Ownership ownership_of(const Json& child, const ChildPolicy& policy = {}) const;

  /// Makes a child be as desired, by server-side apply, and sends nothing when it already is.
  /// Its own errors are in `runtime::reasons`.
  Result<Applied> apply(const kube::Resource& resource, Json desired, const ChildPolicy& policy = {});

  /// Takes a child back as it is, such as one from a backup: only its marks of ownership are written, if they are not
  /// this object's. Whether it may is the caller's to decide. Gives it as it now is.
  Result<Json> claim_child(const kube::Resource& resource, const Json& live, const ChildPolicy& policy = {});

  /// Deletes a child if the API server, not the cache, shows that it is this object's. Give the policy it was applied
  /// with. With a `uid`, an object that has another is left, and counts as gone.
  Result<Removal> delete_child(const kube::Ref& child, const ChildPolicy& policy = {}, const std::string& uid = "");

  /// Lets a child go, in place. It keeps its owner annotation, so a parent of this name inherits it.
  Result<Removal> release_child(const kube::Ref& child, const ChildPolicy& policy = {});

  // Other writes. Each is logged with `why`, and each is conditional on the state that this reconcile has seen.

  /// Makes an object that is no child, such as one that several parents share. It may turn out to exist already.
  Result<> create_if_absent(const kube::Resource& resource, const Json& object, std::string_view why);
  /// A merge patch of `current`, which may be this object. `as` is a service account to impersonate.
  Result<Json> patch(const kube::Ref& ref, const Json& current, Json patch, std::string_view why,
                     const std::optional<kube::Key>& as = {});
  /// Deletes exactly `current`, whoever owns it. It may be this object.
  Result<Removal> delete_object(const kube::Resource& resource, const Json& current, std::string_view why);
  /// Posts to a subresource, such as a pod's `eviction`.
  Result<Json> post(const kube::Ref& ref, const Json& body, std::string_view why);

  // Status, events and time.

  /// Starts as the stored status. It is written once, at the end, if it has changed, even after an error.
  Json& status();
  void set_condition(const kube::Condition& condition);

  /// Store, then act: once this reconcile's status is stored, the next one follows at once.
  void checkpoint();

  /// Says that the next reconcile will soon replace this one's status. If it would be the object's first, it is stored
  /// only once the object has been without one for `first_status_delay`.
  void mark_status_as_passing();

  /// Events, sent once the status is stored. Call them only when something has happened.
  void event(std::string reason, std::string message);
  void warning_event(std::string reason, std::string message);

  /// A Normal event about this or another object, for a write that has been made. It is sent at once.
  void record_act(const Owner& about, std::string reason, std::string message);

  /// Series that last until this object's next call for that name, its end, or that of the lease.
  void set_gauge(const std::string& name, const std::string& help, Series series);

  /// Keeps the strings and numbers in `values` out of this reconcile's events and log lines.
  void conceal(Json values);

  /// Asks for another reconcile, at the latest after this long. For deadlines and intervals; never to poll the cluster.
  void requeue_after(Duration delay);

  /// Lets no reconcile of this object start sooner, so that one which reads a large set runs once for many changes.
  /// A rest lasts two seconds at most.
  void rest_for(Duration pause);

  /// Queues this object from any thread, for as long as the runtime runs.
  std::function<void()> waker() const;

  /// How many other objects of this kind wait for a worker, so that work which is cheaper in bulk may wait too.
  std::size_t backlog() const;

  /// Runs slow work off the worker: nothing until it has finished, which brings another reconcile. `name` must change
  /// when the inputs do. The result is kept while reconciles go on asking for it; a successful one that does not ask
  /// cancels it. A failure that is not terminal is run again with backoff, apart from first tries, and is given
  /// meanwhile. `task` must not use the context.
  ///
  /// Tasks of one `group` share a few threads. By default that is this controller's tasks in this namespace; name
  /// what a task waits for, such as a repository, if it may hang.
  template <class T>
  std::optional<Result<T>> run_async(const std::string& name, std::function<Result<T>(const std::stop_token&)> task,
                                     const std::string& group = "") {
    const auto* result = run_any(name, group, [task = std::move(task)](const std::stop_token& stop) -> AnyResult {
      TRY(T value, task(stop));
      return std::make_shared<const T>(std::move(value));
    });
    if (result == nullptr) return std::nullopt;
    if (!*result) return Result<T>(result->error());
    return Result<T>(std::in_place, *static_cast<const T*>(result->value().get()));
  }

  /// Drops the result of that name, so that asking for it runs the task anew.
  void forget_async(const std::string& name);

 private:
  using AnyResult = Result<std::shared_ptr<const void>>;

  Result<std::vector<Indexed>> lookup_from(const std::optional<Indexed>& place, const kube::Selection& selection,
                                           const Index& index, const std::string& value, std::size_t limit);
  Result<> for_each_summary(std::type_index type, const kube::Selection& selection, const kube::LabelSelector& filter,
                            const std::function<std::any(const Json&)>& summarise,
                            const std::function<void(const std::any&)>& visit);
  const AnyResult* run_any(const std::string& name, const std::string& group,
                           std::function<AnyResult(const std::stop_token&)> task);

  State& state_;
};

}  // namespace trimtab::runtime
