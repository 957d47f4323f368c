#include "helm.hpp"

#include <ranges>

namespace trimtab::test {

Finished helm_template(const Strings& settings, const std::string& ns) {
  Strings arguments{"helm", "template", "trimtab", chart, "--namespace", ns};
  for (const std::string& setting : settings) arguments.append_range(Strings{"--set", setting});
  return run(arguments);
}

Objects rendered(const Strings& settings, const std::string& ns) {
  return must(parse_yaml_documents(output_of(helm_template(settings, ns))));
}

Objects of_kind(Objects objects, std::string_view kind) {
  std::erase_if(objects, [&](const Json& object) { return text_at(object, "kind") != kind; });
  return objects;
}

Json without_nulls(const Json& object) {
  Json merged = Json::object();
  merged.merge_patch(object);
  return merged;
}

std::set<std::string> rights_in(const Objects& objects, const std::string& role) {
  std::set<std::string> rights;
  for (const Json& object : objects) {
    if (!text_at(object, "kind").ends_with("Role") || (!role.empty() && kube::key_of(object).name != role)) continue;
    for (const Json& rule : at(object, "rules")) {
      const Strings names = rule.contains("resourceNames") ? strings_of(rule["resourceNames"]) : Strings{""};
      for (const auto& [group, resource, verb, name] : std::views::cartesian_product(
               strings_of(rule["apiGroups"]), strings_of(rule["resources"]), strings_of(rule["verbs"]), names)) {
        rights.insert(join({text_at(object, "kind"), verb, group, resource, name}, " "));
      }
    }
  }
  return rights;
}

std::shared_ptr<Cluster> bare_cluster() {
  auto cluster = Cluster::own();
  output_of(cluster->kubectl({"delete", "-k", "config/crd"}));
  output_of(cluster->kubectl({"delete", "-f", "config/rbac"}));
  return cluster;
}

}  // namespace trimtab::test
