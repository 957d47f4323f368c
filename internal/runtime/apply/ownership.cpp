#include "runtime/apply/ownership.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "kube/object.hpp"

namespace trimtab::runtime {
namespace {

bool refers_to(const Json& reference, const kube::Ref& parent) {
  return text_at(reference, "kind") == parent.resource.kind && text_at(reference, "name") == parent.key.name &&
         text_at(reference, "apiVersion").starts_with(parent.resource.group + "/");
}

bool is_outgoing(const Json& reference, const Owner& parent) {
  return text_at(reference, "uid") != parent.uid &&
         (true_at(reference, "controller") || refers_to(reference, parent.ref));
}

std::string claimant_of(const Json& child, const ChildPolicy& policy) {
  return policy.owner_annotation ? kube::annotation_of(child, policy.owner_annotation->name)
                                 : kube::label_of(child, owner_uid_label);
}

std::string hash_of(const Json& desired) { return sha256_hex(to_text(desired)).substr(0, 32); }

Json with_blank_values(Json secret) {
  for (const auto& [key, value] : text_map_of(at(secret, "data"))) secret["data"][key] = "";
  return secret;
}

}  // namespace

std::string owner_name(const kube::Ref& parent) {
  return fmt::format("{}.{}/{}", parent.resource.kind, parent.resource.group, parent.key.text());
}

std::optional<kube::Key> owner_key(const Json& child, const kube::Resource& kind) {
  const Strings parts = split(kube::annotation_of(child, owner_annotation), '/');
  if (parts.size() != 3 || parts[0] != kind.kind + "." + kind.group) return std::nullopt;
  return kube::Key{parts[1], parts[2]};
}

Ownership ownership_of(const Json& child, const Owner& parent, const ChildPolicy& policy) {
  if (is_claimed_by(child, parent, policy)) return Ownership::Ours;
  const auto& annotation = policy.owner_annotation;
  const std::string claim = claimant_of(child, policy);
  // Someone has only taken the label off, or has replaced the object in place.
  if (claim.empty() && kube::has_owner(child, parent.uid)) return Ownership::Ours;

  const Json& controller = kube::controller_of(child);
  if (!controller.is_null() && !refers_to(controller, parent.ref)) return Ownership::Foreign;
  if (!annotation && kube::annotation_of(child, owner_annotation) == owner_name(parent.ref))
    return Ownership::Inherited;
  return claim.empty() && (annotation || controller.is_null()) ? Ownership::Unowned : Ownership::Foreign;
}

Json claim_of(const Owner& parent, const ChildPolicy& policy) {
  Json metadata;
  if (policy.owner_annotation) {
    metadata["annotations"][policy.owner_annotation->name] = policy.owner_annotation->value;
  } else {
    metadata["labels"][owner_uid_label] = parent.uid;
    metadata["annotations"][owner_annotation] = owner_name(parent.ref);
  }
  return metadata;
}

bool is_claimed_by(const Json& child, const Owner& parent, const ChildPolicy& policy) {
  return claimant_of(child, policy) == (policy.owner_annotation ? policy.owner_annotation->value : parent.uid);
}

bool refers_to_parent(const Json& child, const kube::Ref& parent) {
  return std::ranges::any_of(at(child, "metadata", "ownerReferences"),
                             [&](const Json& reference) { return refers_to(reference, parent); });
}

bool has_outgoing_owner(const Json& child, const Owner& parent) {
  return std::ranges::any_of(at(child, "metadata", "ownerReferences"),
                             [&](const Json& reference) { return is_outgoing(reference, parent); });
}

Json owner_references_once_adopted(const Json& child, const Json& desired, const Owner& parent) {
  Json references = at(desired, "metadata", "ownerReferences");
  for (const Json& reference : at(child, "metadata", "ownerReferences")) {
    if (!is_outgoing(reference, parent) && !kube::has_owner(desired, text_at(reference, "uid")))
      references.push_back(reference);
  }
  return references;
}

Json other_owner_references(const Json& child, const kube::Ref& parent) {
  Json others;
  for (const Json& reference : at(child, "metadata", "ownerReferences")) {
    if (!refers_to(reference, parent)) others.push_back(reference);
  }
  return others;
}

Json with_ownership(const Owner& parent, Json desired, const ChildPolicy& policy) {
  if (text_at(desired, "apiVersion") == "v1" && text_at(desired, "kind") == "Secret") {
    for (const auto& [key, value] : text_map_of(at(desired, "stringData"))) desired["data"][key] = base64_encode(value);
    desired.erase("stringData");
  }
  const bool linkable = is_linkable(parent.ref.key, kube::key_of(desired));
  Json& metadata = desired["metadata"];
  for (const char* field : {"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"})
    metadata.erase(field);
  if (!policy.owner_annotation) metadata.merge_patch(claim_of(parent, policy));
  if (linkable && policy.link != Link::None) {
    Json owner = {{"apiVersion", parent.ref.resource.api_version()},
                  {"kind", parent.ref.resource.kind},
                  {"name", parent.ref.key.name},
                  {"uid", parent.uid}};
    // Not blockOwnerDeletion: it needs one more permission, and the finalizer already holds the parent.
    if (policy.link == Link::Controller) owner["controller"] = true;
    metadata["ownerReferences"].push_back(std::move(owner));
  }
  std::string hash = policy.confidential ? hash_of(with_blank_values(desired)) : hash_of(desired);
  metadata["annotations"][hash_annotation] = std::move(hash);
  metadata["annotations"].update(policy.annotations);
  return desired;
}

}  // namespace trimtab::runtime
