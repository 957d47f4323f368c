#include "families/platform/plan/feedback.hpp"

#include <algorithm>
#include <map>

#include "base/hash.hpp"
#include "base/time.hpp"

namespace trimtab::platform {
namespace {

/// An object that has been left alone for this long was not changed by its last write.
constexpr Duration settling_time = 10s;

/// Empty if the nodes have the same object.
std::string changed_field(const Json& before, const Json& after) {
  if (!before.contains("object") || !after.contains("object")) return "";
  const Json changes = Json::diff(at(before, "object"), at(after, "object"));
  if (changes.empty()) return at(before, "encrypted") == at(after, "encrypted") ? "" : "data";
  Strings steps;
  for (Json::json_pointer place(text_at(changes.front(), "path")); !place.empty(); place.pop_back())
    steps.insert(steps.begin(), place.back());
  return truncate(join(steps, "."), 300);
}

}  // namespace

Json hashes_of(const Json& given) {
  Json hashes = Json::object();
  for (const auto& [id, value] : given.items()) hashes[id] = sha256_hex(to_text(value)).substr(0, 8);
  return hashes;
}

Result<Json> follow_feedback(const Json& stored, const Json& desired, const Json& hashes) {
  const Json& before = at(stored, "spec");
  const Json& after = at(desired, "spec");
  Json feedback = {{"seen", hashes}};
  if (at(before, "inputHash") != at(after, "inputHash") || at(before, "revision") != at(after, "revision"))
    return feedback;

  const Json& counts = at(before, "feedback", "changes");
  const auto time_of = [](const Json& spec) { return parse_time(text_at(spec, "renderedAt")).value_or(Timestamp()); };
  const bool is_stopped = std::ranges::contains(counts, Json(max_self_fed_changes));
  bool goes_on = is_stopped || time_of(after) - time_of(before) <= settling_time;
  for (const auto& [id, hash] : hashes.items())
    goes_on &= is_stopped || counts.contains(id) || at(before, "feedback", "seen", id) == hash;
  if (goes_on && counts.is_object()) feedback["changes"] = counts;

  std::map<std::string, const Json*> earlier;
  for (const Json& node : at(before, "nodes")) earlier[text_at(node, "id")] = &node;
  for (const Json& node : at(after, "nodes")) {
    const std::string id = text_at(node, "id");
    const std::string field = earlier.contains(id) ? changed_field(*earlier.at(id), node) : "";
    if (field.empty()) continue;
    const std::int64_t count = integer_at(feedback, "changes", id) + 1;
    if (count > max_self_fed_changes) {
      return terminal_error(
          "FeedbackLoop",
          fmt::format(
              "node {}: {} has changed {} times in a row, each time because of the last. It is made of a live value "
              "that writing it changes, so it stays as it is until the module or the spec changes",
              id, field, max_self_fed_changes));
    }
    feedback["changes"][id] = count;
  }
  return feedback;
}

}  // namespace trimtab::platform
