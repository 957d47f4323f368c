#pragma once

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/result.hpp"
#include "kube/client.hpp"
#include "kube/names.hpp"
#include "kube/object.hpp"

// The names of the family's API.
namespace trimtab::platform {

inline const kube::Resource transforms{"platform.pequod.io", "v1alpha1", "Transform", "transforms"};
inline const kube::Resource graphs{"platform.pequod.io", "v1alpha1", "ResourceGraph", "resourcegraphs"};

inline constexpr const char* transform_finalizer = "pequod.io/transform-finalizer";
inline constexpr const char* instance_finalizer = "pequod.io/instance-finalizer";
inline constexpr const char* graph_finalizer = "pequod.io/resourcegraph-finalizer";

/// On a generated graph: the name of its Transform.
inline constexpr const char* transform_label = "pequod.io/transform";
inline constexpr const char* paused_label = "pequod.io/paused";
inline constexpr const char* aggregation_label = "pequod.io/aggregate-to-manager";
inline constexpr const char* protection_annotation = "pequod.io/prune-protection";

/// The reason of a graph that has recorded its inventory and has not yet acted on it.
inline constexpr Reason starting_reason{"Starting"};
/// The reason of an instance whose graph is being deleted, once it has all that the next graph needs.
inline constexpr Reason graph_deleted_reason{"GraphDeleted"};
inline constexpr Reason paused_reason{"Paused"};
inline constexpr Reason transform_gone_reason{"TransformGone"};
/// The reason of an instance whose objects are ready, and whose revision lacks a field that it sets.
inline constexpr Reason field_not_in_effect_reason{"FieldNotInEffect"};

/// The command that sets `name=value` on an object, or removes `name-`.
inline std::string annotate_command(const kube::Ref& ref, std::string_view change) {
  return fmt::format("kubectl annotate --field-manager={}{}{} {}/{} --overwrite {}", kube::users_field_manager,
                     ref.key.ns.empty() ? "" : " -n ", ref.key.ns, ref.resource.full_name(), ref.key.name, change);
}

/// Whether a reference with an `apiVersion` and a `kind` is to that resource, in any version.
inline bool is_of_kind(const Json& reference, const kube::Resource& resource) {
  return kube::group_of(reference) == resource.group && text_at(reference, "kind") == resource.kind;
}

/// The name of an instance's graph. Two kinds may have instances of one name.
inline std::string graph_name(const kube::Ref& instance) {
  const std::string tail = "-" + sha256_hex(instance.resource.full_name() + "/" + instance.key.name).substr(0, 8);
  return kube::shortened(instance.key.name + "-" + lowercase(instance.resource.kind), 200) + tail;
}

inline bool is_paused(const Json& object) { return at(object, "metadata", "labels").contains(paused_label); }

}  // namespace trimtab::platform
