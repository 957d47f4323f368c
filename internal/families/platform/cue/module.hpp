#pragma once

#include <string>

#include "families/platform/source/snapshot.hpp"

namespace trimtab::platform {

/// The module is at fault. Where the instance is, the reason is `invalid_input`.
inline constexpr Reason cue_error{"CueError"};

/// Names the Transform in an error that is its module's, for the user of an instance. Others stay as they are.
Error attributed(const Error& error, std::string_view transform);

/// A snapshot, and what has been learnt from it.
struct Module {
  Snapshot snapshot;
  std::string definition;   ///< "#Input" or "#Spec".
  Json schema;              ///< Of an instance's spec, with the notes of `api/schema_notes.hpp`.
  Json status_schema;       ///< From `#Status`; null without one.
  bool observes = false;    ///< It declares `#Render.observed`.
  Strings instance_fields;  ///< Those of "labels", "annotations" and "uid" that it declares in `#Render.instance`.
  Strings warnings;
  Json reads = true;  ///< Of `observed`, as `reads_of` gives them.
};

/// All but the files, as entries of a ConfigMap's data.
TextMap outline_data(const Module& module);
Result<Module> read_outline(const Json& data);
/// Whether it was derived by earlier rules, so that loading its files again could give another schema.
bool is_outdated(const Json& data);

}  // namespace trimtab::platform
