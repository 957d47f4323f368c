#include "families/platform/source/source.hpp"

#include <ranges>
#include <set>

#include "base/hash.hpp"
#include "families/platform/source/embedded.hpp"
#include "families/platform/source/git.hpp"
#include "families/platform/source/oci.hpp"

namespace trimtab::platform {

Result<Snapshot> snapshot_of_text(const Source& source) {
  if (source.type == "inline") return snapshot_of(TextMap{{"module.cue", source.ref}});

  const TextMap embedded = embedded_files("modules");
  std::set<std::string> names;
  for (const std::string& path : embedded | std::views::keys) names.insert(Path(path).parent_path());
  if (names.contains(source.ref)) return snapshot_of(embedded, source.ref);
  return terminal_error("ModuleNotFound",
                        fmt::format("there is no embedded module \"{}\"; choose from {}", truncate(source.ref, 100),
                                    join({names.begin(), names.end()}, ", ")));
}

Result<Snapshot> snapshot_of_config_map(const Json& config_map) {
  TextMap data = text_map_of(at(config_map, "data"));
  // kubectl puts a file here if it is not plain UTF-8.
  for (const auto& [key, encoded] : text_map_of(at(config_map, "binaryData"))) {
    TRY(data[key], base64_decode(encoded));
  }
  const auto is_cue = [](const auto& entry) { return entry.first.ends_with(".cue"); };
  const bool has_cue = std::ranges::any_of(data, is_cue);
  TextMap files;
  for (const auto& [key, text] : data) {
    if (key.starts_with(fmt::format("charts{}", slash_in_key)) && !key.ends_with(".cue")) {
      files[join(std::ranges::to<Strings>(key | std::views::split(slash_in_key)), "/")] = text;
    } else if (key == "module.cue" || !data.contains("module.cue")) {
      files[has_cue ? key : key + ".cue"] = text;
    }
  }
  return snapshot_of(files);
}

Result<Snapshot> snapshot_of_folder(const Path& given) {
  namespace fs = std::filesystem;
  std::error_code error;
  const Path folder = fs::canonical(given, error);
  if (error || !fs::is_directory(folder, error)) return invalid("there is no such folder");
  Path root = folder;
  while (root.has_relative_path() && !fs::exists(root / module_file, error)) root = root.parent_path();
  if (!root.has_relative_path()) root = folder;
  TRY(const Tree tree, tree_of_folder(root));
  return snapshot_of(tree, root == folder ? "" : folder.lexically_relative(root).string());
}

Result<Snapshot> fetch_remote(const Source& source, const Remote& remote) {
  if (source.type == "oci") {
    TRY(const OciRef ref, parse_oci_ref(source.ref));
    return fetch_oci(ref, source.path, remote);
  }
  TRY(GitRef ref, parse_git_ref(source.ref));
  if (!source.path.empty()) ref.path = source.path;
  return fetch_git(ref, remote);
}

std::string tag_of(const Source& source) {
  if (!source.is_remote() || is_pinned(source)) return "";
  return source.type == "oci" ? parse_oci_ref(source.ref).value_or(OciRef()).reference
                              : parse_git_ref(source.ref).value_or(GitRef()).revision;
}

bool is_pinned(const Source& source) {
  if (source.type == "oci") return parse_oci_ref(source.ref).value_or(OciRef()).is_pinned();
  return source.type == "git" && parse_git_ref(source.ref).value_or(GitRef()).is_pinned();
}

}  // namespace trimtab::platform
