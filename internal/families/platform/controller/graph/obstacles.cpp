#include "families/platform/controller/graph/obstacles.hpp"

#include <algorithm>

#include "families/platform/plan/guard.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

/// The words of a message, in which a name, a port and an IPv4 address are each one.
Strings words_of_refusal(std::string message) {
  std::ranges::replace_if(message, [](char each) { return std::string_view("\"',;/(){}[]").contains(each); }, ' ');
  Strings words = split(message, ' ');
  for (std::string& word : words) {
    while (word.ends_with(':') || word.ends_with('.')) word.pop_back();
  }
  return words;
}

bool holds_allocation(const Json& service, const Strings& words) {
  const Json& spec = at(service, "spec");
  Strings held = strings_of(at(spec, "clusterIPs"));
  std::erase(held, "None");
  if (spec.contains("healthCheckNodePort")) held.push_back(to_text(at(spec, "healthCheckNodePort")));
  for (const Json& port : at(spec, "ports")) {
    if (port.contains("nodePort")) held.push_back(to_text(at(port, "nodePort")));
  }
  return std::ranges::find_first_of(held, words) != held.end();
}

/// The API server allocates before it validates, so a taken port hides whatever else is wrong with a Service.
Result<bool> is_otherwise_valid(const runtime::Context& context, const GraphOptions& options, Json service) {
  Json& spec = service["spec"];
  if (!spec.is_object()) return false;
  for (const char* allocated : {"clusterIP", "clusterIPs", "healthCheckNodePort"}) spec.erase(allocated);
  for (Json& port : spec["ports"]) {
    if (port.is_object()) port.erase("nodePort");
  }
  const kube::Client& reader = context.api_reader();
  const auto tried =
      (options.account ? reader.as(*options.account) : reader).dry_run().create(kube::builtin::services, service);
  if (tried || tried.error().is(kube::reasons::already_exists) || tried.error().message.contains("exceeded quota"))
    return true;
  if (tried.error().http_status / 100 == 4) return false;
  return tried.error();
}

bool is_service(const kube::Ref& ref) { return ref.resource.full_name() == kube::builtin::services.full_name(); }

/// Such as "exceeded quota: q, requested: count/services=1, used: count/services=1, limited: count/services=1".
bool exceeds_count(const Error& refusal, const kube::Resource& resource) {
  return refusal.message.contains("exceeded quota") &&
         (refusal.message.contains(fmt::format("requested: count/{}=", resource.full_name())) ||
          refusal.message.contains(fmt::format("requested: {}=", resource.plural)) ||
          refusal.message.contains(fmt::format("requested: {}.", resource.plural)));
}

}  // namespace

Result<std::vector<Entry>> obstacles_to(GraphState& state, const GraphOptions& options, const Node& node,
                                        const kube::Ref& ref, const Error& refusal, const std::vector<Entry>& leaving) {
  const Strings words = words_of_refusal(refusal.message);
  // It may also be the failure of a nested instance, into which a Service has moved under another name.
  const bool is_allocated = refusal.message.contains("already allocated");
  const bool is_refused = refusal.http_status / 100 == 4;
  // What the server says after "already", since the refused object's own name and fields come before.
  const std::size_t already = std::min(refusal.message.find("already"), refusal.message.size());
  const Strings blamed = words_of_refusal(refusal.message.substr(already));

  std::vector<Entry> obstacles;
  for (const Entry& entry : leaving) {
    const bool is_sibling = is_refused && entry.ref.resource.full_name() == ref.resource.full_name();
    const bool is_named = is_sibling && !is_allocated &&
                          (std::ranges::contains(blamed, entry.ref.key.name) ||
                           refusal.message.contains(fmt::format(" {} is already ", entry.ref.key.name)));
    const bool fills_quota =
        is_sibling && obstacles.empty() && entry.ref.key.ns == ref.key.ns && exceeds_count(refusal, ref.resource);
    if (!is_named && !fills_quota && (!is_allocated || !is_service(entry.ref))) continue;
    TRY(const auto live, state.reader.get(entry));
    if (!live || !belongs_to(state.owner, entry, *live)) continue;
    const bool stays =
        entry.policy == Deletion::Orphan || marked_deletion(*live) == Deletion::Orphan || is_protected(*live);
    if (!stays && (is_named || fills_quota || holds_allocation(*live, words))) obstacles.push_back(entry);
  }
  if (!obstacles.empty() && is_service(ref)) {
    TRY(const bool valid, is_otherwise_valid(state.context, options, node.object));
    if (!valid) obstacles.clear();
  }
  return obstacles;
}

}  // namespace trimtab::platform
