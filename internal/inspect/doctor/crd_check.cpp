#include <algorithm>

#include "inspect/doctor/examination.hpp"
#include "kube/builtin.hpp"

namespace trimtab::inspect {
namespace {

const kube::Resource endpoint_slices{"discovery.k8s.io", "v1", "EndpointSlice", "endpointslices"};

constexpr daemon::Change new_crds{"NewCRDs", "the new release needs these CRDs, which helm upgrade installs",
                                  "Without Helm, apply trimtab manifests before you start it"};

std::string install_crds(const Shell& shell, const std::string& family) {
  return shell.trimtab({"manifests", "--crds", "--controllers", family}) + " | " +
         shell.kubectl({"apply", "--server-side", "--force-conflicts", "-f", "-"});
}

std::vector<Fix> prerequisite_fixes(const Shell& shell, const Installation& installation, const std::string& family,
                                    const daemon::Prerequisite& prerequisite) {
  std::vector<Fix> fixes{
      {fmt::format("It comes with {}. Install that or, from trimtab's source, the CRD alone", prerequisite.comes_with),
       shell.kubectl({"apply", "-f", prerequisite.manifest})}};
  Strings others = installation.profile ? installation.profile->families : Strings();
  std::erase(others, family);
  if (!others.empty()) {
    fixes.push_back(installation.reconfigure(shell, "Or switch the family off", "--controllers", others,
                                             fmt::format("controllers.{}.enabled=false", family)));
  }
  return fixes;
}

void report_missing_crds(Examination& exam, Installation& installation, const std::string& family, const Strings& names,
                         std::vector<Fix> fixes) {
  Finding& finding =
      exam.report.add({Topic::Operator, "CRDMissing", "family " + family,
                       "it cannot work, because the API server does not serve " + join(names, ", "), std::move(fixes)},
                      "CRDMissing " + names.front());
  installation.blocked_by.try_emplace(family, &finding);
  for (const std::string& name : names)
    exam.symptoms.emplace_back(Strings{"CustomResourceDefinition", name.substr(0, name.find('.'))}, &finding);
}

/// Why no call to that Service can succeed; empty if one might.
std::string service_defect(Reader& reader, const kube::Key& key) {
  const kube::Ref service{kube::builtin::services, key};
  const Json* found = reader.get(service, "");
  if (found == nullptr) return "";
  if (found->is_null()) return "there is no " + service.text();
  const Listing& slices = reader.list(
      {endpoint_slices, key.ns, "", kube::LabelSelector::equals("kubernetes.io/service-name", key.name)}, "");
  const auto has_ready_endpoint = [&](const Json& slice) {
    return kube::key_of(slice).ns == key.ns && std::ranges::any_of(at(slice, "endpoints"), [](const Json& endpoint) {
             return at(endpoint, "conditions", "ready") != false;
           });
  };
  if (slices.failure || std::ranges::any_of(slices.objects, has_ready_endpoint)) return "";
  return service.text() + " has no ready pod";
}

/// What the API server says when it cannot convert a stored object to a served version; empty if it can.
std::string conversion_failure(const Examination& exam, const kube::Resource& resource) {
  const kube::Client client = exam.reader.client().with({.deadline = 10s});
  for (const kube::Resource& version : exam.catalog.matches(resource.full_name())) {
    const std::string path = kube::path_of({version, {version.namespaced ? exam.report.ns : ""}});
    const auto reply = client.send({.target = path + "?limit=1"});
    if (!reply && reply.error().message.contains("conversion webhook")) return reply.error().message;
  }
  return "";
}

}  // namespace

void check_crds(Examination& exam, const Patient& patient) {
  for (const auto& [family, declaration] : patient.declarations) {
    // A rule may also be for a kind that the family reads only where it exists, such as an earlier operator's.
    std::set<std::string> unserved;
    for (const runtime::Rule& rule : daemon::rules_of(declaration)) {
      const kube::Resource resource{.group = rule.group, .plural = split(rule.resource, '/').front()};
      if (!exam.catalog.find(resource.full_name())) unserved.insert(resource.full_name());
    }
    for (const daemon::KindTraits& traits : declaration.traits) {
      const auto& needed = traits.prerequisite;
      if (!needed || unserved.erase(needed->resource.full_name()) == 0) continue;
      report_missing_crds(exam, patient.installation, family, {needed->resource.full_name()},
                          prerequisite_fixes(exam.shell, patient.installation, family, *needed));
    }
    std::erase_if(unserved, [&](const std::string& name) { return !exam.kinds.all().contains(name); });
    if (unserved.empty()) continue;
    if (patient.installation.awaits_upgrade()) {
      for (const std::string& name : unserved) report_impact(exam, "CustomResourceDefinition " + name, {new_crds});
      continue;
    }
    report_missing_crds(exam, patient.installation, family, {unserved.begin(), unserved.end()},
                        {{"Install them", install_crds(exam.shell, family)}});
  }
}

void check_conversion(Examination& exam, const kube::Resource& resource) {
  const kube::Ref ref{kube::builtin::crds, {.name = resource.full_name()}};
  const Json* crd = exam.reader.get(ref, "");
  if (crd != nullptr && text_at(*crd, "spec", "conversion", "strategy") != "Webhook") return;
  std::string defect;
  if (crd != nullptr) {
    const Json& service = at(*crd, "spec", "conversion", "webhook", "clientConfig", "service");
    if (!service.is_null())
      defect = service_defect(exam.reader, {text_at(service, "namespace"), text_at(service, "name")});
  }
  if (defect.empty()) defect = conversion_failure(exam, resource);
  if (defect.empty() && crd == nullptr) return;

  const Kind& kind = *exam.kinds.find(resource);
  Fix fix{"Switch to trimtab's CRD, which needs no conversion. Read docs/migrating.md first",
          exam.shell.json_patch(ref, Json::array({TextMap{{"op", "remove"}, {"path", "/spec/conversion"}}}))};
  if (!kind.generated_by) fix.command += " && " + install_crds(exam.shell, kind.family);
  if (defect.empty()) {
    exam.report.add({.topic = Topic::Operator,
                     .reason = "ConversionWebhookInUse",
                     .object = ref.text(),
                     .cause = "it depends on another operator's conversion webhook, and breaks when that goes",
                     .fixes = {fix},
                     .is_problem = false});
    return;
  }
  Finding& finding = exam.report.add({Topic::Operator,
                                      "ConversionWebhookDead",
                                      ref.text(),
                                      "its objects cannot be read or written in every version: " + defect,
                                      {fix}});
  exam.blocked_kinds[resource.full_name()] = &finding;
  exam.symptoms.emplace_back(Strings{"conversion webhook", "Kind=" + resource.kind}, &finding);
}

}  // namespace trimtab::inspect
