#pragma once

#include <map>
#include <set>

#include "families/platform/api/transform.hpp"

// The versions of a generated kind. All share one schema, so none needs converting. Values in, values out.
namespace trimtab::platform {

/// On a Transform: the versions that may be removed, between commas.
inline constexpr const char* accept_version_removal_annotation = "trimtab.dev/accept-version-removal";

namespace reasons {
inline constexpr Reason version_removal_held{"VersionRemovalHeld"};
}  // namespace reasons

/// The entry of a CRD's `spec.versions` in which objects are stored; null if there is no CRD.
const Json& stored_version(const Json& crd);

/// A version leaves in stages, and stays in the CRD until the last is done.
struct VersionPlan {
  std::vector<Version> versions;  ///< For the CRD, with all that are leaving.
  Strings held;                   ///< They stay served, for want of consent.
  Strings awaiting_storage;       ///< They stay served until the CRD has its new stored version.
  Strings closing;                ///< They cease to be served, once no graph refers to them.
  Strings closed;                 ///< They can go, once no instance has a trace of them.
};

/// `accepted` is the value of `accept_version_removal_annotation`.
VersionPlan plan_versions(const std::vector<Version>& wanted, const Json& crd, const std::string& accepted);

/// Gathers who has last written instances in some versions, by their `managedFields`.
struct VersionUsers {
  Strings versions;
  std::map<std::string, std::set<std::string>> instances;  ///< By manager.

  void examine(const Json& instance);
  /// A `VersionRemovalHeld` that names them.
  Error hold(const kube::Key& transform, const std::string& accepted) const;
};

/// An instance's `managedFields`, with the entries of the `removed` versions in `stored`. The API server refuses every
/// apply to an object that has an entry of a version which is gone.
Json managed_fields_without(const Json& instance, const Strings& removed, const kube::Resource& stored);

/// The merge patch that makes a graph refer to its instance in the stored version; null if it does. The garbage
/// collector cannot follow an owner reference to a version that is gone.
Json references_in(const kube::Resource& stored, const Json& graph);

}  // namespace trimtab::platform
