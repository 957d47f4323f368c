#pragma once

#include <string>

#include "families/platform/source/chart.hpp"

namespace trimtab::platform {

/// Of a module's own files. With those of its dependencies it may have twice as much.
inline constexpr std::size_t max_module_files = 2'000;
inline constexpr std::size_t max_module_size = 8 * mebibyte;

inline constexpr const char* module_file = "cue.mod/module.cue";

/// A module at one moment: regular files, and nothing else.
struct Snapshot {
  TextMap files;       ///< By clean path from the module's root.
  std::string folder;  ///< Of the package, within the module; empty for its root.
  std::string origin;  ///< The commit or manifest that it was read from. No part of the digest.
  Strings warnings;    ///< What of the source was left out. No part of the digest.
  Charts charts;

  /// "sha256:<hex>" of the folder, the files and the charts.
  std::string digest() const;
};

/// An error in a module may be for want of what was left out of its source, so it gets those warnings.
template <class T>
Result<T> explaining(const Strings& warnings, Result<T> result) {
  if (!result && !warnings.empty()) result.error().message += fmt::format(" ({})", join(warnings, "; "));
  return result;
}

/// Whether a CUE file may read other files with `@embed`.
inline bool embeds_files(const std::string& text) { return text.contains("@extern(embed)"); }

/// The module around the package in `folder`. Its root is the nearest folder with `cue.mod`, else `folder` itself.
/// Files other than CUE are taken only if the module embeds files, so that an edited README is no new revision.
/// A module that imports trimtab's own package, and has no copy of it, is given one.
/// A chart in charts/NAME, beside the package or in the root, is taken if the module has that name in quotes.
Result<Snapshot> snapshot_of(const Tree& tree, const std::string& folder);
Result<Snapshot> snapshot_of(const TextMap& files, const std::string& folder = "");

}  // namespace trimtab::platform
