#include "families/platform/source/dependencies.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "families/platform/source/artifact.hpp"
#include "families/platform/source/chart_fetch.hpp"
#include "families/platform/source/module_registries.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_dependencies = 100;
/// Of all dependencies together, before the packages that nothing imports are dropped.
constexpr std::size_t max_dependency_size = 64 * mebibyte;
constexpr std::size_t max_snapshot_files = 2 * max_module_files;
constexpr std::size_t max_snapshot_size = 2 * max_module_size;

/// In its cache `cue` writes a capital as "!" and the small letter, for file systems that do not tell them apart.
std::string cache_spelling(std::string_view text) {
  std::string spelt;
  for (const char each : text)
    spelt += std::isupper(static_cast<unsigned char>(each)) != 0 ? "!" + lowercase({&each, 1}) : std::string(1, each);
  return spelt;
}

struct Dependency {
  std::string module;  ///< Its path, without the major version.
  std::string version;
  TextMap files;

  std::string text() const { return module + "@" + version; }

  // Its places within a cache. `cue` looks at the second only to explain an import that it cannot find.
  Path folder() const { return "mod/extract/" + cache_spelling(text()); }
  Path declaration() const { return cache_spelling(fmt::format("mod/download/{}/@v/{}.mod", module, version)); }
};

std::vector<Dependency> decode_dependencies(const Field& module) {
  std::vector<Dependency> dependencies;
  for (const auto& [path, entry] : module["deps"].members()) {
    const Dependency& dependency =
        dependencies.emplace_back(path.substr(0, path.find('@')), entry["v"].required().text());
    if (!is_repository_name(dependency.module)) entry.refuse("is not the path of a module");
    if (!dependency.version.starts_with('v') || !is_made_of(dependency.version, "-."))
      entry["v"].refuse("must be a version such as v1.2.3; run cue mod tidy");
  }
  if (dependencies.size() > max_dependencies)
    module["deps"].refuse(fmt::format("has more than {} entries", max_dependencies));
  return dependencies;
}

/// Nothing if the cache lacks it.
Result<std::optional<TextMap>> read_cached(const Dependency& dependency, const Path& cache) {
  const Path folder = cache / dependency.folder();
  std::error_code absent;
  if (cache.empty() || !std::filesystem::exists(folder / module_file, absent)) return std::nullopt;
  TRY(const Tree tree, tree_of_folder(std::filesystem::canonical(folder, absent)));
  TRY(TextMap files, tree.read(std::ranges::to<Strings>(tree.sizes | std::views::keys)));
  return files;
}

Result<TextMap> read_dependency(const Dependency& dependency, const ModuleRegistries& registries, Remote remote,
                                const std::string& source_origin) {
  TRY(auto cached, read_cached(dependency, remote.dependencies.cache));
  if (cached) return *std::move(cached);
  const auto ref = registries.locate(dependency.module, dependency.version);
  if (!ref) {
    return terminal_error("RegistryNotAllowed",
                          fmt::format("{} names no registry for it; add one there, or vendor the module",
                                      remote.dependencies.setting_name));
  }
  if (ref->registry.origin() != source_origin) remote.secret.erase("password");
  Registry registry({ref->registry, ref->repository}, remote);
  TRY(const std::string manifest, registry.manifest(ref->reference));
  TRY(Artifact artifact, pull_artifact(registry, manifest));
  if (!artifact.content.files.contains(module_file))
    return terminal_error("ModuleNotFound", "the artifact is not a CUE module: it has no cue.mod/module.cue");
  return std::move(artifact.content.files);
}

/// Copies into a snapshot the packages that it reaches. Any quoted text that spells a package's path counts as an
/// import of it: that may keep too much, and never too little.
class ImportClosure {
 public:
  ImportClosure(TextMap& files, const std::vector<Dependency>& dependencies) : files_(files) {
    for (const Dependency& dependency : dependencies) {
      files_["cue.mod/deps" / dependency.declaration()] = dependency.files.at(module_file);
      const bool embeds = std::ranges::any_of(dependency.files | std::views::values, embeds_files);
      for (const auto& [name, content] : dependency.files) {
        const Path place = "cue.mod/deps" / dependency.folder() / name;
        if (name.starts_with("cue.mod/") ? name.ends_with(".cue") : embeds && !name.ends_with(".cue")) {
          files_[place] = content;
        } else if (name.ends_with(".cue")) {
          unreached_[(Path(dependency.module) / name).parent_path()].emplace_back(place, &content);
        }
      }
    }
  }

  void complete() {
    for (const auto& [path, content] : files_) {
      if (path.ends_with(".cue") && !path.ends_with(module_file)) unread_.push_back(&content);
    }
    while (!unread_.empty()) {
      const Strings pieces = split(*unread_.back(), '"');
      unread_.pop_back();
      for (const std::string& piece : pieces) {
        const std::string path = piece.substr(0, piece.find_first_of("@:"));
        if (unreached_.contains(path)) reach(path);
      }
    }
  }

 private:
  /// The files of the folders above a package may be part of it.
  void reach(Path package) {
    for (; !package.empty(); package = package.parent_path()) {
      const auto reached = unreached_.extract(package);
      if (reached.empty()) continue;
      for (const auto& [place, content] : reached.mapped()) {
        files_[place] = *content;
        unread_.push_back(content);
      }
    }
  }

  TextMap& files_;
  /// By import path: where each file goes, and its content.
  std::map<std::string, std::vector<std::pair<std::string, const std::string*>>> unreached_;
  std::vector<const std::string*> unread_;
};

std::size_t size_of_files(const TextMap& files) {
  std::size_t size = 0;
  for (const auto& [path, content] : files) size += path.size() + content.size();
  return size;
}

}  // namespace

Result<> add_dependencies(Snapshot& snapshot, const Remote& remote, const std::string& source_origin) {
  for (auto& [name, chart] : snapshot.charts) TRY_VOID(complete_chart(chart, remote).during("chart " + name));
  const auto declared = snapshot.files.find(module_file);
  if (declared == snapshot.files.end() || !declared->second.contains("deps")) return {};
  const DependencySettings& options = remote.dependencies;
  TRY(const Json module, options.export_data(declared->second).during(module_file));
  TRY(auto dependencies, decode(module, "CueError", decode_dependencies).during(module_file));
  if (dependencies.empty()) return {};
  TRY(const auto registries,
      ModuleRegistries::parse(options.setting, options.fallback, options.export_data).during(options.setting_name));

  for (std::size_t size = 0; Dependency& dependency : dependencies) {
    TRY(dependency.files,
        read_dependency(dependency, registries, remote, source_origin).during("dependency " + dependency.text()));
    size += size_of_files(dependency.files);
    if (size > max_dependency_size) {
      return terminal_error("ModuleTooLarge",
                            fmt::format("the dependencies have more than {} MiB", max_dependency_size / mebibyte));
    }
  }
  ImportClosure(snapshot.files, dependencies).complete();
  if (snapshot.files.size() > max_snapshot_files || size_of_files(snapshot.files) > max_snapshot_size) {
    return terminal_error("ModuleTooLarge",
                          fmt::format("the module and the packages that it imports have more than {} files or {} MiB",
                                      max_snapshot_files, max_snapshot_size / mebibyte));
  }
  return {};
}

}  // namespace trimtab::platform
