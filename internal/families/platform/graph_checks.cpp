#include "families/platform/graph_checks.hpp"

#include <ranges>

#include "families/platform/api/names.hpp"
#include "families/platform/api/secret_values.hpp"
#include "families/platform/plan/guard.hpp"
#include "families/platform/plan/inventory.hpp"
#include "kube/builtin.hpp"
#include "runtime/apply/managed_fields.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* backup_label = "velero.io/backup-name";
/// On a Secret, with "true": someone has checked that its values are those that the volumes know.
constexpr const char* checked_annotation = "trimtab.dev/matches-volumes";
const kube::Resource velero_backups{"velero.io", "v1", "Backup", "backups"};
const kube::Resource persistent_volumes{"", "v1", "PersistentVolume", "persistentvolumes", false};

Timestamp creation_of(const Json& object) {
  return parse_time(text_at(object, "metadata", "creationTimestamp")).value_or(Timestamp());
}

/// The object itself if it is a claim, and otherwise the first claim of each of its templates.
std::vector<kube::Ref> claims_of(const daemon::Case& each, const kube::Ref& ref) {
  const kube::Resource& claims = kube::builtin::persistent_volume_claims;
  if (ref.resource == claims) return {ref};
  const Json* workload = ref.resource == kube::builtin::stateful_sets ? each.read(ref) : nullptr;
  std::vector<kube::Ref> found;
  if (workload == nullptr) return found;
  for (const Json& claim_template : at(*workload, "spec", "volumeClaimTemplates")) {
    found.push_back({claims,
                     {ref.key.ns, fmt::format("{}-{}-{}", kube::key_of(claim_template).name, ref.key.name,
                                              integer_at(*workload, "spec", "ordinals", "start"))}});
  }
  return found;
}

/// Of the Velero backup that the claim or its volume is from; empty if there is none.
std::string backup_behind(const daemon::Case& each, const Json& claim) {
  const std::string name = text_at(claim, "spec", "volumeName");
  const Json* volume = name.empty() ? nullptr : each.read({persistent_volumes, {.name = name}});
  const std::string own = kube::label_of(claim, backup_label);
  return own.empty() && volume != nullptr ? kube::label_of(*volume, backup_label) : own;
}

/// A Secret that is older than the backup has not been lost. Failing its time, one that is much older than the claim.
bool predates(const daemon::Case& each, const Json& secret, const Json& claim, const std::string& backup) {
  const auto found = backup.empty() ? std::vector<Json>()
                                    : each.client.list({velero_backups, "", backup}).value_or(std::vector<Json>());
  const auto taken = found.empty() ? std::nullopt : parse_time(text_at(found.front(), "status", "startTimestamp"));
  if (taken) return creation_of(secret) <= *taken;
  return std::chrono::abs(creation_of(claim) - creation_of(secret)) > 7 * 24h;
}

daemon::Symptom new_password(const daemon::Case& each, const kube::Ref& secret, const kube::Ref& claim,
                             const std::string& backup) {
  daemon::Symptom symptom{
      .reason = "NewPasswordOldVolume",
      .cause = fmt::format("{} has been restored or adopted, and {} was generated anew, so the data "
                           "may know another password",
                           claim.text(), secret.text()),
      .is_problem = true};
  if (!backup.empty()) {
    symptom.fixes.push_back(
        {"Bring back the Secrets that instances of this namespace had",
         daemon::shell_words({"velero", "restore", "create", "--from-backup", backup, "--include-namespaces",
                              secret.key.ns, "--include-resources", "secrets", "--selector", runtime::owner_uid_label,
                              "--existing-resource-policy", "update", "--wait"})});
  }
  symptom.fixes.push_back({"Or put the old values into it by hand, and then say so",
                           each.shell.mark("annotate", secret, fmt::format("{}=true", checked_annotation))});
  return symptom;
}

}  // namespace

std::vector<daemon::Symptom> check_additions(const daemon::Case& each) {
  std::map<std::string, kube::Ref> by_uid;
  for (const auto& [name, entry] : read_inventory(at(each.object, "status"))) by_uid[entry.uid] = entry.ref;
  const auto is_meant_for_trimtab = [](const std::string& path) {
    return path.contains(".trimtab.dev/") || path.contains(".pequod.io/");
  };
  std::vector<daemon::Symptom> symptoms;
  for (const Json* child : each.children) {
    const auto ref = by_uid.find(kube::uid_of(*child));
    for (auto [manager, paths] : runtime::added_by_people(*child, kube::default_field_manager)) {
      std::erase_if(paths, is_meant_for_trimtab);
      if (paths.empty() || ref == by_uid.end()) continue;
      symptoms.push_back(
          {"AddedByHand",
           fmt::format("{} has added {} to {}; that stays, and would be lost if the object were made anew", manager,
                       join(paths, ", "), ref->second.text()),
           {{"Have the module render it, or remove it", each.shell.kubectl("edit", ref->second)}}});
    }
  }
  return symptoms;
}

std::vector<daemon::Symptom> check_restored_volumes(const daemon::Case& each) {
  const Inventory inventory = read_inventory(at(each.object, "status"));
  const auto was_adopted = [&](const Entry& entry) {
    return true_at(each.object, "status", "nodeStates", entry.node_id, "adopted");
  };
  std::vector<daemon::Symptom> symptoms;
  for (const Json* secret : each.children) {
    const auto made = inventory.find(identity({kube::builtin::secrets, kube::key_of(*secret)}));
    if (made == inventory.end() || !has_generated_value(*secret) || !kube::label_of(*secret, backup_label).empty() ||
        kube::annotation_of(*secret, checked_annotation) == "true" || was_adopted(made->second))
      continue;
    for (const Entry& entry : inventory | std::views::values) {
      for (const kube::Ref& ref : claims_of(each, entry.ref)) {
        const Json* claim = each.read(ref);
        if (claim == nullptr || claim->is_null()) continue;
        const std::string backup = backup_behind(each, *claim);
        const bool is_old = !backup.empty() || (ref.resource == entry.ref.resource && was_adopted(entry));
        if (is_old && !predates(each, *secret, *claim, backup))
          symptoms.push_back(new_password(each, made->second.ref, ref, backup));
      }
    }
  }
  return symptoms;
}

}  // namespace trimtab::platform
