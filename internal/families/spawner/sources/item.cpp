#include "families/spawner/sources/item.hpp"

#include <algorithm>

#include "families/spawner/api/pattern.hpp"

namespace trimtab::spawner {

Json Item::variables() const {
  Json all = TextMap{{"ID", id},
                     {"Title", title},
                     {"Body", body},
                     {"URL", url},
                     {"Kind", kind},
                     {"Labels", join(labels, ", ")},
                     {"Comments", comments},
                     {"Branch", branch},
                     {"ReviewState", review_state},
                     {"ReviewComments", review_comments},
                     {"Time", time},
                     {"Schedule", schedule}};
  all["Number"] = number;
  return all;
}

Json with_common_variables(Json variables, std::string_view trigger_type, Timestamp time) {
  variables.emplace("TriggerType", trigger_type);
  variables.emplace("TriggerTime", format_time(time));
  variables.emplace("ChangedFiles", Json::array());
  // clang-format off
  for (const char* name : {
      "Action", "Body", "Branch", "CheckApp", "CheckName", "CheckRunURL", "CommentBody", "CommentURL", "Comments",
      "Conclusion", "Event", "HeadSHA", "IssueID", "Labels", "Number", "Payload", "Ref", "RefType", "Repository",
      "RepositoryName", "RepositoryOwner", "ReviewComments", "ReviewState", "Schedule", "Sender", "State", "Tag",
      "Time", "Type", "URL"})
    variables.emplace(name, "");
  // clang-format on
  return variables;
}

Item tick_item(const CronSource& source, Timestamp tick) {
  const std::string time = format_time(tick);
  std::string id = time.substr(0, std::string_view("2000-01-01T00:00").size());
  std::erase_if(id, [](char c) { return c == '-' || c == ':'; });
  std::ranges::replace(id, 'T', '-');
  return {.id = id, .title = time, .time = time, .schedule = source.expression};
}

std::string join_comments(Strings comments, Keep keep) {
  if (keep == Keep::Newest) std::ranges::reverse(comments);
  std::size_t size = 0;
  const auto overflows = [&](const std::string& comment) { return (size += comment.size()) > max_comment_bytes; };
  comments.erase(std::ranges::find_if(comments, overflows), comments.end());
  if (keep == Keep::Newest) std::ranges::reverse(comments);
  return join(comments, "\n---\n");
}

Strings label_names(const Json& issue) {
  Strings names;
  for (const Json& label : at(issue, "labels")) names.push_back(text_at(label, "name"));
  return names;
}

bool has_name(const Strings& names, std::string_view name) {
  return std::ranges::any_of(names, [&](const std::string& one) { return same_name(one, name); });
}

bool labels_match(const Strings& labels, const Strings& wanted, const Strings& unwanted) {
  const auto has = [&](const std::string& label) { return has_name(labels, label); };
  return std::ranges::all_of(wanted, has) && std::ranges::none_of(unwanted, has);
}

}  // namespace trimtab::spawner
