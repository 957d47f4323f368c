#include "runtime/apply/parent.hpp"

namespace trimtab::runtime {
namespace {

/// In the version that the server has answered in.
kube::Resource resource_of(const Json& live, kube::Resource resource) {
  resource.version = split(text_at(live, "apiVersion"), '/').back();
  return resource;
}

/// An orphaning delete that happened while no operator was watching shows only in the owner reference that it took
/// away.
bool was_orphaned(const Parent& parent, const Json& child, const ChildPolicy& policy) {
  const Owner owner = parent.owner();
  return kube::is_deleting(parent.object()) && policy.link != Link::None &&
         is_linkable(owner.ref.key, kube::key_of(child)) && !kube::has_owner(child, owner.uid);
}

/// A parent that was restored and deleted at once has not taken its children back yet. They have no reference to a
/// live owner, as orphans have none, so only one that still names its earlier self is known to be its own.
bool is_to_delete(const Parent& parent, const Json& child, const ChildPolicy& policy) {
  switch (ownership_of(child, parent.owner(), policy)) {
    case Ownership::Ours:
      return !was_orphaned(parent, child, policy);
    case Ownership::Inherited:
      return refers_to_parent(child, parent.owner().ref);
    default:
      return false;
  }
}

}  // namespace

Result<Removal> delete_child(Parent& parent, const kube::Ref& child, const ChildPolicy& policy,
                             const std::string& uid) {
  if (parent.orphaning()) return Removal::Left;
  TRY(const auto existing, parent.get_live(child));
  if (!existing || (!uid.empty() && kube::uid_of(*existing) != uid)) return Removal::Gone;
  if (!is_to_delete(parent, *existing, policy)) return Removal::Left;
  if (ownership_of(*existing, parent.owner(), policy) == Ownership::Inherited) TRY_VOID(parent.require_current());
  const kube::Ref served{resource_of(*existing, child.resource), child.key};
  if (!kube::is_deleting(*existing)) {
    TRY(const Removal removal, parent.delete_object(served.resource, *existing, "no longer wanted", policy));
    if (removal == Removal::Gone) return removal;
  }
  if (policy.watch == Watch::Never) {
    parent.requeue_after(5s);
  } else {
    TRY_VOID(parent.watch(selection_of(served, policy), child.key));
  }
  // It may have gone before it was watched, and then no event would tell.
  TRY(const auto still_there, parent.get_live(served));
  return still_there && kube::uid_of(*still_there) == kube::uid_of(*existing) ? Removal::Terminating : Removal::Gone;
}

Result<Removal> release_child(Parent& parent, const kube::Ref& child, const ChildPolicy& policy) {
  TRY(const auto existing, parent.get_live(child));
  if (!existing) return Removal::Gone;
  const Owner owner = parent.owner();
  const Ownership ownership = ownership_of(*existing, owner, policy);
  const bool still_linked = ownership == Ownership::Inherited && refers_to_parent(*existing, owner.ref);
  if (ownership != Ownership::Ours && !still_linked) return Removal::Left;

  Json metadata = {{"resourceVersion", kube::version_of(*existing)},
                   {"ownerReferences", other_owner_references(*existing, owner.ref)}};
  if (policy.owner_annotation) {
    metadata["annotations"][policy.owner_annotation->name] = nullptr;
  } else {
    metadata["labels"][owner_uid_label] = nullptr;
  }
  const kube::Ref served{resource_of(*existing, child.resource), child.key};
  TRY(Json reply, parent.client(policy.write_as).patch(served, {{"metadata", std::move(metadata)}}));
  parent.wrote("patch", served, reply, "released");
  return Removal::Left;
}

}  // namespace trimtab::runtime
