#pragma once

#include "families/platform/source/remote.hpp"
#include "families/platform/source/snapshot.hpp"

namespace trimtab::platform {

/// Adds to a snapshot the modules that `deps` in its `module.cue` lists, at exactly those versions, so that it can be
/// rendered offline. They go below cue.mod/deps, laid out as `cue` has them in its cache. Only the packages that the
/// module reaches through its imports are kept. The charts of its own source get their dependencies too.
///
/// The secret's `username` and `password` are meant for the source, so they go to no registry but `source_origin`.
Result<> add_dependencies(Snapshot& snapshot, const Remote& remote, const std::string& source_origin = "");

}  // namespace trimtab::platform
