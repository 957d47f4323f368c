#include "families/platform/source/artifact.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "families/platform/source/snapshot.hpp"

namespace trimtab::platform {
namespace {

constexpr int max_index_depth = 3;
constexpr std::string_view docker_layer = "application/vnd.docker.image.rootfs.diff.tar.gzip";
/// The first of these that an artifact has is its module.
constexpr std::array<std::string_view, 6> module_layer_types{"application/zip",
                                                             "application/vnd.cue.module.layer.v1+tar+gzip",
                                                             "application/vnd.oci.image.layer.v1.tar+gzip",
                                                             "application/vnd.cncf.flux.content.v1.tar+gzip",
                                                             docker_layer,
                                                             "application/vnd.oci.image.layer.v1.tar"};

struct Layer {
  std::string type;
  std::string digest;
  std::string title;       ///< The name under which `oras` has pushed it.
  bool is_folder = false;  ///< `oras` has packed it.

  bool is_packed_file() const {
    return title.ends_with(".tar") || title.ends_with(".tar.gz") || title.ends_with(".tgz") || title.ends_with(".zip");
  }
};

Result<Json> image_manifest(Registry& registry, std::string text) {
  for (int depth = 0; depth <= max_index_depth; ++depth) {
    TRY(Json manifest, parse_json(text).during("the artifact's manifest"));
    if (!manifest.contains("manifests")) return manifest;
    // An attestation is listed as an image for an unknown system.
    const Json& listed = at(manifest, "manifests");
    const auto image = std::ranges::find_if(listed, [](const Json& each) {
      return is_sha256(text_at(each, "digest")) && text_at(each, "platform", "os") != "unknown";
    });
    if (image == listed.end()) break;
    TRY(text, registry.manifest(text_at(*image, "digest")));
  }
  return terminal_error("ModuleNotFound", "the artifact is an index that lists no image");
}

std::vector<Layer> layers_of(const Json& manifest) {
  std::vector<Layer> layers;
  for (const Json& layer : at(manifest, "layers")) {
    if (!is_sha256(text_at(layer, "digest"))) continue;
    layers.push_back({text_at(layer, "mediaType"), text_at(layer, "digest"),
                      text_at(layer, "annotations", "org.opencontainers.image.title"),
                      text_at(layer, "annotations", "io.deis.oras.content.unpack") == "true"});
  }
  return layers;
}

/// Puts an upper layer over the lower ones. An entry ".wh.NAME" removes NAME, and ".wh..wh..opq" its whole folder.
void lay_over(Archive& lower, Archive upper) {
  const auto remove = [&](const std::string& path) {
    for (TextMap* entries : {&lower.files, &lower.links}) {
      entries->erase(path);
      if (path.empty()) entries->clear();
      entries->erase(entries->lower_bound(path + '/'), entries->lower_bound(path + static_cast<char>('/' + 1)));
    }
  };
  std::erase_if(upper.files, [&](const auto& file) {
    const Path folder = Path(file.first).parent_path();
    const std::string name = Path(file.first).filename();
    if (name.starts_with(".wh.")) remove(name == ".wh..wh..opq" ? folder : folder / name.substr(4));
    return name.starts_with(".wh.");
  });
  for (const TextMap* entries : {&upper.files, &upper.links})
    std::ranges::for_each(*entries | std::views::keys, remove);
  lower.files.merge(upper.files);
  lower.links.merge(upper.links);
}

/// With `titled_files`, a layer that is no folder is the file that its title names.
Result<Archive> pull_layers(Registry& registry, const std::vector<Layer>& layers, bool titled_files) {
  const Error too_large = terminal_error("ModuleTooLarge", fmt::format("the artifact has more than {} layers or {} MiB",
                                                                       max_module_files, max_unpacked_size / mebibyte));
  if (layers.size() > max_module_files) return too_large;
  Archive merged;
  for (std::size_t size = 0; const Layer& layer : layers) {
    TRY(std::string blob, registry.blob(layer.digest, max_unpacked_size));
    Archive part;
    if (titled_files && !layer.is_folder) {
      TRY(const std::string path, clean_path(layer.title));
      part.files[path] = std::move(blob);
    } else {
      TRY(part, read_archive(blob));
    }
    for (const TextMap* entries : {&part.files, &part.links}) {
      for (const auto& [path, content] : *entries) size += path.size() + content.size();
    }
    if (size > max_unpacked_size) return too_large;
    lay_over(merged, std::move(part));
  }
  return merged;
}

/// For an artifact that has none of `module_layer_types`, as `oras push REF module.tgz:application/gzip` makes.
bool is_plain_archive(const Layer& layer) {
  constexpr std::array<std::string_view, 5> types{"application/gzip", "application/x-gzip", "application/tar+gzip",
                                                  "application/tar", "application/x-tar"};
  return std::ranges::contains(types, layer.type) || layer.is_packed_file();
}

/// Those of the best type. `oras` gives any file the type of a tar layer, so of that type its name decides.
std::vector<Layer> archives_among(const std::vector<Layer>& layers) {
  for (const std::string_view type : module_layer_types) {
    const auto is_archive = [&](const Layer& layer) {
      return layer.type == type && (type != module_layer_types.back() || layer.title.empty() || layer.is_packed_file());
    };
    auto archives = std::ranges::to<std::vector>(layers | std::views::filter(is_archive));
    if (!archives.empty()) return archives;
  }
  return {};
}

}  // namespace

Result<Artifact> pull_artifact(Registry& registry, const std::string& manifest) {
  TRY(const Json image, image_manifest(registry, manifest));
  std::vector<Layer> layers = layers_of(image);
  Artifact artifact;
  std::vector<Layer> archives = archives_among(layers);
  const bool loose = archives.empty() || archives.front().is_folder;
  if (loose &&
      std::ranges::any_of(layers, [](const Layer& each) { return each.is_folder || each.title.ends_with(".cue"); })) {
    std::erase_if(layers, [](const Layer& each) { return each.title.empty(); });
    TRY(artifact.content, pull_layers(registry, layers, true));
    return artifact;
  }
  if (archives.empty()) std::ranges::copy_if(layers, std::back_inserter(archives), is_plain_archive);
  if (archives.empty()) {
    const auto types = std::ranges::to<Strings>(layers | std::views::transform(&Layer::type));
    return terminal_error("ModuleNotFound", "the artifact has no zip, tar or .cue layer; its layers are " +
                                                truncate(to_text(types), 500));
  }
  const bool is_image = archives.front().type == docker_layer ||
                        (archives.front().title.empty() &&
                         text_at(image, "config", "mediaType") == "application/vnd.oci.image.config.v1+json");
  if (!is_image && archives.size() > 1) {
    artifact.warnings.push_back(fmt::format("only the first of {} layers is read", archives.size()));
    archives.resize(1);
  }
  TRY(artifact.content, pull_layers(registry, archives, false));
  return artifact;
}

}  // namespace trimtab::platform
