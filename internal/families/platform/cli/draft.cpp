#include "families/platform/cli/draft.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/process.hpp"
#include "families/platform/api/defaults.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/plan/changes.hpp"
#include "families/platform/render/rendering.hpp"
#include "families/platform/source/dependencies.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"
#include "kube/secret.hpp"

namespace trimtab::platform {
namespace {

/// Where `cue` takes a module from when `CUE_REGISTRY` does not say.
constexpr const char* central_registry = "registry.cue.works";

/// A folder of the user's, as a program finds it that lets `own` name it, and otherwise keeps it in `below_home`.
Path folder_of_user(const char* own, const Path& below_home) {
  if (const auto named = environment_variable(own)) return *named;
  const auto home = environment_variable("HOME");
  return home ? *home / below_home : Path();
}

}  // namespace

Remote remote_of_user(Cue& cue) {
  const Path caches = folder_of_user("XDG_CACHE_HOME", ".cache");
  Remote remote{.environment = inherited_environment(),
                .dependencies = {
                    .setting = environment_variable("CUE_REGISTRY").value_or(""),
                    .setting_name = "CUE_REGISTRY",
                    .fallback = central_registry,
                    .cache = environment_variable("CUE_CACHE_DIR").value_or(caches.empty() ? caches : caches / "cue"),
                    .export_data = [&cue](std::string_view text) { return cue.export_data(text, {}); }}};
  if (const auto logins = read_file(folder_of_user("DOCKER_CONFIG", ".docker") / "config.json"))
    remote.secret[".dockerconfigjson"] = *logins;
  return remote;
}

namespace {

Result<> check_manifest(const Manifest& manifest) {
  if (!manifest.object.is_object()) return invalid("holds something that is not a Kubernetes object");
  Problems problems;
  const Field field(manifest.object, problems);
  field["apiVersion"].required().text();
  field["kind"].required().text();
  field["metadata"]["name"].required().text();
  field["metadata"]["namespace"].text();
  return problems.verdict(trimtab::reasons::invalid);
}

Result<TextMap> folders_by_transform(const DraftOptions& options, const std::vector<Manifest>& given) {
  TextMap folders;
  if (!options.module_folder.empty()) folders[kube::key_of(given.front().object).name] = options.module_folder;
  for (const std::string& entry : options.named_folders) {
    const std::string name = entry.substr(0, entry.find('='));
    const auto is_named = [&](const Manifest& each) { return kube::key_of(each.object).name == name; };
    if (name == entry || std::ranges::none_of(given, is_named))
      return invalid(
          fmt::format("--module-of {}: must be NAME=FOLDER, with the name of a Transform in the files", entry));
    folders[name] = entry.substr(name.size() + 1);
  }
  return folders;
}

class DraftLoader {
 public:
  DraftLoader(const std::vector<Manifest>& manifests, std::string ns, Cue& cue, const kube::Client* cluster)
      : manifests_(manifests), ns_(std::move(ns)), cue_(cue), cluster_(cluster) {}

  Result<Snapshot> read_folder(const std::string& folder) const {
    TRY(Snapshot snapshot, snapshot_of_folder(folder));
    TRY_VOID(add_dependencies(snapshot, remote_of_user(cue_)));
    return snapshot;
  }

  Result<Snapshot> read_source(const Transform& transform) const {
    const Source& source = transform.source;
    if (source.type == "configmap") {
      TRY(const Json config_map, find({kube::builtin::config_maps, {transform.key.ns, source.ref}}));
      return snapshot_of_config_map(config_map);
    }
    if (!source.is_remote()) return snapshot_of_text(source);
    TRY(const Remote remote, remote_with({transform.key.ns, source.pull_secret}));
    return fetch_remote(source, remote);
  }

  /// A pull secret that is not at hand may not be needed, since the user has logins too.
  Result<> add_charts(const Transform& transform, Snapshot& snapshot) const {
    for (const auto& [name, source] : transform.source.charts) {
      const auto remote = remote_with({transform.key.ns, source.pull_secret});
      auto chart = fetch_chart(source, remote.value_or(remote_of_user(cue_)));
      TRY(snapshot.charts[name], explaining(remote ? Strings() : Strings{remote.error().message}, std::move(chart))
                                     .during("spec.charts." + name));
    }
    return {};
  }

  /// For a source that will hold what the folder does. A ConfigMap holds only the package's own files.
  std::string digest_once_published(const Transform& transform, const Snapshot& folder) const {
    if (transform.source.is_remote()) return folder.digest();
    if (transform.source.type != "configmap") return "";
    TextMap files;
    for (const auto& [path, text] : folder.files) {
      if (Path(path).parent_path() == folder.folder && path.ends_with(".cue")) files[Path(path).filename()] = text;
    }
    const Json present = find({kube::builtin::config_maps, {transform.key.ns, transform.source.ref}}).value_or(Json());
    const auto is_of_module = [](const std::string& key) {
      return !key.starts_with(fmt::format("charts{}", slash_in_key));
    };
    const TextMap data = text_map_of(at(present, "data"));
    if (!std::ranges::equal(files | std::views::keys, data | std::views::keys | std::views::filter(is_of_module)))
      return "";
    auto published = snapshot_of_config_map({{"data", files}});
    if (!published) return "";
    published->charts = folder.charts;
    return published->digest();
  }

 private:
  Result<Remote> remote_with(const kube::Key& pull_secret) const {
    Remote remote = remote_of_user(cue_);
    if (pull_secret.name.empty()) return remote;
    TRY(const Json secret, find({kube::builtin::secrets, pull_secret}));
    for (const auto& [key, value] : kube::secret_data(secret)) remote.secret[key] = value;
    return remote;
  }

  Result<Json> find(const kube::Ref& ref) const {
    for (const auto& [file, object] : manifests_) {
      kube::Key key = kube::key_of(object);
      if (key.ns.empty()) key.ns = ns_;
      if (text_at(object, "kind") == ref.resource.kind && key == ref.key) return unmarked(object);
    }
    if (cluster_ != nullptr) {
      TRY(auto live, cluster_->get(ref));
      if (live) return *std::move(live);
    }
    return invalid(fmt::format("needs {}; give it with -f, or use --module", ref.text()));
  }

  const std::vector<Manifest>& manifests_;
  std::string ns_;
  Cue& cue_;
  const kube::Client* cluster_;
};

}  // namespace

std::vector<Flag> DraftOptions::flags() {
  return {{"-f,--filename", &files, "A file with Transforms, instances or other objects, or - for standard input"},
          {"--module", &module_folder, "A folder to use in place of the first Transform's source"},
          {"--module-of", &named_folders, "NAME=FOLDER: the same for the Transform of that name"},
          {"--kinds", &kinds_file, "The file that the operator has as --kinds, if any"},
          {"--cue", &cue, "The cue program, by name or path"},
          {"--helm", &helm, "The helm program, for a module that uses a chart"}};
}

const Draft* Drafts::behind(const Json& object) const {
  const auto in_group = [&](const Draft& draft) {
    return draft.defines(object) && text_at(object, "apiVersion").starts_with(draft.transform.instances.group + "/");
  };
  const auto found = std::ranges::find_if(all, in_group);
  return found == all.end() ? nullptr : &*found;
}

bool is_transform(const Json& object) { return text_at(object, "kind") == transforms.kind; }

Result<std::vector<Manifest>> read_draft_files(const DraftOptions& options) {
  if (options.files.empty()) return invalid("give a Transform with -f FILE, or -f - for standard input");
  std::vector<Manifest> manifests;
  for (const std::string& path : options.files) {
    TRY(const auto documents, read_manifests(path));
    manifests.append_range(documents);
  }
  return manifests;
}

Result<Drafts> load_drafts(std::vector<Manifest> manifests, const DraftOptions& options, Cue& cue,
                           const kube::Client* cluster) {
  for (const Manifest& each : manifests) TRY_VOID(check_manifest(each).during(each.file));
  const std::string ns = options.ns.empty() ? "default" : options.ns;
  const auto settle_namespace = [&](Json& object, bool namespaced) {
    if (kube::key_of(object).ns.empty()) object["metadata"]["namespace"] = ns;
    if (!namespaced) object["metadata"].erase("namespace");
  };
  std::vector<Manifest> given;
  std::ranges::copy_if(manifests, std::back_inserter(given), is_transform, &Manifest::object);
  std::erase_if(manifests, [](const Manifest& each) { return is_transform(each.object); });
  if (given.empty()) {
    return invalid(fmt::format("{}: there must be one object of kind Transform, and there are 0; {}",
                               join(options.files, ", "), kinds_found(manifests)));
  }
  TRY(TextMap folders, folders_by_transform(options, given));

  Drafts drafts;
  TRY(const runtime::Kinds kinds, runtime::Kinds::load(options.kinds_file).during("--kinds"));
  const DraftLoader loader(manifests, ns, cue, cluster);
  for (auto& [file, object] : given) {
    settle_namespace(object, true);
    TRY(Transform transform, transform_of(object).during(file));
    if (drafts.behind(kube::new_object(transform.instances, {})) != nullptr)
      return invalid(fmt::format("{}: a second Transform defines {}", file, transform.instances.full_name()));
    const std::string& folder = folders[transform.key.name];
    const std::string where = folder.empty() ? file + ": spec.cueRef" : folder;
    TRY(Snapshot snapshot, (folder.empty() ? loader.read_source(transform) : loader.read_folder(folder)).during(where));
    TRY_VOID(loader.add_charts(transform, snapshot).during(file));
    TRY(Module module, explaining(snapshot.warnings, cue.load(snapshot, {})).during(where));
    for (const Strings* warnings : {&snapshot.warnings, &module.warnings}) {
      for (const std::string& warning : *warnings) drafts.warnings.push_back(fmt::format("{}: {}", where, warning));
    }
    if (const auto doubt = doubt_about_plural(object)) drafts.warnings.push_back(fmt::format("{}: {}", file, *doubt));
    std::string digest = folder.empty() ? snapshot.digest() : loader.digest_once_published(transform, snapshot);
    drafts.all.emplace_back(std::move(transform), std::move(module), kinds, object, std::move(digest));
  }
  for (Manifest& each : manifests) {
    const Draft* draft = drafts.behind(each.object);
    if (draft != nullptr) settle_namespace(each.object, draft->transform.instances.namespaced);
    (draft != nullptr ? drafts.instances : drafts.others).push_back(std::move(each));
  }
  return drafts;
}

Result<Json> checked_input(const Draft& draft, const Json& instance) {
  Problems problems;
  const Field field(instance, problems);
  field["apiVersion"].one_of(draft.transform.api_versions());
  for (const auto& [name, member] : field.members()) {
    if (!std::ranges::contains(Strings{"apiVersion", "kind", "metadata", "spec", "status"}, name))
      member.refuse("is an unknown field");
  }
  const kube::Key key = kube::key_of(instance);
  if (!kube::is_dns_subdomain(key.name))
    field["metadata"]["name"].refuse("must be lower-case letters, digits, dashes and dots");
  if (draft.transform.instances.namespaced && !kube::is_dns_label(key.ns))
    field["metadata"]["namespace"].refuse("is not a namespace");
  field["metadata"]["labels"].text_map();
  field["metadata"]["annotations"].text_map();
  field["spec"].members();
  Json spec = field["spec"].json();
  const Strings unknown = conform(spec, draft.module.schema, "spec");
  if (!unknown.empty()) field["spec"].refuse("the schema does not have " + join(unknown, ", "));
  TRY_VOID(problems.verdict(trimtab::reasons::invalid));
  return render_input(instance, draft.module.schema, draft.transform.source.ref, !draft.module.instance_fields.empty());
}

std::string place_in_files(const Manifest& manifest) {
  return fmt::format("{}: {} {}", manifest.file, text_at(manifest.object, "kind"),
                     to_text(kube::key_of(manifest.object).text()));
}

std::string kinds_found(const std::vector<Manifest>& manifests) {
  std::set<std::string> kinds;
  for (const Manifest& each : manifests)
    kinds.insert(fmt::format("{} of {}", to_text(at(each.object, "kind")), to_text(at(each.object, "apiVersion"))));
  return kinds.empty() ? "found nothing" : "found " + truncate(join({kinds.begin(), kinds.end()}, ", "), 500);
}

}  // namespace trimtab::platform
