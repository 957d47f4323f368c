#include "families/platform/cli/starter.hpp"

#include <algorithm>
#include <fstream>

#include "base/yaml.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/api/transform.hpp"
#include "families/platform/controller/instance_reconciler.hpp"
#include "families/platform/source/embedded.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

/// A name such as "on" needs quotes in YAML.
std::string yaml_scalar(const std::string& text) { return std::string(trim(to_yaml(text))); }

}  // namespace

std::string with_blanks_filled(std::string_view text, const TextMap& values) {
  std::string filled;
  while (!text.empty()) {
    const auto blank = std::ranges::find_if(values, [&](const auto& entry) { return text.starts_with(entry.first); });
    filled += blank == values.end() ? text.substr(0, 1) : blank->second;
    text.remove_prefix(blank == values.end() ? 1 : blank->first.size());
  }
  return filled;
}

Result<StarterNames> starter_names(const std::string& name, const std::string& group) {
  Json object = kube::new_object(transforms, {"default", name});
  object["spec"] = {{"group", group}, {"cueRef", {{"type", "configmap"}, {"ref", "module"}}}};
  TRY(const Transform by_default, transform_of(object));
  const std::string& kind_name = by_default.instances.kind;
  object["spec"]["names"] = {{"plural", conventional_plural(kind_name)}, {"singular", lowercase(kind_name)}};
  TRY(const Transform transform, transform_of(object));
  const kube::Resource& kind = transform.instances;

  std::string package = name;
  std::ranges::replace(package, '-', '_');
  return TextMap{{"%NAME%", name},
                 {"%YAML_NAME%", yaml_scalar(name)},
                 {"%PACKAGE%", package},
                 {"%GROUP%", kind.group},
                 {"%KIND%", kind.kind},
                 {"%YAML_KIND%", yaml_scalar(kind.kind)},
                 {"%YAML_PLURAL%", yaml_scalar(kind.plural)},
                 {"%YAML_SINGULAR%", yaml_scalar(transform.singular)},
                 {"%API_VERSION%", kind.api_version()},
                 {"%OWNER%", runtime::owner_name({graphs, {"default", graph_name({kind, {"default", "hello"}})}})}};
}

TextMap starter_files(const StarterNames& names) {
  TextMap files = platform_package();
  for (const auto& [path, text] : embedded_files("kit/starter")) files[path] = with_blanks_filled(text, names);
  return files;
}

Result<> write_starter(const Path& folder, const TextMap& files) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::exists(folder, error) && !(fs::is_directory(folder, error) && fs::is_empty(folder, error)))
    return invalid(folder.string() + " exists and is not an empty folder; nothing was written");
  for (const auto& [name, content] : files) {
    const Path path = folder / name;
    fs::create_directories(path.parent_path(), error);
    // Not `write_file`, whose files only their owner may read.
    if (!(std::ofstream(path) << content).flush()) return system_error("writing " + path.string());
    if (name.ends_with(".sh"))
      fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                      fs::perm_options::add, error);
    if (error) return invalid(fmt::format("{}: {}", path.string(), error.message()));
  }
  return {};
}

}  // namespace trimtab::platform
