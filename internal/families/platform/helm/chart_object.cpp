#include "families/platform/helm/chart_object.hpp"

#include <algorithm>
#include <ranges>

#include "base/hash.hpp"
#include "base/yaml.hpp"
#include "families/platform/api/graph.hpp"
#include "families/platform/api/lists.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

constexpr std::string_view source_mark = "---\n# Source: ";

void drop_nulls(Json& value) {
  if (value.is_object())
    std::erase_if(value.get_ref<Json::object_t&>(), [](const auto& member) { return member.second.is_null(); });
  if (value.is_structured()) std::ranges::for_each(value, drop_nulls);
}

void fold_string_data(Json& object) {
  if (!is_secret(object) || !at(object, "stringData").is_object()) return;
  if (!std::ranges::all_of(at(object, "stringData"), &Json::is_string)) return;  // the graph refuses that by name
  for (const auto& [key, text] : text_map_of(at(object, "stringData"))) object["data"][key] = base64_encode(text);
  object.erase("stringData");
}

Json job_for(const Json& pod) {
  Json job = {{"apiVersion", "batch/v1"}, {"kind", "Job"}, {"metadata", at(pod, "metadata")}};
  job["spec"] = {{"backoffLimit", 0}, {"template", {{"spec", at(pod, "spec")}}}};
  if (text_at(pod, "spec", "restartPolicy") != "OnFailure") job["spec"]["template"]["spec"]["restartPolicy"] = "Never";
  for (const char* part : {"labels", "annotations"}) {
    for (const auto& [name, value] : text_map_of(at(pod, "metadata", part))) {
      if (!name.starts_with("helm.sh/hook")) job["spec"]["template"]["metadata"][part][name] = value;
    }
  }
  return job;
}

Result<> add_object(Json object, std::vector<Json>& objects) {
  if (object.is_object() && object.empty()) return {};
  drop_nulls(object);
  if (is_list(object) || text_at(object, "kind") == "List") {
    for (const Json& item : at(object, "items"))
      TRY_VOID(add_object(
          at(node_for_item({{"object", {{"apiVersion", at(object, "apiVersion")}, {"kind", at(object, "kind")}}}},
                           item),
             "object"),
          objects));
    return {};
  }
  const bool is_hook = !hook_events(object).empty();
  if (is_hook && kube::key_of(object).name.empty() && !text_at(object, "metadata", "generateName").empty())
    object["metadata"].merge_patch(
        {{"name", text_at(object, "metadata", "generateName") + "hook"}, {"generateName", nullptr}});
  if (text_at(object, "apiVersion").empty() || text_at(object, "kind").empty() || kube::key_of(object).name.empty())
    return invalid("it gives an object that lacks an apiVersion, a kind or a name");
  object.erase("status");
  fold_string_data(object);
  const bool is_pod =
      text_at(object, "apiVersion") == "v1" && text_at(object, "kind") == "Pod" && at(object, "spec").is_object();
  objects.push_back(is_hook && is_pod && !is_left_out(object) ? job_for(object) : std::move(object));
  return {};
}

bool is_keyed_list(const Json& list) {
  return list.is_array() && !list.empty() &&
         std::ranges::all_of(list, [](const Json& item) { return at(item, "name").is_string(); });
}

void merge_into(Json& value, const Json& patch) {
  if (is_keyed_list(patch) && is_keyed_list(value)) {
    for (const Json& item : patch) {
      const auto named =
          std::ranges::find(value, text_at(item, "name"), [](const Json& each) { return text_at(each, "name"); });
      merge_into(named == value.end() ? value.emplace_back() : *named, item);
    }
  } else if (patch.is_object()) {
    if (!value.is_object()) value = Json::object();
    for (const auto& [key, member] : patch.items()) merge_into(value[key], member);
  } else {
    value = patch;
  }
}

}  // namespace

Result<std::vector<Json>> read_chart_objects(std::string_view printed) {
  std::vector<Json> objects;
  while (!printed.empty()) {
    const std::size_t next = printed.find(fmt::format("\n{}", source_mark));
    const std::string_view text = printed.substr(0, next == std::string_view::npos ? next : next + 1);
    printed.remove_prefix(text.size());
    const std::string_view named = text.starts_with(source_mark) ? text.substr(source_mark.size()) : "";
    const std::string source = truncate(named.substr(0, named.find('\n')), 200);
    TRY(auto documents, parse_yaml_documents(text, Scalars::Typed, RepeatedKeys::LastWins).during(source));
    for (Json& document : documents) TRY_VOID(add_object(std::move(document), objects).during(source));
  }
  return objects;
}

std::string name_in_chart(const Json& object) { return text_at(object, "kind") + "/" + kube::key_of(object).name; }

Strings hook_events(const Json& object) {
  Strings events = split(kube::annotation_of(object, hook_annotation), ',');
  for (std::string& event : events) event = lowercase(trim(event));
  return events;
}

bool is_left_out(const Json& object) {
  const Strings events = hook_events(object);
  return !events.empty() && std::ranges::none_of(events, [](const std::string& event) {
    return event.ends_with("-install") || event.ends_with("-upgrade");
  });
}

void patch_object(Json& object, const Json& patch) {
  merge_into(object, patch);
  drop_nulls(object);
  fold_string_data(object);
}

}  // namespace trimtab::platform
