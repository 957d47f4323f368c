#pragma once

#include <map>
#include <optional>
#include <string>

#include "runtime/apply/fight.hpp"
#include "runtime/apply/ownership.hpp"
#include "runtime/kinds/kinds.hpp"

namespace trimtab::runtime {

/// What is remembered of a child between reconciles. Most children have nothing to remember.
struct ChildState {
  Strings never_covered;  ///< Paths that looked drifted even in the reply to an apply.
  Fight fight;
  bool clashed = false;
};

/// One reconcile of a parent, as applying and removing its children need it. `Context` documents the namesakes.
class Parent {
 public:
  virtual const Json& object() const = 0;
  virtual Owner owner() const = 0;
  virtual bool orphaning() const = 0;
  virtual const Kinds& kinds() const = 0;
  /// This process has reconciled the parent's current generation from the start.
  virtual bool began_generation() const = 0;
  /// Fails, as a stale reconcile, unless the API server has the parent as this reconcile has seen it.
  virtual Result<> require_current() = 0;
  virtual bool is_stale() const = 0;
  virtual Result<> ensure_finalizer(const TextMap& annotations) = 0;
  virtual void requeue_after(Duration delay) = 0;
  /// By the text of their `Ref`.
  virtual std::map<std::string, ChildState>& children() = 0;

  virtual Result<std::optional<Json>> get(const kube::Selection& selection, const kube::Key& key) = 0;
  virtual Result<std::optional<Json>> get_live(const kube::Ref& ref) = 0;
  /// Has a change to that object bring a reconcile.
  virtual Result<> watch(const kube::Selection& selection, const kube::Key& key) = 0;
  /// Takes an object that has just been read into the cache.
  virtual void observe(const kube::Resource& resource, Json live) = 0;

  virtual kube::Client client(const std::optional<kube::Key>& as) const = 0;
  /// Logs a write, and takes its reply into the cache, which trims it.
  virtual void wrote(std::string_view verb, const kube::Ref& ref, Json& reply, std::string_view why) = 0;
  virtual Result<Removal> delete_object(const kube::Resource& resource, const Json& current, std::string_view why,
                                        const ChildPolicy& policy) = 0;

 protected:
  ~Parent() = default;
};

/// Where `apply` looks for a child.
kube::Selection selection_of(const kube::Ref& child, const ChildPolicy& policy);

Result<Applied> apply_child(Parent& parent, const kube::Resource& resource, Json desired, const ChildPolicy& policy);
Result<Json> claim_child(Parent& parent, const kube::Resource& resource, const Json& live, const ChildPolicy& policy);
Result<Removal> delete_child(Parent& parent, const kube::Ref& child, const ChildPolicy& policy,
                             const std::string& uid = "");
Result<Removal> release_child(Parent& parent, const kube::Ref& child, const ChildPolicy& policy);

}  // namespace trimtab::runtime
