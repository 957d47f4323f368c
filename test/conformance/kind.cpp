#include "conformance/kind.hpp"

#include <ranges>

#include "base/yaml.hpp"

namespace trimtab::conformance {
namespace {

using test::must;

void learn_allocations(const kube::Client& client, Kind& kind) {
  for (const auto& [name, form] : kind.forms) {
    INFO("creating the form " << name << " of " << kind.resource.kind);
    const auto create = [&](const std::string& suffix) {
      const Json created = must(client.create(kind.resource, kind.named(form, name + suffix)));
      must(client.remove(kind.ref(name + suffix), kube::uid_of(created)));
      return leaves_of(created, kind.schema);
    };
    const Leaves first = create("-first");
    for (const auto& [path, value] : create("-second")) {
      if (!first.contains(path) || first.at(path) != value) kind.allocated.insert(pattern_of(path));
    }
  }
}

Kind prepare(test::Cluster& cluster, const Json& form) {
  const auto resolve = [&] { return cluster.discovery().resolve(text_at(form, "apiVersion"), text_at(form, "kind")); };
  EVENTUALLY((resolve() && Schema::of(cluster.client(), *resolve())));  // a CRD takes a moment to be published
  const kube::Resource resource = must(resolve());
  must(cluster.client().create(kube::builtin::namespaces,
                               kube::new_object(kube::builtin::namespaces, {.name = resource.plural})));
  return {resource, resource.plural, must(Schema::of(cluster.client(), resource))};
}

}  // namespace

Json Kind::named(Json form, const std::string& name) const {
  form["metadata"]["name"] = name;
  if (resource.namespaced) form["metadata"]["namespace"] = ns;
  return form;
}

Leaves Kind::leaves(const Json& object, const Json& desired) const {
  Leaves found = leaves_of(object, schema);
  const Leaves asked = leaves_of(desired, schema);
  for (auto& [path, value] : found) {
    if (allocated.contains(pattern_of(path)) && !asked.contains(path)) value = "allocated";
  }
  return found;
}

std::vector<Kind> load_kinds(test::Cluster& cluster, std::vector<Path> files) {
  test::output_of(cluster.kubectl({"apply", "-f", "test/conformance/crd.yaml"}));
  std::map<std::string, Kind> kinds;
  files.append_range(std::filesystem::directory_iterator("test/conformance/forms"));
  for (const Path& file : files) {
    for (const Json& form : must(parse_yaml_documents(must(read_file(file))))) {
      const std::string name = text_at(form, "kind");
      if (!kinds.contains(name)) kinds.emplace(name, prepare(cluster, form));
      kinds.at(name).forms[kube::key_of(form).name] = form;
    }
  }
  for (Kind& kind : std::views::values(kinds)) learn_allocations(cluster.client(), kind);
  return std::ranges::to<std::vector>(std::views::values(kinds));
}

}  // namespace trimtab::conformance
