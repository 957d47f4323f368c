#include "families/platform/api/runs.hpp"

#include <algorithm>
#include <ranges>

#include "base/hash.hpp"
#include "families/platform/api/graph.hpp"
#include "kube/names.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_requests = 50;

std::string run_form(const Json& object) {
  // What only says how it is run, or for how long it is kept, is no reason to run it again.
  Json spec = at(object, "spec");
  if (spec.is_object()) {
    for (const char* key : {"ttlSecondsAfterFinished", "suspend", "backoffLimit", "activeDeadlineSeconds"})
      spec.erase(key);
  }
  return sha256_hex(kube::key_of(object).text() + to_text(spec)).substr(0, 16);
}

TextMap requests_of(const Json& user) {
  TextMap requests;
  for (const std::string& request :
       split(kube::annotation_of(user, rerun_annotation), ',') | std::views::take(max_requests)) {
    const std::string node_id(trim(std::string_view(request).substr(0, request.find('='))));
    if (!node_id.empty()) requests[truncate(node_id, kube::max_name_length)] = sha256_hex(trim(request)).substr(0, 16);
  }
  return requests;
}

}  // namespace

Runs::Runs(const Json& status) {
  if (!at(status, "jobRuns").is_object()) return;
  for (const auto& [node_id, run] : at(status, "jobRuns").items()) {
    if (by_node_.size() < max_nodes + max_requests)
      by_node_[node_id] = {text_at(run, "form"), text_at(run, "request"), text_at(run, "outdated")};
  }
}

void Runs::store(Json& status) const {
  status.erase("jobRuns");
  for (const auto& [node_id, run] : by_node_) {
    for (const auto& [key, text] :
         {std::pair("form", run.form), {"request", run.request}, {"outdated", run.outdated}}) {
      if (!text.empty()) status["jobRuns"][node_id][key] = text;
    }
  }
}

bool Runs::has_completed(const Json& object) const {
  return !by_node_.empty() && std::ranges::contains(by_node_ | std::views::values, run_form(object), &Run::form);
}

bool Runs::is_outdated(const std::string& node_id, const std::string& uid) const {
  const auto run = by_node_.find(node_id);
  return run != by_node_.end() && !uid.empty() && run->second.outdated == uid;
}

void Runs::note_completed(const std::string& node_id, const Json& object) {
  Run& run = by_node_[node_id];
  run.form = run_form(object);
  run.outdated.clear();
}

void Runs::run_again(const std::string& node_id, const std::string& uid) {
  Run& run = by_node_[node_id];
  run.form.clear();
  run.outdated = uid;
}

Strings Runs::take_requests(const Json& user) {
  Strings node_ids;
  for (const auto& [node_id, request] : requests_of(user)) {
    if (std::exchange(by_node_[node_id].request, request) != request) node_ids.push_back(node_id);
  }
  return node_ids;
}

void Runs::keep_only(const Strings& node_ids, const Json& user) {
  const TextMap requests = requests_of(user);
  std::erase_if(by_node_, [&](const auto& run) {
    return !std::ranges::contains(node_ids, run.first) && !requests.contains(run.first);
  });
}

Json finished_run(const Json& graph, const Json& node) {
  Json object = at(node, "object");
  if (!at(graph, "status", "jobRuns").contains(text_at(node, "id")) || !Runs(at(graph, "status")).has_completed(object))
    return {};
  object["status"] = {{"succeeded", std::max<std::int64_t>(1, integer_at(object, "spec", "completions"))},
                      {"conditions", Json::array({{{"type", "Complete"}, {"status", "True"}}})}};
  return object;
}

}  // namespace trimtab::platform
