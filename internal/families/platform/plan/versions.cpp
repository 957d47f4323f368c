#include "families/platform/plan/versions.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t managers_named = 10;

std::string version_in(const Json& entry) {
  const std::string api_version = text_at(entry, "apiVersion");
  return api_version.substr(api_version.find('/') + 1);
}

Strings accepted_versions(const std::string& annotation) {
  Strings names;
  for (const std::string& name : split(annotation, ',')) names.emplace_back(trim(name));
  return names;
}

}  // namespace

const Json& stored_version(const Json& crd) {
  static const Json none;
  const Json& versions = at(crd, "spec", "versions");
  const auto found = std::ranges::find_if(versions, [](const Json& each) { return true_at(each, "storage"); });
  return found == versions.end() ? none : *found;
}

VersionPlan plan_versions(const std::vector<Version>& wanted, const Json& crd, const std::string& accepted) {
  VersionPlan plan{wanted};
  const bool has_switched = text_at(stored_version(crd), "name") == wanted.front().name;
  for (const Json& live : at(crd, "spec", "versions")) {
    const std::string name = text_at(live, "name");
    if (std::ranges::contains(wanted, name, &Version::name)) continue;
    Version& version = plan.versions.emplace_back(name, text_at(live, "deprecationWarning"));
    if (!std::ranges::contains(accepted_versions(accepted), name)) {
      plan.held.push_back(name);
    } else if (!has_switched) {
      plan.awaiting_storage.push_back(name);
    } else {
      version.served = false;
      (true_at(live, "served") ? plan.closing : plan.closed).push_back(name);
    }
  }
  return plan;
}

void VersionUsers::examine(const Json& instance) {
  for (const Json& entry : at(instance, "metadata", "managedFields")) {
    // trimtab's applies are those of a module that nests the kind.
    const bool is_upkeep =
        text_at(entry, "manager") == kube::default_field_manager && text_at(entry, "operation") == "Update";
    if (!is_upkeep && std::ranges::contains(versions, version_in(entry)))
      instances[text_at(entry, "manager")].insert(kube::key_of(instance).text());
  }
}

Error VersionUsers::hold(const kube::Key& transform, const std::string& accepted) const {
  Strings users;
  for (const auto& [manager, names] : instances | std::views::take(managers_named)) {
    users.push_back(fmt::format("{} ({}{})", manager == kube::default_field_manager ? "a module" : manager,
                                *names.begin(), names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : ""));
  }
  if (instances.size() > users.size()) users.emplace_back("others");
  Strings all = accepted_versions(accepted);
  std::erase_if(all, std::not_fn(kube::is_dns_label));
  all.append_range(versions);
  return terminal_error(
      reasons::version_removal_held,
      fmt::format("{} is still served, since its clients would break; {}. To remove it: {}", join(versions, ", "),
                  users.empty() ? "no instance was last written in it" : "it was last used by " + join(users, ", "),
                  annotate_command({transforms, transform},
                                   fmt::format("{}={}", accept_version_removal_annotation, join(all, ",")))));
}

Json managed_fields_without(const Json& instance, const Strings& removed, const kube::Resource& stored) {
  Json entries = Json::array();
  for (Json entry : at(instance, "metadata", "managedFields")) {
    if (std::ranges::contains(removed, version_in(entry))) entry["apiVersion"] = stored.api_version();
    // A manager has an entry for its updates in each version, and the server would keep only one of two alike.
    const auto twin = std::ranges::find_if(entries, [&](const Json& other) {
      return std::ranges::all_of(Strings{"manager", "operation", "subresource", "apiVersion"},
                                 [&](const std::string& key) { return at(other, key) == at(entry, key); });
    });
    if (twin == entries.end()) {
      entries.push_back(std::move(entry));
    } else {
      (*twin)["fieldsV1"].merge_patch(at(entry, "fieldsV1"));
    }
  }
  return entries;
}

Json references_in(const kube::Resource& stored, const Json& graph) {
  const auto lags = [&](const Json& reference) {
    return is_of_kind(reference, stored) && text_at(reference, "apiVersion") != stored.api_version();
  };
  Json change;
  if (lags(at(graph, "spec", "sourceRef"))) change["spec"]["sourceRef"]["apiVersion"] = stored.api_version();
  if (Json owners = at(graph, "metadata", "ownerReferences"); std::ranges::any_of(owners, lags)) {
    for (Json& owner : owners | std::views::filter(lags)) owner["apiVersion"] = stored.api_version();
    change["metadata"]["ownerReferences"] = std::move(owners);
  }
  return change;
}

}  // namespace trimtab::platform
