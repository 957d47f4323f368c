#include "families/platform/plan/inventory.hpp"

#include <algorithm>
#include <ranges>

#include "families/platform/api/names.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* format_2_served = "trimtab.dev/served";
constexpr const char* format_2_revision = "trimtab.dev/current-revision";
/// A record may be forged, and each kind in it costs a watch.
constexpr std::size_t max_recorded_kinds = 64;

Entry read_entry(const Json& stored) {
  const kube::Key key{text_at(stored, "namespace"), text_at(stored, "name")};
  Entry entry{.node_id = text_at(stored, "id"),
              .ref = {{text_at(stored, "group"), text_at(stored, "version"), text_at(stored, "kind"),
                       text_at(stored, "resource"), !key.ns.empty()},
                      key},
              .wave = static_cast<int>(integer_at(stored, "wave")),
              .policy = deletion_named(text_at(stored, "deletionPolicy")),
              .guarded = true_at(stored, "guarded") || true_at(stored, "confirm"),
              .claimed = true_at(stored, "claimed"),
              .local = true_at(stored, "local"),
              .uid = text_at(stored, "uid"),
              .accepted = true_at(stored, "accepted"),
              .needed_by = strings_of(at(stored, "neededBy"))};
  if (stored.contains("replicas")) entry.replicas = integer_at(stored, "replicas");
  if (true_at(stored, "confirm")) entry.policy = Deletion::Confirm;  // as formats 1 and 2 have it
  if (true_at(stored, "orphan")) entry.policy = Deletion::Orphan;
  if (text_at(stored, "origin") == "Inherited") entry.origin = Entry::Origin::Inherited;
  if (text_at(stored, "origin") == "Recorded") entry.origin = Entry::Origin::Recorded;
  return entry;
}

/// What the inventory and the record both have.
Json entry_json(const Entry& entry) {
  const auto& [resource, key, subresource] = entry.ref;
  Json stored = {{"id", entry.node_id},   {"version", resource.version},
                 {"kind", resource.kind}, {"resource", resource.plural},
                 {"name", key.name},      {"wave", entry.wave}};
  if (!resource.group.empty()) stored["group"] = resource.group;
  if (!key.ns.empty()) stored["namespace"] = key.ns;
  if (entry.policy != Deletion::Default) stored["deletionPolicy"] = name_of(entry.policy);
  if (entry.has_existed()) stored["uid"] = entry.uid;
  if (!entry.needed_by.empty()) stored["neededBy"] = entry.needed_by;
  return stored;
}

Json lasting_of_graph(const Json& status) {
  return status.contains("guardedObjects")
             ? runtime::status_fields(status, {"guardedObjects", "spentConsents", "jobRuns"})
             : Json::object();
}

Json lasting_of_instance(const Json& status) {
  return runtime::status_fields(
      status, {"guardedObjects", "spentConsents", "jobRuns", "revision", "lastMove", "chartReleases"});
}

Result<std::optional<runtime::Record>> convert_served(const Json& object) {
  const std::string served = kube::annotation_of(object, format_2_served);
  const std::string revision = kube::annotation_of(object, format_2_revision);
  if (served.empty() && revision.empty()) return std::nullopt;
  const Json entries = parse_json(served.empty() ? "{}" : served).value_or(Json());
  if (!entries.is_object()) return runtime::unreadable_record(format_2_served);
  Json status = Json::object();
  if (!revision.empty()) status["revision"] = revision;
  for (const auto& [name, entry] : entries.items()) {
    const std::string api_version = text_at(entry, "apiVersion");
    const std::string key = name.substr(name.find(' ') + 1);
    const std::size_t slash = key.find('/');
    // It has no UID of the object, so the instance's stands in for one.
    status["guardedObjects"].push_back(
        entry_json({.ref = {{kube::group_of(entry), api_version.substr(api_version.find('/') + 1),
                             text_at(entry, "kind"), name.substr(0, name.find_first_of(". "))},
                            {slash == std::string::npos ? "" : key.substr(0, slash), key.substr(slash + 1)}},
                    .uid = text_at(entry, "for")}));
  }
  return runtime::Record{kube::key_of(object), kube::uid_of(object), std::move(status)};
}

/// The text under every key that ends in "name", as references have.
void gather_names(const Json& value, std::set<std::string>& names) {
  if (!value.is_structured()) return;
  for (const auto& [key, member] : value.items()) {
    if (member.is_string() && (key == "name" || key.ends_with("Name"))) names.insert(text_of(member));
    if (key != "metadata") gather_names(member, names);
  }
}

}  // namespace

std::string identity(const kube::Ref& ref) { return ref.resource.full_name() + " " + ref.key.text(); }

Inventory read_inventory(const Json& status) {
  Inventory inventory;
  for (const Json& stored : at(status, "inventory")) {
    Entry entry = read_entry(stored);
    inventory[identity(entry.ref)] = entry;
  }
  return inventory;
}

void write_inventory(Json& status, const Inventory& inventory) {
  Json& list = status["inventory"] = Json::array();
  for (const Entry& entry : inventory | std::views::values) {
    Json& stored = list.emplace_back(entry_json(entry));
    for (const auto& [name, holds] : {std::pair("guarded", entry.guarded),
                                      {"claimed", entry.claimed},
                                      {"local", entry.local},
                                      {"accepted", entry.accepted}}) {
      if (holds) stored[name] = true;
    }
    if (entry.replicas) stored["replicas"] = *entry.replicas;
    if (entry.origin != Entry::Origin::Made)
      stored["origin"] = entry.origin == Entry::Origin::Inherited ? "Inherited" : "Recorded";
  }
}

Inventory read_guarded(const Json& status) {
  Inventory inventory;
  std::set<kube::Resource> kinds;
  for (const Json& stored : at(status, "guardedObjects")) {
    Entry entry = read_entry(stored);
    const auto& [resource, key, subresource] = entry.ref;
    const bool is_sound = kube::is_dns_label(resource.plural) && kube::is_dns_label(resource.version) &&
                          (resource.group.empty() || kube::is_dns_subdomain(resource.group)) &&
                          (key.ns.empty() || kube::is_dns_label(key.ns)) && !key.name.empty() &&
                          !key.name.contains('/');
    if (!is_sound || !entry.has_existed()) continue;
    kinds.insert(resource);
    if (kinds.size() > max_recorded_kinds || inventory.size() == 2 * max_nodes) break;
    entry.guarded = true;
    entry.accepted = false;
    entry.replicas.reset();
    entry.origin = Entry::Origin::Recorded;
    if (entry.policy == Deletion::Delete) entry.policy = Deletion::Default;
    inventory[identity(entry.ref)] = entry;
  }
  return inventory;
}

void write_guarded(Json& status, const Inventory& inventory) {
  status.erase("guardedObjects");
  for (const Entry& entry : inventory | std::views::values) {
    if (entry.guarded && entry.has_existed()) status["guardedObjects"].push_back(entry_json(entry));
  }
}

const runtime::RecordSpec& instance_record() {
  static const runtime::RecordSpec spec{lasting_of_instance, convert_served, {format_2_served, format_2_revision}};
  return spec;
}

const runtime::RecordSpec& graph_record() {
  static const runtime::RecordSpec spec{lasting_of_graph, convert_served, {format_2_served}};
  return spec;
}

std::map<std::string, Strings> dependents_of(const std::vector<Node>& nodes, const std::set<std::string>& ids,
                                             std::size_t most) {
  std::map<std::string, Strings> found;
  if (ids.empty()) return found;
  std::multimap<std::string, std::string> id_by_name;
  for (const Node& node : nodes) {
    if (ids.contains(node.id)) id_by_name.emplace(kube::key_of(node.object).name, node.id);
  }
  std::multimap<std::string, std::string> direct;
  for (const Node& node : nodes) {
    for (const std::string& id : node.depends_on) direct.emplace(id, node.id);
    std::set<std::string> names;
    gather_names(node.object, names);
    for (const std::string& name : names) {
      for (auto [each, end] = id_by_name.equal_range(name); each != end; ++each) direct.emplace(each->second, node.id);
    }
  }
  for (const std::string& id : ids) {
    Strings reached{id};
    for (std::size_t index = 0; index < reached.size() && reached.size() <= most; ++index) {
      for (auto [each, end] = direct.equal_range(reached[index]); each != end; ++each) {
        if (!std::ranges::contains(reached, each->second)) reached.push_back(each->second);
      }
    }
    found[id] = reached.size() > most ? Strings{every_node} : Strings(reached.begin() + 1, reached.end());
  }
  return found;
}

}  // namespace trimtab::platform
