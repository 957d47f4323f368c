#pragma once

#include <optional>
#include <string>

#include "families/platform/controller/shared.hpp"

// From a Transform's source to a stored revision.
namespace trimtab::platform {

struct Resolved {
  std::string digest;
  std::string origin;
  std::string source_hash;  ///< Of the `cueRef` that it came from.
  Json schema;
  Json status_schema;
  Strings warnings;
  bool outdated = false;  ///< See `is_outdated`.
  std::string tag;
  Charts charts;  ///< Of a stored one, without their files.
};

/// The revision that the Transform's status names, if it is still stored.
Result<std::optional<Resolved>> revision_in_use(runtime::Context& context, const Settings& settings);

/// A revision that instances still use, with only its schemas; nothing if it is not stored.
Result<std::optional<Resolved>> stored_revision(runtime::Context& context, const Settings& settings,
                                                const std::string& digest);

/// What the source holds now, stored as a revision; nothing while a fetch or `cue` is at work.
/// Sets `CueFetched`, `SchemaExtracted` and the phases before the CRD.
Result<std::optional<Resolved>> resolve(runtime::Context& context, Shared& shared, const Transform& transform,
                                        const std::optional<Resolved>& in_use);

std::string hash_of(const Source& source);

}  // namespace trimtab::platform
