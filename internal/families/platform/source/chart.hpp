#pragma once

#include <map>
#include <memory>
#include <string>

#include "families/platform/source/tree.hpp"

namespace trimtab::platform {

/// Of one chart with its dependencies, unpacked.
inline constexpr std::size_t max_chart_files = 5'000;
inline constexpr std::size_t max_chart_size = 16 * mebibyte;
inline constexpr std::size_t max_charts = 16;

inline constexpr const char* chart_file = "Chart.yaml";

/// A Helm chart at one moment.
struct Chart {
  std::string digest;
  std::string origin;  ///< What it was fetched by; empty for one in the module's own source. No part of the digest.
  /// By path from the chart's root, with its dependencies unpacked below charts/. Null in the outline of a revision.
  std::shared_ptr<const TextMap> files;
};

/// By the name that the module calls them.
using Charts = std::map<std::string, Chart>;

/// Whether a module can call a chart so.
bool is_chart_name(std::string_view name);

Result<Chart> chart_of(TextMap files);
/// From what `helm package` writes.
Result<Chart> chart_of_archive(std::string_view bytes);
/// With the dependencies that it names by a `file://` path within the tree.
Result<Chart> chart_in(const Tree& tree, const std::string& folder);
/// The same for a working folder, whose dependencies may be anywhere.
Result<Chart> chart_in_folder(const Path& folder);

/// A YAML file of a chart, as Helm reads it; null if there is none.
Result<Json> yaml_in_chart(const TextMap& files, const std::string& path);

/// An entry of `dependencies` whose chart is not below charts/.
struct MissingChart {
  std::string name;
  std::string repository;
  std::string version;  ///< From Chart.lock, if that has it.
};
Result<std::vector<MissingChart>> missing_dependencies(const TextMap& files);
void add_dependency(TextMap& files, const std::string& name, const Chart& dependency);

}  // namespace trimtab::platform
