#include "bench/floor.hpp"

#include "bench/workload.hpp"
#include "families/sriov/attachment.hpp"
#include "kube/conditions.hpp"

namespace trimtab::bench {
namespace {

constexpr const char* unvalidated = "?fieldValidation=Ignore";

Result<> merge(const kube::Client& client, const kube::Ref& ref, const Json& patch) {
  TRY_VOID(client.send({.method = "PATCH",
                        .target = kube::path_of(ref) + unvalidated,
                        .headers = {{"Content-Type", "application/merge-patch+json"}},
                        .body = to_text(patch)}));
  return {};
}

Json child_of(const Json& parent, const kube::Resource& resource, Json child) {
  const kube::Key key = kube::key_of(parent);
  child.merge_patch(kube::new_object(resource, key));
  child["metadata"]["ownerReferences"].push_back({{"apiVersion", at(parent, "apiVersion")},
                                                  {"kind", at(parent, "kind")},
                                                  {"name", key.name},
                                                  {"uid", kube::uid_of(parent)}});
  return child;
}

/// Has the API server send every change of that kind, and reads none.
Result<std::jthread> overhear(const kube::Client& client, const kube::Resource& resource) {
  TRY(const kube::Page page, client.list_page({resource}));
  return std::jthread([=, from = page.resource_version](const std::stop_token& stop) {
    std::ignore = client.until(stop).watch({resource}, from, 1h, [](std::string_view) { return true; });
  });
}

struct Floor {
  kube::Resource resource;
  FloorRequests finish;
  std::vector<kube::Resource> overheard;
};

}  // namespace

Result<> run_floor(const std::string& requests) {
  const std::map<std::string, Floor> known{
      {"networks", {sriov::sriov_networks, finish_network}},
      {"networks-applied",
       {sriov::sriov_networks, finish_network_by_apply, {sriov::sriov_networks, sriov::attachments}}},
      {"sites", {graphs({}).resource, finish_site}},
      {"sites-with-graphs", {graphs({}).resource, finish_site_with_graph}},
      {"shops", {shops({}).resource, finish_shop}}};
  if (!known.contains(requests)) return invalid("no floor sends " + requests);
  const auto& [resource, finish, overheard] = known.at(requests);
  TRY(const kube::Client client, kube::Client::open(kube::ConfigChoice()));
  std::vector<std::jthread> watches;
  for (const kube::Resource& kind : overheard) {
    TRY(watches.emplace_back(), overhear(client, kind));
  }
  TRY(const auto backlog, client.list({resource}));
  TRY_VOID(on_eight_connections(backlog.size(), [&](std::size_t index) { return finish(client, backlog[index]); }));

  // Watched only from here on, so that the backlog causes it no events.
  TRY(const kube::Page page, client.list_page({resource}));
  std::string unread;
  Result<> finished;
  TRY_VOID(client.watch({resource}, page.resource_version, 1h, [&](std::string_view bytes) {
    unread += bytes;
    for (std::size_t end = 0; finished && (end = unread.find('\n')) != std::string::npos; unread.erase(0, end + 1)) {
      const Json event = parse_json(std::string_view(unread).substr(0, end)).value_or(Json());
      if (text_at(event, "type") == "ADDED") finished = finish(client, at(event, "object"));
    }
    return finished.has_value();
  }));
  return finished;
}

Result<> hold(const kube::Client& client, const kube::Ref& ref, const TextMap& annotations) {
  return merge(client, ref,
               {{"metadata", {{"finalizers", Strings{"example.com/floor"}}, {"annotations", annotations}}}});
}

Result<> create_child(const kube::Client& client, const kube::Resource& resource, const Json& parent, Json child) {
  TRY_VOID(client.send({.method = "POST",
                        .target = kube::path_of({resource, {.ns = kube::key_of(parent).ns}}) + unvalidated,
                        .headers = {{"Content-Type", "application/json"}},
                        .body = to_text(child_of(parent, resource, std::move(child)))}));
  return {};
}

Result<> apply_child(const kube::Client& client, const kube::Resource& resource, const Json& parent, Json child) {
  TRY_VOID(client.send({.method = "PATCH",
                        .target = kube::path_of({resource, kube::key_of(parent)}) + unvalidated + "&fieldManager=floor",
                        .headers = {{"Content-Type", "application/apply-patch+yaml"}},
                        .body = to_text(child_of(parent, resource, std::move(child)))}));
  return {};
}

Result<> report(const kube::Client& client, const kube::Ref& ref, bool ready, Json status) {
  kube::set_condition(status, {"Ready", kube::truth(ready), "Floor"}, 1);
  return merge(client, ref.sub("status"), {{"status", std::move(status)}});
}

}  // namespace trimtab::bench
