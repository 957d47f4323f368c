#pragma once

#include "families/platform/controller/resolution.hpp"

// The CRD of the Transform that is being reconciled.
namespace trimtab::platform {

struct LiveCrd {
  enum class Maker : std::uint8_t {
    Nobody,  ///< There is none, or it is someone else's.
    ThisTransform,
    Predecessor,  ///< A Transform of this name: it was left in place, or is from a backup.
    Unmarked,     ///< This Transform, but someone has replaced it in place and so taken the marks off.
    Pequod,
  };
  Maker maker = Maker::Nobody;
  Json object;

  bool exists() const { return maker != Maker::Nobody; }
  bool is_served() const;
  /// Of an instance's `spec` or `status`.
  const Json& schema_of(std::string_view part) const;
  /// With `instances` in the version that is stored now, in which they can be read whatever the spec asks.
  Transform as_served(Transform transform) const;
};

/// A CRD of Pequod's counts only under `adoptFrom: Pequod`.
Result<LiveCrd> read_crd(runtime::Context& context, const Transform& transform);

/// Marks a predecessor's CRD, or an unmarked one, as this Transform's, and leaves its spec as it is.
Result<> claim_crd(runtime::Context& context, const LiveCrd& crd);

/// Makes the CRD have these schemas, and gives it.
Result<Json> apply_crd(runtime::Context& context, const Settings& settings, const Transform& transform,
                       const LiveCrd& live, const Resolved& schemas);

/// Each way in which a revision with that schema could break what the live CRD has stored.
Strings breaking_changes_to(const LiveCrd& crd, const Json& schema);

}  // namespace trimtab::platform
