#include "families/spawner/sources/linear.hpp"

#include <algorithm>

#include "families/spawner/sources/item.hpp"

namespace trimtab::spawner {
namespace {

std::string linear_issue_id(const Json& data) {
  const std::string id = text_at(data, "issue", "id");
  return id.empty() ? text_at(data, "issueId") : id;
}

/// A comment's payload does not carry the labels of its issue.
Result<Strings> look_up_linear_labels(WebApi& linear, const std::string& issue) {
  TRY(const Json data, linear.query("query($id: String!) { issue(id: $id) { labels(first: 250) { nodes { name } } } }",
                                    {{"id", issue}}));
  Strings names;
  for (const Json& label : at(data, "issue", "labels", "nodes")) names.push_back(text_at(label, "name"));
  return names;
}

/// An update names the earlier state and labels by their ids alone, so those that a payload shows are remembered.
void note_linear_names(const Json& payload, TextMap& names) {
  constexpr std::size_t most = 10'000;
  if (names.size() >= most) names.clear();
  const auto note = [&](const Json& named) {
    if (named.contains("id")) names[text_at(named, "id")] = text_at(named, "name");
  };
  note(at(payload, "data", "state"));
  for (const Json& label : at(payload, "data", "labels")) note(label);
}

/// Whether the filter's states and labels held already before this update. A name that is not known is taken to have
/// kept it false.
bool held_before(const Json& payload, const LinearSource::Filter& filter, const Strings& labels, const TextMap& names) {
  const Json& earlier = at(payload, "updatedFrom");
  if (!filter.states.empty() && earlier.contains("stateId")) {
    const auto state = names.find(text_at(earlier, "stateId"));
    if (state == names.end() || !has_name(filter.states, state->second)) return false;
  }
  if (!earlier.contains("labelIds")) return labels_match(labels, filter.labels, filter.exclude_labels);
  Strings had;
  for (const std::string& id : strings_of(at(earlier, "labelIds"))) {
    if (names.contains(id)) had.push_back(names.at(id));
    if (!names.contains(id) && !filter.exclude_labels.empty()) return false;
  }
  return labels_match(had, filter.labels, filter.exclude_labels);
}

}  // namespace

WebApiOptions linear_options(std::string base_url, std::string api_key) {
  return {.service = "Linear",
          .base_url = std::move(base_url),
          .authorization = [key = std::move(api_key)] { return key; },
          .credentials = "the key in LINEAR_API_KEY",
          .deadline = 4s};  // Linear waits 5 s for the answer to a delivery
}

Result<LinearDelivery> LinearDelivery::of(std::string id, Json payload) {
  std::string event = lowercase(text_at(payload, "type"));
  if (event.empty() || event.size() > 64 ||
      event.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789") != std::string::npos)
    return invalid("the payload must be a JSON object with a type, such as Issue");
  std::optional<Strings> labels;
  for (const Json* holder : {&at(payload, "data", "issue"), &at(payload, "data")}) {
    if (at(*holder, "labels").is_array() && (!labels || !at(*holder, "labels").empty())) labels = label_names(*holder);
  }
  return LinearDelivery{std::move(id), std::move(event), std::move(payload), std::move(labels)};
}

Result<> LinearDelivery::check_fresh(Timestamp present) const {
  const std::int64_t sent = integer_at(payload, "webhookTimestamp");
  const std::int64_t received = present.time_since_epoch() / 1ms;
  constexpr std::int64_t tolerance = 1min / 1ms;
  if (sent >= received - tolerance && sent <= received + tolerance) return {};
  return invalid("webhookTimestamp is missing, or not within a minute of the receiver's clock");
}

bool LinearDelivery::concerns(const LinearSource& source) const { return has_name(source.types, event); }

Result<std::optional<Work>> LinearDelivery::work_for(const LinearSource& source, const Lookups& lookups,
                                                     Vetting& /*vetting*/) {
  note_linear_names(payload, *lookups.linear_names);
  if (source.filters.empty()) return Work{.variables = variables()};
  const Json& data = at(payload, "data");
  // What belongs to an issue, such as a comment, has that one's labels as conditions.
  const bool is_edit = payload.contains("updatedFrom") && linear_issue_id(data).empty();
  for (const LinearSource::Filter& filter : source.filters) {
    if ((!filter.type.empty() && !same_name(filter.type, event)) ||
        (!filter.action.empty() && !same_name(filter.action, text_at(payload, "action"))) ||
        (!filter.states.empty() && !has_name(filter.states, text_at(data, "state", "name"))))
      continue;
    const bool tests_labels = !filter.labels.empty() || !filter.exclude_labels.empty();
    if (tests_labels && !labels && lookups.linear != nullptr && !linear_issue_id(data).empty()) {
      TRY(labels, look_up_linear_labels(*lookups.linear, linear_issue_id(data)));
    }
    const Strings present = labels.value_or(Strings());
    const bool must_turn = is_edit && (tests_labels || !filter.states.empty());
    if (labels_match(present, filter.labels, filter.exclude_labels) &&
        !(must_turn && held_before(payload, filter, present, *lookups.linear_names)))
      return Work{.variables = variables()};
  }
  return std::nullopt;
}

Json LinearDelivery::variables() const {
  const Json& data = at(payload, "data");
  Json all = TextMap{{"Kind", "LinearWebhook"},
                     {"Type", text_at(payload, "type")},
                     {"Action", text_at(payload, "action")},
                     {"ID", text_at(data, "id")},
                     {"Title", text_at(data, "title")},
                     {"Body", text_at(data, data.contains("body") ? "body" : "description")},
                     {"URL", text_at(payload, "url")},
                     {"State", text_at(data, "state", "name")},
                     {"Labels", join(labels.value_or(Strings()), ", ")},
                     {"IssueID", linear_issue_id(data)}};
  all["Payload"] = payload;
  return all;
}

}  // namespace trimtab::spawner
