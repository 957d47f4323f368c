#include "families/platform/source/chart.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/hash.hpp"
#include "base/yaml.hpp"
#include "families/platform/source/archive.hpp"
#include "families/platform/source/remote.hpp"

namespace trimtab::platform {
namespace {

constexpr int max_chart_depth = 8;
constexpr const char* ignore_file = ".helmignore";

Error oversized_chart() {
  return terminal_error("ChartTooLarge",
                        fmt::format("with its dependencies the chart has more than {} files, {} MiB or {} levels",
                                    max_chart_files, max_chart_size / mebibyte, max_chart_depth));
}

Result<> check_chart_size(const TextMap& files) {
  std::size_t size = 0;
  for (const std::string& content : files | std::views::values) size += content.size();
  if (files.size() > max_chart_files || size > max_chart_size) return oversized_chart();
  return {};
}

Result<TextMap> unpack_chart(std::string_view bytes) {
  TRY(Archive archive, read_archive(bytes));
  TextMap files;
  for (auto& [path, content] : archive.files) files[path.substr(path.find('/') + 1)] = std::move(content);
  files.erase(ignore_file);  // packaging has applied it, and it is not meant for unpacked dependencies
  return files;
}

bool is_packed_dependency(const Path& path) {
  return path.parent_path().filename() == "charts" && path.extension() == ".tgz";
}

/// Their templates must be read, and they compress better together.
Result<> unpack_dependencies(TextMap& files) {
  for (int depth = 0; depth < max_chart_depth; ++depth) {
    const auto packed = std::ranges::to<Strings>(files | std::views::keys | std::views::filter(is_packed_dependency));
    if (packed.empty()) return {};
    for (const std::string& path : packed) {
      TRY(TextMap inner, unpack_chart(files.extract(path).mapped()).during(path));
      const Path folder = Path(path).replace_extension();
      for (auto& [name, content] : inner) files[folder / name] = std::move(content);
      TRY_VOID(check_chart_size(files));
    }
  }
  return oversized_chart();
}

/// Helm would fetch what a schema refers to, from the network or from a file. True if there was any such reference.
bool drop_outside_references(Json& schema) {
  bool dropped = false;
  const std::string dialect = text_at(schema, "$schema");
  if (!dialect.empty() && !dialect.starts_with("http://json-schema.org/") &&
      !dialect.starts_with("https://json-schema.org/"))
    dropped = schema.erase("$schema") > 0;
  for (const char* key : {"$ref", "$dynamicRef", "$recursiveRef"}) {
    if (at(schema, key).is_string() && !text_at(schema, key).starts_with('#')) dropped = schema.erase(key) > 0;
  }
  if (!schema.is_structured()) return false;
  for (Json& member : schema) dropped |= drop_outside_references(member);
  return dropped;
}

/// A rule of .helmignore is for a file or a folder above it: for its name, or with a slash for its whole path.
bool is_ignored(const Path& file, const Strings& rules) {
  for (Path path = file; !path.empty(); path = path.parent_path()) {
    for (std::string rule : rules) {
      if (rule.ends_with('/') && path == file) continue;
      if (rule.ends_with('/')) rule.pop_back();
      const Path subject = rule.contains('/') ? path : path.filename();
      if (fnmatch(rule.substr(rule.starts_with('/') ? 1 : 0).c_str(), subject.c_str(), FNM_PATHNAME) == 0) return true;
    }
  }
  return false;
}

/// What is ignored may be large or private. Rules with an exception are left to helm.
Result<> drop_ignored(const Tree& tree, TextMap& listed) {
  if (!listed.contains(ignore_file)) return {};
  TRY(const TextMap read, tree.read({listed.at(ignore_file)}));
  Strings rules;
  for (const std::string& line : split(read.begin()->second, '\n')) {
    if (trim(line).starts_with('!')) return {};
    if (!trim(line).empty() && !trim(line).starts_with('#')) rules.emplace_back(trim(line));
  }
  std::erase_if(listed, [&](const auto& file) { return file.first == ignore_file || is_ignored(file.first, rules); });
  return {};
}

/// A chart's README and CHANGELOG are often larger than the rest of it.
void drop_documents(TextMap& files) {
  const auto reads_one = [](const auto& file) {
    return !file.first.ends_with(".md") && file.second.contains(".Files") && file.second.contains(".md\"");
  };
  if (std::ranges::any_of(files, reads_one)) return;
  std::erase_if(files, [&](const auto& file) {
    return file.first.ends_with(".md") && files.contains(Path(file.first).replace_filename(chart_file));
  });
}

Result<TextMap> files_below(const Tree& tree, const std::string& folder) {
  const auto real = real_path(tree, folder);
  if (!real) return invalid(to_text(truncate(folder, 200)) + " is outside the source");
  TRY(Listing listing, list_below(tree, *real));
  TRY_VOID(drop_ignored(tree, listing.files));
  if (!listing.left_out.empty()) return invalid(listing.left_out.front());
  std::size_t size = 0;
  for (const std::string& path : listing.files | std::views::values)
    size += std::min(tree.sizes.at(path), max_chart_size + 1);
  if (listing.files.size() > max_chart_files || size > max_chart_size) return oversized_chart();
  TRY(const TextMap contents, tree.read(std::ranges::to<Strings>(listing.files | std::views::values)));
  TextMap files;
  for (const auto& [path, source] : listing.files) {
    TRY(const std::string clean, clean_path(path));
    files[clean] = contents.at(source);
  }
  return files;
}

using FolderReader = std::function<Result<TextMap>(const Path& folder)>;

Result<Chart> chart_at_depth(const FolderReader& read, const Path& folder, int depth) {
  if (depth > max_chart_depth) return oversized_chart();
  TRY(TextMap files, read(folder));
  TRY_VOID(unpack_dependencies(files));

  constexpr std::string_view local = "file://";
  TRY(const auto missing, missing_dependencies(files));
  for (const MissingChart& each : missing) {
    if (!each.repository.starts_with(local)) continue;
    TRY(const Chart dependency, chart_at_depth(read, folder / each.repository.substr(local.size()), depth + 1)
                                    .during("dependency " + each.name));
    add_dependency(files, each.name, dependency);
    TRY_VOID(check_chart_size(files));
  }
  return chart_of(std::move(files));
}

}  // namespace

bool is_chart_name(std::string_view name) {
  return name.size() <= 100 && is_made_of(name, "-_.") && !name.starts_with('.');
}

Result<Chart> chart_of(TextMap files) {
  if (!files.contains(chart_file)) return terminal_error("ChartNotFound", "there is no Chart.yaml");
  TRY_VOID(unpack_dependencies(files));
  drop_documents(files);
  TRY_VOID(check_chart_size(files));
  std::string listing;
  for (auto& [path, content] : files) {
    if (content.starts_with("\xEF\xBB\xBF")) content.erase(0, 3);  // as Helm does
    if (Path(path).filename() == "values.schema.json" && !trim(content).empty()) {
      TRY(Json schema, parse_json(content).during(path));
      if (drop_outside_references(schema)) content = to_text(schema);
    }
    listing += path + '\0' + sha256_hex(content);
  }
  return Chart{.digest = sha256_hex(listing), .files = std::make_shared<const TextMap>(std::move(files))};
}

Result<Chart> chart_of_archive(std::string_view bytes) {
  TRY(TextMap files, unpack_chart(bytes));
  return chart_of(std::move(files));
}

Result<Chart> chart_in(const Tree& tree, const std::string& folder) {
  return chart_at_depth([&](const Path& each) { return files_below(tree, each); }, folder, 0);
}

Result<Chart> chart_in_folder(const Path& folder) {
  const auto read = [](const Path& each) -> Result<TextMap> {
    std::error_code reported_by_the_listing;
    TRY(const Tree tree, tree_of_folder(std::filesystem::weakly_canonical(each, reported_by_the_listing)));
    return files_below(tree, "");
  };
  return chart_at_depth(read, folder, 0);
}

Result<Json> yaml_in_chart(const TextMap& files, const std::string& path) {
  if (!files.contains(path)) return Json();
  return parse_yaml(files.at(path), path == "values.yaml" ? Scalars::Typed : Scalars::Spelled, RepeatedKeys::LastWins)
      .during(path);
}

Result<std::vector<MissingChart>> missing_dependencies(const TextMap& files) {
  std::set<std::string> present;
  for (const Path path : files | std::views::keys) {
    if (path.filename() != chart_file || path.parent_path().parent_path() != "charts") continue;
    TRY(const Json declared, yaml_in_chart(files, path));
    present.insert(text_at(declared, "name"));
  }
  const bool is_version_1 = files.contains("requirements.yaml");
  TRY(const Json declared, yaml_in_chart(files, is_version_1 ? "requirements.yaml" : chart_file));
  TRY(const Json lock, yaml_in_chart(files, is_version_1 ? "requirements.lock" : "Chart.lock"));
  std::vector<MissingChart> missing;
  for (const Json& entry : at(declared, "dependencies")) {
    MissingChart chart{text_at(entry, "name"), text_at(entry, "repository"), text_at(entry, "version")};
    if (!is_chart_name(chart.name)) return invalid(to_text(truncate(chart.name, 100)) + " is no name for a dependency");
    for (const Json& locked : at(lock, "dependencies")) {
      if (text_at(locked, "name") == chart.name) chart.version = text_at(locked, "version");
    }
    if (present.insert(chart.name).second) missing.push_back(std::move(chart));
  }
  return missing;
}

void add_dependency(TextMap& files, const std::string& name, const Chart& dependency) {
  for (const auto& [path, content] : *dependency.files) files[fmt::format("charts/{}/{}", name, path)] = content;
}

}  // namespace trimtab::platform
