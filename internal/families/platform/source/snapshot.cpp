#include "families/platform/source/snapshot.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/hash.hpp"
#include "families/platform/source/embedded.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_source_warnings = 10;

std::string module_root(const Tree& tree, const std::string& folder) {
  for (Path candidate = folder;; candidate = candidate.parent_path()) {
    if (tree.sizes.contains(real_path(tree, candidate / module_file).value_or(""))) return candidate;
    if (candidate.empty()) return folder;
  }
}

Result<TextMap> read_within_limits(const Tree& tree, TextMap listed, bool only_cue) {
  std::erase_if(listed, [&](const auto& file) { return only_cue && !file.first.ends_with(".cue"); });
  std::size_t total = 0;
  for (const std::string& real : listed | std::views::values)
    total += std::min(tree.sizes.at(real), max_module_size + 1);
  if (listed.size() > max_module_files || total > max_module_size) {
    return terminal_error("ModuleTooLarge", fmt::format("the module has more than {} files or {} MiB", max_module_files,
                                                        max_module_size / mebibyte));
  }
  TRY(const TextMap contents, tree.read(std::ranges::to<Strings>(listed | std::views::values)));
  TextMap files;
  for (const auto& [path, real] : listed) {
    TRY(const std::string clean, clean_path(path));
    files[clean] = contents.at(real);
  }
  return files;
}

Error no_package_in(const Tree& tree, const std::string& folder, const Strings& warnings) {
  std::set<std::string> others;
  for (const Path path : tree.sizes | std::views::keys) {
    if (path.extension() == ".cue" && !path.string().contains("cue.mod/") && others.size() < max_source_warnings)
      others.insert(path.has_parent_path() ? path.parent_path() : ".");
  }
  Strings clauses{"there is no .cue file in " + (folder.empty() ? "the top folder" : folder)};
  if (!others.empty()) clauses.push_back("there are some in " + join({others.begin(), others.end()}, ", "));
  clauses.append_range(warnings);
  return terminal_error("ModuleNotFound", truncate(join(clauses, "; "), 2000));
}

/// Other charts in the repository are none of this module's, and must not make a new revision of it.
Result<> add_named_charts(Snapshot& snapshot, const Tree& tree, const std::string& root, const TextMap& listed) {
  for (const Path path : listed | std::views::keys) {
    const std::string name = path.parent_path().filename();
    const Path holder = path.parent_path().parent_path();
    if (path.filename() != chart_file || !is_chart_name(name)) continue;
    if (holder != Path(snapshot.folder) / "charts" && (holder != "charts" || snapshot.charts.contains(name))) continue;
    const auto names_it = [&](const auto& file) {
      return file.first.ends_with(".cue") && !file.first.starts_with("cue.mod/") && file.second.contains("chart:") &&
             file.second.contains(to_text(name));
    };
    if (std::ranges::none_of(snapshot.files, names_it)) continue;
    if (snapshot.charts.size() >= max_charts)
      return terminal_error("ModuleTooLarge", fmt::format("the module has more than {} charts", max_charts));
    TRY(snapshot.charts[name], chart_in(tree, root / path.parent_path()).during("chart " + name));
  }
  return {};
}

}  // namespace

std::string Snapshot::digest() const {
  std::string listing = folder + '\0';
  for (const auto& [path, content] : files) listing += path + '\0' + sha256_hex(content);
  for (const auto& [name, chart] : charts) listing += fmt::format("/chart {}{}{}", name, '\0', chart.digest);
  return "sha256:" + sha256_hex(listing);
}

Result<Snapshot> snapshot_of(const Tree& tree, const std::string& folder) {
  const auto package = real_path(tree, folder);
  if (!package) return terminal_error("ModuleNotFound", folder + " is a link that leads out of the source");
  const std::string root = module_root(tree, *package);
  TRY(Listing listing, list_below(tree, root));

  Snapshot snapshot{.warnings = std::move(listing.left_out)};
  TRY(snapshot.folder, clean_path(Path(*package).lexically_relative(root).string()));
  if (const std::size_t count = snapshot.warnings.size(); count > max_source_warnings) {
    snapshot.warnings.resize(max_source_warnings);
    snapshot.warnings.push_back(fmt::format("so are {} more", count - max_source_warnings));
  }
  TRY(snapshot.files, read_within_limits(tree, listing.files, true));
  if (std::ranges::any_of(snapshot.files | std::views::values, embeds_files)) {
    TRY(snapshot.files, read_within_limits(tree, listing.files, false));
  }
  const auto in_package = [&](const Path& path) {
    return path.parent_path() == snapshot.folder && path.extension() == ".cue";
  };
  if (std::ranges::none_of(snapshot.files | std::views::keys, in_package))
    return no_package_in(tree, folder, snapshot.warnings);
  TRY_VOID(add_named_charts(snapshot, tree, root, listing.files));
  supply_platform_package(snapshot.files);
  return snapshot;
}

Result<Snapshot> snapshot_of(const TextMap& files, const std::string& folder) {
  return snapshot_of(tree_of(files), folder);
}

}  // namespace trimtab::platform
