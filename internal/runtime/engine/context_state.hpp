#pragma once

#include <set>

#include "runtime/engine/concealment.hpp"
#include "runtime/engine/context.hpp"
#include "runtime/engine/object_state.hpp"
#include "runtime/engine/services.hpp"

namespace trimtab::runtime {

/// What is behind a `Context`: the record of one reconcile's reads and writes, which `Reconciliation` concludes from.
struct Context::State final : Parent {
  State(const Services& shared, const Controller& owner, ObjectState& kept, const Cached& cached);

  const Json& object() const override { return current; }
  Owner owner() const override { return {self, remembered.uid}; }
  bool orphaning() const override { return is_orphaning; }
  const Kinds& kinds() const override { return services.kinds; }
  bool began_generation() const override { return remembered.generation_begun == kube::generation_of(current); }
  bool is_stale() const override { return stale; }
  void requeue_after(Duration delay) override { again = std::min(again.value_or(delay), delay); }
  std::map<std::string, ChildState>& children() override { return remembered.children; }

  // In reads.cpp.
  Result<std::optional<Json>> get(const kube::Selection& selection, const kube::Key& key) override;
  Result<std::optional<Json>> get_live(const kube::Ref& ref) override;
  Result<> watch(const kube::Selection& selection, const kube::Key& key) override;
  /// Keeps the interest, and tells whether its informer can answer yet.
  Result<bool> depend_on(Informer::Interest interest);
  Result<std::optional<Json>> get(const kube::Selection& selection, const kube::Key& key, Json (*extractor)(Json));
  Result<std::vector<CachedPtr>> matching(const kube::Selection& selection, const kube::LabelSelector& filter,
                                          std::optional<std::size_t> max_bytes = {});

  // In writes.cpp.
  Result<> require_current() override;
  Result<> ensure_finalizer(const TextMap& annotations) override;
  void observe(const kube::Resource& resource, Json live) override;
  kube::Client client(const std::optional<kube::Key>& as) const override;
  void wrote(std::string_view verb, const kube::Ref& ref, Json& reply, std::string_view why) override;
  Result<Removal> delete_object(const kube::Resource& resource, const Json& seen, std::string_view why,
                                const ChildPolicy& policy) override;
  Result<Json> patch(const kube::Ref& ref, const Json& seen, Json change, std::string_view why,
                     const std::optional<kube::Key>& as = {});
  /// Writes the record of `status`, and whatever else is given, if any of it differs from what is stored.
  Result<> store_metadata(TextMap annotations, bool with_finalizer);
  /// False if it is worth sending again.
  bool send(const Owner& about, const Event& event) const;
  void log_write(std::string_view verb, const kube::Ref& ref, std::string_view why) const;
  /// Handles a write that failed because `seen` is out of date: refreshes the cache, and marks the reconcile as stale.
  Error refused(const kube::Ref& ref, const Json& seen, Error error);
  std::string concealing(std::string message) const {
    return without_values(std::move(message), concealed, {self.key.ns, self.key.name});
  }
  bool is_self(const kube::Ref& ref) const { return ref.key == self.key && ref.resource == self.resource; }

  const Services& services;
  const Controller& controller;
  ObjectState& remembered;
  const kube::Ref self;
  Json current;
  Json status;
  const bool is_orphaning;

  Dependencies dependencies;
  std::set<std::string> wanted_tasks;
  std::set<Cause> own_causes;
  std::vector<Event> events;
  std::vector<Json> concealed;
  std::optional<std::string> restored_from;  ///< The UID in its record, while that is another.
  std::optional<Duration> again;
  Strings lingering;  ///< Deleted children that are still there.
  bool checkpointed = false;
  bool status_is_passing = false;
  bool confirmed = false;  ///< The API server has shown the object as this reconcile sees it.
  bool stale = false;      ///< It has acted on an old view, and must simply run again.
  bool gone = false;       ///< There is nothing more to do for the object as this reconcile has seen it.
};

}  // namespace trimtab::runtime
