#include "crd_fields.hpp"

#include "embedded.hpp"
#include "families/platform/api/defaults.hpp"
#include "kube/object.hpp"

namespace trimtab::cmd {
namespace {

Result<> conform_to_crd(Json& object, const Json& crd) {
  const std::string kind = text_at(crd, "names", "kind");
  if (text_at(object, "kind") != kind || kube::group_of(object) != text_at(crd, "group")) return {};
  const Json& version = at(crd, "versions").front();
  const std::string api_version = fmt::format("{}/{}", text_at(crd, "group"), text_at(version, "name"));
  if (text_at(object, "apiVersion") != api_version)
    return invalid(fmt::format("the apiVersion of {} must be {}", kind, api_version));
  Strings unknown;
  for (const auto& member : object.items()) {
    if (!std::ranges::contains(Strings{"apiVersion", "kind", "metadata", "spec", "status"}, member.key()))
      unknown.push_back(member.key());
  }
  unknown.append_range(
      platform::conform(object["spec"], at(version, "schema", "openAPIV3Schema", "properties", "spec"), "spec"));
  if (unknown.empty()) return {};
  return invalid(fmt::format("{} {} has no field {}", kind, kube::key_of(object).name, join(unknown, ", ")));
}

}  // namespace

Result<> conform_to_crds(std::vector<platform::Manifest>& manifests, const std::string& family) {
  TRY(const auto crds, embedded_crds(family));
  for (auto& [file, object] : manifests) {
    for (const Json& crd : crds) TRY_VOID(conform_to_crd(object, at(crd, "spec")).during(file));
  }
  return {};
}

}  // namespace trimtab::cmd
