#include "inspect/tree/reader.hpp"

#include "kube/builtin.hpp"
#include "runtime/apply/managed_fields.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::inspect {

Reader::Reader(kube::Client client, Marks marks, Lister lister)
    : client_(std::move(client)), marks_(std::move(marks)), lister_(std::move(lister)) {
  if (lister_) return;
  lister_ = [this](const kube::Selection& selection) -> Result<std::vector<Json>> {
    std::vector<Json> objects;
    kube::Page page;
    do {
      TRY(page, client_.list_page(selection, page.next));
      for (Json& object : page.items) objects.push_back(slimmed(std::move(object)));
    } while (!page.next.empty());
    return objects;
  };
}

void Reader::fill(Listing& listing, const std::function<Result<std::vector<Json>>()>& read) {
  auto objects = contact_ ? read() : contact_.error();
  if (objects) {
    listing.objects = *std::move(objects);
  } else if (!kube::is_not_found(objects.error())) {
    listing.failure = objects.error();
    note_contact(objects.error());
  }
}

const Listing& Reader::list(kube::Selection selection, const std::string& purpose) {
  const kube::Resource& resource = selection.resource;
  if (!resource.namespaced) selection.ns.clear();
  for (const kube::Resource& opaque : {kube::builtin::secrets, kube::builtin::config_maps, kube::builtin::crds})
    selection.metadata_only |= resource.full_name() == opaque.full_name();
  // Most of a cluster's pods, ReplicaSets and Jobs are nothing to do with trimtab.
  const bool is_mostly_ours = !selection.labels.empty() || resource.group.contains('.');
  if (all_namespaces_ && is_mostly_ours && !selection.ns.empty()) {
    kube::Selection everywhere = selection;
    everywhere.ns.clear();
    if (const Listing& all = list(std::move(everywhere), ""); !all.failure) return all;
  }

  const auto [entry, fresh] = listings_.try_emplace(selection);
  Listing& listing = entry->second;
  if (fresh) {
    fill(listing, [&] { return lister_(selection); });
    for (const Json& object : listing.objects) {
      for (const std::string& owner : marks_.owners_of(object)) listing.by_owner.emplace(owner, &object);
    }
  }
  if (listing.failure) skip(purpose, *listing.failure);
  return listing;
}

const Json* Reader::get(const kube::Ref& ref, const std::string& purpose) {
  const auto [entry, fresh] = objects_.try_emplace(kube::path_of(ref));
  Result<Json>& object = entry->second;
  if (fresh) {
    if (auto found = contact_ ? client_.get(ref) : contact_.error()) {
      object = *found ? slimmed(**std::move(found)) : Json();
    } else {
      object = found.error();
      note_contact(found.error());
    }
  }
  if (object) return &*object;
  skip(purpose, object.error());
  return nullptr;
}

Result<std::vector<Json>> Reader::list_warnings(const std::string& ns) const {
  std::vector<Json> events;
  std::string next;
  do {
    const std::string query = query_string({{"fieldSelector", "type=Warning"}, {"limit", "500"}, {"continue", next}});
    TRY(const std::string body, client_.send({.target = kube::path_of({kube::builtin::events, {ns}}) + query}));
    TRY(const Json page, parse_json(body));
    for (Json event : at(page, "items")) {
      event.erase("metadata");
      events.push_back(std::move(event));
    }
    next = text_at(page, "metadata", "continue");
  } while (!next.empty());
  return events;
}

std::vector<const Json*> Reader::warnings(const std::string& ns, const std::string& uid) {
  const auto events_in = [&](const std::string& place) -> const Listing& {
    const auto [entry, fresh] = warnings_.try_emplace(place);
    Listing& listing = entry->second;
    if (!fresh) return listing;
    fill(listing, [&] { return list_warnings(place); });
    for (const Json& event : listing.objects) listing.by_owner.emplace(text_at(event, "involvedObject", "uid"), &event);
    return listing;
  };
  // The events of a cluster-scoped object are in "default".
  const std::string home = ns.empty() ? "default" : ns;
  const Listing& events = events_in(all_namespaces_ && !events_in("").failure ? "" : home);
  if (events.failure) skip("recent warnings", *events.failure);
  std::vector<const Json*> found;
  for (auto [entry, end] = events.by_owner.equal_range(uid); entry != end; ++entry) found.push_back(entry->second);
  return found;
}

void Reader::skip(const std::string& purpose, const Error& why) {
  if (!purpose.empty()) skipped_.try_emplace(purpose, why.message);
}

void Reader::note_contact(const Error& error) {
  const bool lost = error.http_status == 401 || (error.http_status == 0 && !error.terminal);
  if (lost && contact_) contact_ = error;
}

Json slimmed(Json object) {
  const std::string api_version = text_at(object, "apiVersion");
  const bool is_edited_child = !kube::label_of(object, runtime::owner_uid_label).empty() &&
                               !runtime::added_by_people(object, kube::default_field_manager).empty();
  if (!is_edited_child && (api_version == "v1" || api_version == "apps/v1" || api_version == "batch/v1"))
    object["metadata"].erase("managedFields");
  if (api_version == "v1" && text_at(object, "kind") != kube::builtin::persistent_volume_claims.kind) {
    for (const char* bulk : {"spec", "data", "binaryData"}) object.erase(bulk);
  }
  return object;
}

}  // namespace trimtab::inspect
