#include "families/platform/render/revision.hpp"

#include "base/hash.hpp"
#include "families/platform/source/archive.hpp"
#include "families/platform/source/compression.hpp"
#include "kube/builtin.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_revision_size = 900 * kibibyte;
constexpr const char* gzip_key = "files.gz";  ///< Of formats 1 and 2.
constexpr const char* zstd_key = "files.zst";

/// Each file as its path, a NUL, its size in decimal, a NUL and its content.
std::string pack_files(const TextMap& files) {
  std::string packed;
  for (const auto& [path, content] : files)
    packed += fmt::format("{1}{0}{2}{0}{3}", '\0', path, content.size(), content);
  return packed;
}

Result<TextMap> unpack_files(std::string_view rest) {
  const auto take = [&](std::size_t size, std::size_t skipped) {
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(std::min(rest.size(), taken.size() + skipped));
    return taken;
  };
  TextMap files;
  while (!rest.empty()) {
    TRY(const std::string path, clean_path(take(rest.find('\0'), 1)));
    const std::int64_t size = parse_integer(take(rest.find('\0'), 1)).value_or(0);
    files[path] = take(static_cast<std::size_t>(size), 0);
  }
  return files;
}

std::string chart_key(const std::string& name) { return fmt::format("chart.{}.zst", name); }

Result<TextMap> decompress_files(const Json& binary_data, const std::string& key) {
  TRY(const std::string bytes, base64_decode(text_at(binary_data, key)));
  TRY(const std::string packed, (key == gzip_key ? gunzip : zstd_decompress)(bytes, max_unpacked_size));
  return unpack_files(packed);
}

Error damaged_revision(const Json& config_map, const std::string& content) {
  return terminal_error("RevisionDamaged", fmt::format("ConfigMap {} does not hold {}; delete it to have it made again",
                                                       kube::key_of(config_map).text(), content));
}

std::string short_digest(const std::string& digest) { return digest.substr(digest.find(':') + 1, 32); }

}  // namespace

kube::Key revision_key(const std::string& own_namespace, const std::string& transform_uid, const std::string& digest) {
  return {own_namespace, fmt::format("revision-{}-{}", short_digest(digest), sha256_hex(transform_uid).substr(0, 12))};
}

kube::Selection revision_index(const std::string& own_namespace) {
  return {.resource = kube::builtin::config_maps,
          .ns = own_namespace,
          .labels = kube::LabelSelector::exists(revision_label),
          .metadata_only = true};
}

Result<Json> build_revision(const kube::Key& key, const Module& module) {
  TextMap data = outline_data(module);
  TextMap packed;
  TRY(packed[zstd_key], zstd_compress(pack_files(module.snapshot.files)));
  for (const auto& [name, chart] : module.snapshot.charts) {
    TRY(packed[chart_key(name)], zstd_compress(pack_files(*chart.files)));
  }
  std::size_t size = 0;
  for (const TextMap* part : {&data, &packed}) {
    for (const auto& [name, content] : *part) size += content.size();
  }
  if (size > max_revision_size) {
    return terminal_error("ModuleTooLarge",
                          fmt::format("the compressed module{} and its schema take {} KiB, and a revision holds {}",
                                      module.snapshot.charts.empty() ? "" : ", its charts", size / kibibyte,
                                      max_revision_size / kibibyte));
  }
  const std::string digest = module.snapshot.digest();
  Json revision = kube::new_object(kube::builtin::config_maps, key);
  revision["metadata"]["labels"][revision_label] = short_digest(digest);
  revision["immutable"] = true;
  data.insert({{"format", "1"}, {"digest", digest}, {"folder", module.snapshot.folder}});
  revision["data"] = data;
  for (const auto& [name, bytes] : packed) revision["binaryData"][name] = base64_encode(bytes);
  return revision;
}

Result<Module> read_revision(const Json& config_map, const std::string& digest) {
  TRY(Module module, revision_outline(config_map));
  const Json& packed = at(config_map, "binaryData");
  TRY(module.snapshot.files, decompress_files(packed, packed.contains(zstd_key) ? zstd_key : gzip_key));
  if (module.snapshot.digest() == digest) return module;
  return damaged_revision(config_map, digest);
}

Result<Chart> read_chart(const Json& config_map, const std::string& name, const Chart& outline) {
  TRY(TextMap files, decompress_files(at(config_map, "binaryData"), chart_key(name)));
  TRY(Chart chart, chart_of(std::move(files)));
  chart.origin = outline.origin;
  if (chart.digest == outline.digest) return chart;
  return damaged_revision(config_map, "the chart " + name);
}

Result<Module> revision_outline(const Json& config_map) {
  TRY(Module module, read_outline(at(config_map, "data")));
  module.snapshot.folder = text_at(config_map, "data", "folder");
  return module;
}

}  // namespace trimtab::platform
