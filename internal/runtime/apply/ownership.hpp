#pragma once

#include "runtime/apply/child.hpp"
#include "runtime/cache/store.hpp"

// Whose a child is. Every family decides that here, and by the child alone: a parent's records may be a tenant's work.
namespace trimtab::runtime {

/// The parent's UID. Caches of common kinds select by it.
inline constexpr const char* owner_uid_label = "trimtab.dev/owner-uid";
/// The parent by name, which outlasts a restore: "<Kind>.<group>/<namespace>/<name>".
inline constexpr const char* owner_annotation = "trimtab.dev/owner";
/// The managers that had applied to a child before it was adopted, as a JSON list.
inline constexpr const char* earlier_managers_annotation = "trimtab.dev/earlier-managers";

/// The objects of a resource that have a parent. `apply` reads children through this selection.
inline kube::Selection owned(const kube::Resource& resource) {
  return {.resource = resource, .labels = kube::LabelSelector::exists(owner_uid_label)};
}

/// The value of `owner_annotation` for a parent.
std::string owner_name(const kube::Ref& parent);
/// The parent of that namespaced kind which the annotation names, if any. Whoever may write the child can forge it.
std::optional<kube::Key> owner_key(const Json& child, const kube::Resource& kind);

struct Owner {
  kube::Ref ref;
  std::string uid;
};

enum class Ownership : std::uint8_t {
  Ours,
  /// Made for a parent of this kind, namespace and name with another UID: it was left in place, or is from a backup.
  Inherited,
  Foreign,  ///< Another parent of trimtab's holds it, or another controller.
  Unowned,
};

Ownership ownership_of(const Json& child, const Owner& parent, const ChildPolicy& policy = {});

/// The label and annotations, under those keys, by which a child says that it is this parent's.
Json claim_of(const Owner& parent, const ChildPolicy& policy);
bool is_claimed_by(const Json& child, const Owner& parent, const ChildPolicy& policy);

/// An owner reference cannot reach into another namespace, or out of one.
inline bool is_linkable(const kube::Key& parent, const kube::Key& child) {
  return parent.ns.empty() || parent.ns == child.ns;
}

/// Whether the child has an owner reference to a parent of that kind and name, whatever its UID.
bool refers_to_parent(const Json& child, const kube::Ref& parent);
/// Whether adoption must take an owner reference off: another controller's, or one to an earlier parent of this name.
bool has_outgoing_owner(const Json& child, const Owner& parent);
/// The child's owner references without those, and with the desired ones; null if there are none.
Json owner_references_once_adopted(const Json& child, const Json& desired, const Owner& parent);

/// The child's owner references without those to a parent of that kind and name; null if none remain.
Json other_owner_references(const Json& child, const kube::Ref& parent);

/// Exactly what `apply` sends for `desired`: labelled, linked and hashed, with a Secret's `stringData` turned into
/// `data` (drift under it is invisible) and without the fields that only the server sets.
Json with_ownership(const Owner& parent, Json desired, const ChildPolicy& policy);

}  // namespace trimtab::runtime
