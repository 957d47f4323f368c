#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/field.hpp"
#include "families/platform/source/source.hpp"
#include "kube/resource.hpp"
#include "kube/selection.hpp"

namespace trimtab::platform {

struct ManagedResource {
  std::string group;   ///< May be "*".
  std::string plural;  ///< May be "*".
  bool read_only = false;
  Strings bind_roles;  ///< For bindings: the roles that they may refer to. None means any.

  bool covers(const kube::Resource& resource) const {
    return (group == "*" || group == resource.group) && (plural == "*" || plural == resource.plural);
  }
};

/// `spec.admission`.
enum class Admission : std::uint8_t { Off, Warn, Enforce };

/// `spec.adoptFrom`.
enum class AdoptFrom : std::uint8_t { Nothing, Pequod, Helm };

/// What a node does with its object.
enum class Use : std::uint8_t { Read, Write };

/// An entry of `spec.rollout.waves`.
struct Wave {
  std::string name = "(others)";
  kube::LabelSelector instances;
  kube::LabelSelector namespaces;
  Duration soak{};
  bool manual = false;
};

/// `spec.rollout`.
struct RolloutPolicy {
  std::size_t max_in_flight = 1;
  bool percent = false;
  Duration progress_deadline{};
  std::vector<Wave> waves{1};  ///< The last one matches every instance.

  bool selects_namespaces() const;
  /// The index of the first wave that matches.
  std::size_t wave_of(const kube::FlatLabels& instance, const kube::FlatLabels& ns) const;
};

/// One version of the generated kind.
struct Version {
  std::string name;
  std::string deprecation_warning;
  bool served = true;

  bool operator==(const Version&) const = default;
};

struct Transform {
  kube::Key key;
  Source source;
  Duration interval{};
  kube::Resource instances;  ///< The generated kind. With `scope: Cluster` it is not `namespaced`.
  std::string singular;
  std::vector<Version> versions;  ///< The stored one first.
  Strings short_names;
  Strings categories;
  std::vector<ManagedResource> managed;  ///< None means no limit.
  bool cross_namespace = false;          ///< Always so for a cluster-scoped kind.
  bool namespace_scope = false;
  Json printer_columns;  ///< As a CRD takes them.
  std::optional<RolloutPolicy> rollout;
  std::string service_account;  ///< Empty if trimtab writes the children as itself.
  Admission admission = Admission::Off;
  AdoptFrom adopt_from = AdoptFrom::Nothing;

  Strings api_versions() const;
  /// By `managedResources` alone.
  bool may_write(const kube::Resource& resource) const;
  /// The namespace of an instance's graph and service account: its own, or the Transform's if it has none.
  const std::string& home_of(const kube::Key& instance) const { return instance.ns.empty() ? key.ns : instance.ns; }
};

/// The plural that Kubernetes' convention gives a kind: "Gateway" has "gateways".
std::string conventional_plural(const std::string& kind);
/// A warning if the plural that follows from the Transform's name is not English. It can never change.
std::optional<std::string> doubt_about_plural(const Json& object);

Transform decode_transform(const Field& object);
Result<Transform> transform_of(const Json& object);
/// A mistake in one field must not stop what the others govern. One in the limits only narrows them.
Transform transform_as_far_as_valid(const Json& object);

/// Fails, saying which rule forbids it, unless an instance in namespace `home` may use that child so.
Result<> permit_child(const Transform& transform, const std::string& home, const kube::Ref& child,
                      Use use = Use::Write);

/// Fails for a RoleBinding or ClusterRoleBinding to a role that `bindRoles` leaves out. Any other object passes.
Result<> permit_binding(const Transform& transform, const kube::Ref& child, const Json& object);

}  // namespace trimtab::platform
