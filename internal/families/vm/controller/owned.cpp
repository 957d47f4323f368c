#include "families/vm/controller/owned.hpp"

#include "families/vm/api/names.hpp"

namespace trimtab::vm {

Result<std::optional<Json>> find_child(runtime::Context& context, const kube::Ref& child) {
  TRY(auto cached, context.get(runtime::owned(child.resource), child.key));
  if (cached) return cached;
  return context.get_live(child);
}

bool is_ours_or_inherited(const runtime::Context& context, const Json& child) {
  const runtime::Ownership ownership = context.ownership_of(child);
  return ownership == runtime::Ownership::Ours || ownership == runtime::Ownership::Inherited;
}

Result<runtime::Removal> delete_owned_child(runtime::Context& context, const kube::Ref& child) {
  TRY(auto found, context.get_live(child));
  if (!found) return runtime::Removal::Gone;
  Strings finalizers = strings_of(at(*found, "metadata", "finalizers"));
  if (std::erase(finalizers, owned_by(context.self().resource)) > 0 && is_ours_or_inherited(context, *found)) {
    // One from a backup may not have been taken back yet. The finalizer shows that it is no orphan.
    if (!context.orphaning()) {
      TRY(found, context.claim_child(child.resource, *found));
    }
    TRY_VOID(context.patch(child, *found, {{"metadata", {{"finalizers", finalizers}}}}, "its owner lets it go"));
  }
  return context.delete_child(child);
}

}  // namespace trimtab::vm
