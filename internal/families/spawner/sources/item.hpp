#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"
#include "families/spawner/api/source.hpp"
#include "families/spawner/sources/work.hpp"

namespace trimtab::spawner {

/// One thing that a source has found, and that may become a Task.
struct Item {
  std::string id;
  std::int64_t number = 0;
  std::string title;
  std::string body;
  std::string url;
  std::string kind = "Issue";
  Strings labels;
  std::string comments;
  std::string branch;
  std::string review_state;
  std::string review_comments;
  std::string time;
  std::string schedule;
  /// When it was last asked for. Later than the end of its Task, this starts it again.
  std::optional<Timestamp> triggered;
  std::optional<Subject> subject;

  /// What templates see.
  Json variables() const;
};

using Items = std::vector<Item>;

/// Adds what every source gives: `TriggerType`, `TriggerTime`, and as empty each variable of the other sources.
Json with_common_variables(Json variables, std::string_view trigger_type, Timestamp time);

/// Those that a Task's name may be made of. One that changed with each poll would spawn its item each time.
inline Json lasting_variables(Json variables) {
  variables.erase("TriggerTime");
  return variables;
}

Item tick_item(const CronSource& source, Timestamp tick);

enum class Keep : std::uint8_t { Oldest, Newest };

inline constexpr std::size_t max_comment_bytes = 65'536;

/// As many whole comments as fit in 64 KiB, in their order, with a rule between them.
std::string join_comments(Strings comments, Keep keep);

/// The `name` of each of an issue's `labels`.
Strings label_names(const Json& issue);

/// Whether a label or login is among `names`, in any case.
bool has_name(const Strings& names, std::string_view name);

/// Whether `labels` has all of `wanted` and none of `unwanted`.
bool labels_match(const Strings& labels, const Strings& wanted, const Strings& unwanted);

}  // namespace trimtab::spawner
