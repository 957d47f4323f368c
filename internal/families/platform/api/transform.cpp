#include "families/platform/api/transform.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "families/platform/api/names.hpp"
#include "families/platform/source/git.hpp"
#include "families/platform/source/oci.hpp"
#include "families/platform/source/snapshot.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::platform {
namespace {

std::string kind_for(const std::string& name) {
  std::string kind;
  for (std::string part : split(name, '-')) {
    if (!part.empty()) part.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(part.front())));
    kind += part;
  }
  for (const char* known : {"WebService", "MessageQueue", "APIGateway", "LoadBalancer"}) {
    if (lowercase(known) == lowercase(kind)) return known;
  }
  return kind;
}

std::string plural_for(const std::string& name) {
  if (name.ends_with('s')) return name + "es";
  if (name.ends_with('y')) return name.substr(0, name.size() - 1) + "ies";
  return name + "s";
}

/// Every name of a CRD is an RFC 1035 label.
void require_api_name(const Field& field, const std::string& name) {
  if (kube::is_dns_label(name) && name.front() >= 'a') return;
  field.refuse(fmt::format("\"{}\" must be at most 63 lower-case letters, digits and dashes, and start with a letter",
                           truncate(name, 100)));
}

Strings api_names(const Field& list) {
  for (const Field& name : list.items()) require_api_name(name, name.text());
  return list.texts();
}

kube::Resource decode_kind(const Field& object) {
  const Field spec = object["spec"];
  const Field names = spec["names"];
  const std::string name = object["metadata"]["name"].text();
  kube::Resource kind{spec["group"].text("pequod.io"), spec["version"].text("v1alpha1"),
                      names["kind"].text(kind_for(name)), names["plural"].text(plural_for(name)),
                      spec["scope"].one_of({"Namespaced", "Cluster"}, "Namespaced") == "Namespaced"};

  require_api_name(object["metadata"]["name"], name);
  require_api_name(spec["version"], kind.version);
  require_api_name(names["plural"], kind.plural);
  require_api_name(names["kind"], lowercase(kind.kind + "List"));
  const std::string dotted = "." + kind.group;
  if (!kube::is_dns_subdomain(kind.full_name()) || !kind.group.contains('.')) {
    spec["group"].refuse("must be a domain such as apps.example.com");
  } else if (dotted.ends_with(".k8s.io") || dotted.ends_with(".kubernetes.io")) {
    spec["group"].refuse("is reserved for Kubernetes");
  }
  return kind;
}

std::vector<Version> decode_versions(const Field& list, const std::string& stored) {
  std::vector<Version> versions{{stored}};
  Strings listed;
  for (const Field& entry : list.items()) {
    const Version version{entry["name"].required().text(), entry["deprecationWarning"].text()};
    require_api_name(entry["name"], version.name);
    if (std::ranges::contains(listed, version.name)) entry["name"].refuse("is listed twice");
    listed.push_back(version.name);
    if (version.name == stored) versions.front() = version;
    if (!std::ranges::contains(versions, version.name, &Version::name)) versions.push_back(version);
  }
  return versions;
}

Source decode_source(const Field& field) {
  Source source{.type = field["type"].required().one_of({"inline", "embedded", "configmap", "git", "oci"}),
                .ref = field["ref"].required().text(),
                .path = field["path"].accept(clean_path(field["path"].text())).value_or(""),
                .pull_secret = field["pullSecretRef"]["name"].text()};
  if (!source.pull_secret.empty() && !kube::is_dns_subdomain(source.pull_secret))
    field["pullSecretRef"]["name"].refuse("must be the name of a Secret in this namespace");
  if (!source.path.empty() && !source.is_remote()) field["path"].refuse("is only for git and oci");
  if (source.ref.empty()) return source;

  if (source.type == "git") field["ref"].accept(parse_git_ref(source.ref));
  if (source.type == "oci") field["ref"].accept(parse_oci_ref(source.ref));
  if (source.type == "configmap" && !kube::is_dns_subdomain(source.ref))
    field["ref"].refuse("must be the name of a ConfigMap in this namespace");
  return source;
}

std::map<std::string, ChartSource> decode_charts(const Field& field) {
  std::map<std::string, ChartSource> charts;
  for (const auto& [name, entry] : field.members()) {
    const ChartSource& chart =
        charts[name] = {entry["ref"].required().text(), entry["version"].text(), entry["pullSecretRef"]["name"].text()};
    if (!is_chart_name(name)) entry.refuse("must be named with letters, digits, '-', '_' and '.'");
    if (const Result<> checked = check_chart_source(chart); !checked) entry.refuse(checked.error().message);
    if (!chart.pull_secret.empty() && !kube::is_dns_subdomain(chart.pull_secret))
      entry["pullSecretRef"]["name"].refuse("must be the name of a Secret in this namespace");
  }
  if (charts.size() > max_charts) field.refuse(fmt::format("may have {} entries", max_charts));
  return charts;
}

bool is_binding(const std::string& plural) { return plural == "rolebindings" || plural == "clusterrolebindings"; }

Error not_permitted(const Transform& transform, const kube::Ref& child, const std::string& rule) {
  return terminal_error("NotPermitted",
                        fmt::format("{} is not permitted: Transform {} {}", child.text(), transform.key.text(), rule));
}

Admission decode_admission(const Field& field) {
  // YAML reads a bare Off as false, and kubectl sends that.
  if (field.json() == Json(false)) return Admission::Off;
  const std::string mode = field.one_of({"Off", "Warn", "Enforce"}, "Off");
  if (mode == "Enforce") return Admission::Enforce;
  return mode == "Warn" ? Admission::Warn : Admission::Off;
}

AdoptFrom decode_adopt_from(const Field& field) {
  if (!field.present()) return AdoptFrom::Nothing;
  const std::string tool = field.one_of({"Pequod", "Helm"});
  if (tool == "Pequod") return AdoptFrom::Pequod;
  return tool == "Helm" ? AdoptFrom::Helm : AdoptFrom::Nothing;
}

std::vector<ManagedResource> decode_managed(const Field& list) {
  std::vector<ManagedResource> managed;
  for (const Field& entry : list.items()) {
    const std::string group = entry["apiGroup"].text();
    if (!group.empty() && group != "*" && !kube::is_dns_subdomain(group))
      entry["apiGroup"].refuse("must be a group such as apps, without a version");
    if (entry["resources"].items().empty()) entry["resources"].refuse("must name at least one resource");
    for (const Field& resource : entry["resources"].items()) {
      managed.push_back({group, resource.text(), entry["readOnly"].boolean(), entry["bindRoles"].texts()});
      if (resource.text() != "*" && !kube::is_dns_label(resource.text()))
        resource.refuse("must be a lower-case plural such as deployments");
    }
    const bool binds = group == kube::builtin::roles.group && !entry["readOnly"].boolean() &&
                       std::ranges::any_of(entry["resources"].texts(), is_binding);
    if (!binds && !entry["bindRoles"].texts().empty())
      entry["bindRoles"].refuse("belongs in the entry that lets the module write rolebindings or clusterrolebindings");
  }
  return managed;
}

Json decode_columns(const Field& list) {
  Json columns = Json::array();
  for (const Field& entry : list.items()) {
    const std::string path = entry["jsonPath"].required().text();
    if (!path.empty() && !path.starts_with('.')) entry["jsonPath"].refuse("must start with a dot, as in .status.url");
    Json& column = columns.emplace_back(
        Json{{"name", entry["name"].required().text()},
             {"type", entry["type"].one_of({"string", "integer", "number", "boolean", "date"}, "string")},
             {"jsonPath", path}});
    if (const auto priority = entry["priority"].integer(0, 100).value_or(0); priority > 0)
      column["priority"] = priority;
  }
  return columns;
}

kube::LabelSelector decode_selector(const Field& field) {
  if (!field.present()) return {};
  return field.accept(kube::LabelSelector::from_json(field.json())).value_or(kube::LabelSelector::exists("(invalid)"));
}

bool matches_all(const Wave& wave) { return wave.instances.empty() && wave.namespaces.empty(); }

std::vector<Wave> decode_waves(const Field& list) {
  std::vector<Wave> waves;
  for (const Field& entry : list.items()) {
    Wave wave{.name = entry["name"].required().text(),
              .instances = decode_selector(entry["selector"]),
              .namespaces = decode_selector(entry["namespaceSelector"]),
              .soak = entry["soak"].duration().value_or(0s),
              .manual = entry["approval"].one_of({"Automatic", "Manual"}, "Automatic") == "Manual"};
    require_api_name(entry["name"], wave.name);
    if (std::ranges::contains(waves, wave.name, &Wave::name)) entry["name"].refuse("is the name of an earlier wave");
    if (!waves.empty() && matches_all(waves.back()))
      entry.refuse(fmt::format("would stay empty, since {} has no selector and takes all", waves.back().name));
    waves.push_back(std::move(wave));
  }
  if (waves.empty() || !matches_all(waves.back())) waves.emplace_back();
  return waves;
}

std::optional<RolloutPolicy> decode_rollout(const Field& field) {
  if (!field.present()) return std::nullopt;
  RolloutPolicy policy{.progress_deadline = field["progressDeadline"].duration().value_or(10min),
                       .waves = decode_waves(field["waves"])};
  if (policy.progress_deadline < 1s) field["progressDeadline"].refuse("must be at least 1s");
  const Field limit = field["maxInFlight"];
  if (!limit.json().is_string()) {
    policy.max_in_flight = static_cast<std::size_t>(limit.integer(1).value_or(1));
    return policy;
  }
  const std::string text = limit.text();
  const std::int64_t share = text.ends_with('%') ? parse_integer(text.substr(0, text.size() - 1)).value_or(0) : 0;
  if (share < 1 || share > 100) limit.refuse("must be a number such as 5, or a percentage from 1% to 100%");
  policy.max_in_flight = static_cast<std::size_t>(std::clamp<std::int64_t>(share, 1, 100));
  policy.percent = true;
  return policy;
}

}  // namespace

bool RolloutPolicy::selects_namespaces() const {
  return std::ranges::any_of(waves, [](const Wave& wave) { return !wave.namespaces.empty(); });
}

std::size_t RolloutPolicy::wave_of(const kube::FlatLabels& instance, const kube::FlatLabels& ns) const {
  const auto matches = [&](const Wave& wave) {
    return wave.instances.matches(instance) && wave.namespaces.matches(ns);
  };
  return static_cast<std::size_t>(std::ranges::find_if(waves, matches) - waves.begin());
}

Strings Transform::api_versions() const {
  Strings all;
  for (const Version& version : versions) all.push_back(instances.group + "/" + version.name);
  return all;
}

bool Transform::may_write(const kube::Resource& resource) const {
  return managed.empty() || std::ranges::any_of(managed, [&](const ManagedResource& listed) {
           return listed.covers(resource) && !listed.read_only;
         });
}

std::string conventional_plural(const std::string& kind) {
  const std::string word = lowercase(kind);
  const auto ends_so = [&](std::string_view ending) { return word.ends_with(ending); };
  if (std::ranges::any_of(std::array{"s", "x", "z", "ch", "sh"}, ends_so)) return word + "es";
  if (ends_so("y") && std::ranges::none_of(std::array{"ay", "ey", "oy", "uy"}, ends_so))
    return word.substr(0, word.size() - 1) + "ies";
  return word + "s";
}

std::optional<std::string> doubt_about_plural(const Json& object) {
  const std::string name = kube::key_of(object).name;
  if (at(object, "spec", "names").contains("plural") || plural_for(name) == conventional_plural(name))
    return std::nullopt;
  return fmt::format(
      "the instances will be called {}, and that cannot change once there are any; to call them {}, "
      "create the Transform with spec.names.plural",
      plural_for(name), conventional_plural(name));
}

Transform decode_transform(const Field& object) {
  const Field spec = object["spec"];
  Transform transform{.key = kube::key_of(object.json()),
                      .source = decode_source(spec["cueRef"].required()),
                      .interval = spec["interval"].duration().value_or(5min),
                      .instances = decode_kind(object),
                      .singular = spec["names"]["singular"].text(object["metadata"]["name"].text()),
                      .short_names = api_names(spec["shortNames"]),
                      .categories = api_names(spec["categories"]),
                      .managed = decode_managed(spec["managedResources"]),
                      .cross_namespace = spec["allowCrossNamespace"].boolean(),
                      .namespace_scope = spec["rbacScope"].one_of({"Cluster", "Namespace"}, "Cluster") == "Namespace",
                      .printer_columns = decode_columns(spec["printerColumns"]),
                      .rollout = decode_rollout(spec["rollout"]),
                      .service_account = spec["serviceAccountName"].text(),
                      .admission = decode_admission(spec["admission"]),
                      .adopt_from = decode_adopt_from(spec["adoptFrom"])};
  transform.source.charts = decode_charts(spec["charts"]);
  transform.versions = decode_versions(spec["versions"], transform.instances.version);
  if (spec["names"]["singular"].present()) require_api_name(spec["names"]["singular"], transform.singular);
  if (transform.interval < 1s) spec["interval"].refuse("must be at least 1s");
  if (transform.cross_namespace && transform.namespace_scope)
    spec["allowCrossNamespace"].refuse("needs rbacScope Cluster");
  if (!transform.service_account.empty() && !kube::is_dns_subdomain(transform.service_account))
    spec["serviceAccountName"].refuse("must be the name of a ServiceAccount, without a namespace");
  if (!transform.instances.namespaced) {
    if (transform.namespace_scope) spec["scope"].refuse("Cluster needs rbacScope Cluster");
    if (transform.adopt_from == AdoptFrom::Pequod)
      spec["adoptFrom"].refuse("Pequod has only namespaced kinds; remove this field or scope");
    if (transform.rollout && transform.rollout->selects_namespaces())
      spec["rollout"]["waves"].refuse("cannot have a namespaceSelector, since the instances are in no namespace");
    transform.cross_namespace = true;
  }
  return transform;
}

Result<Transform> transform_of(const Json& object) { return decode(object, "InvalidTransform", decode_transform); }

Transform transform_as_far_as_valid(const Json& object) {
  Problems overlooked;
  return decode_transform(Field(object, overlooked));
}

Result<> permit_child(const Transform& transform, const std::string& home, const kube::Ref& child, Use use) {
  const auto covers = [&](const ManagedResource& listed) { return listed.covers(child.resource); };
  if (!transform.managed.empty()) {
    const std::string kind = child.resource.full_name();
    if (std::ranges::none_of(transform.managed, covers))
      return not_permitted(transform, child, fmt::format("does not list {} in managedResources", kind));
    if (use == Use::Write && !transform.may_write(child.resource)) {
      return not_permitted(
          transform, child,
          fmt::format("lists {} as readOnly; give the node applyPolicy.mode Observe, or remove readOnly", kind));
    }
  }
  const bool reads_home = use == Use::Read && child.resource.full_name() == "namespaces" && child.key.name == home;
  const std::string& place = reads_home ? home : child.key.ns;
  if (place != home && !transform.cross_namespace)
    return not_permitted(transform, child, "does not set allowCrossNamespace");
  if (transform.namespace_scope && place != transform.key.ns)
    return not_permitted(transform, child, "has rbacScope Namespace, so it serves its own namespace only");
  return {};
}

Result<> permit_binding(const Transform& transform, const kube::Ref& child, const Json& object) {
  if (transform.managed.empty() || child.resource.group != kube::builtin::roles.group ||
      !is_binding(child.resource.plural))
    return {};
  const std::string role = text_at(object, "roleRef", "name");
  const auto allows = [&](const ManagedResource& listed) {
    return listed.covers(child.resource) && !listed.read_only &&
           (listed.bind_roles.empty() || std::ranges::contains(listed.bind_roles, role));
  };
  if (std::ranges::any_of(transform.managed, allows)) return {};
  return not_permitted(transform, child, fmt::format("does not list the role {} in managedResources.bindRoles", role));
}

}  // namespace trimtab::platform
