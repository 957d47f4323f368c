#include "runtime/kinds/kinds.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "base/system.hpp"
#include "base/yaml.hpp"
#include "kube/conditions.hpp"
#include "kube/object.hpp"
#include "runtime/kinds/entry.hpp"

namespace trimtab::runtime {
namespace {

constexpr std::size_t max_entries = 1000;

const Json& compiled_in_entries() {
  static const Json entries = parse_yaml(
#include "table.inc"
                                  )
                                  .value();
  return entries;
}

bool is_among(std::string_view name, const Strings& patterns) {
  return patterns.empty() || std::ranges::any_of(patterns, [&](std::string_view pattern) {
           return pattern.starts_with('*') ? name.ends_with(pattern.substr(1)) : name == pattern;
         });
}

}  // namespace

class Kinds::Table {
 public:
  explicit Table(Json entries) : entries_(std::move(entries)) {
    for (const Json& entry : entries_)
      scopes_.emplace_back(strings_of(at(entry, "groups")), strings_of(at(entry, "kinds")));
  }

  const Kind& of(std::string_view group, std::string_view name) {
    std::vector<std::size_t> matching;
    for (std::size_t index = 0; index < scopes_.size(); ++index) {
      if (is_among(name, scopes_[index].second) && is_among(group, scopes_[index].first)) matching.push_back(index);
    }
    const std::scoped_lock lock(mutex_);
    const auto [known, is_new] = kinds_.try_emplace(matching);
    if (Problems checked_before; is_new) {
      for (const std::size_t index : matching) add_entry(Field(entries_[index], checked_before), known->second);
    }
    return known->second;
  }

 private:
  Json entries_;
  std::vector<std::pair<Strings, Strings>> scopes_;
  std::mutex mutex_;
  /// By the entries that make them up, so that names which users invent take no room.
  std::map<std::vector<std::size_t>, Kind> kinds_;
};

Kinds::Kinds() {
  static const auto compiled_in = std::make_shared<Table>(compiled_in_entries());
  table_ = compiled_in;
}

Result<Kinds> Kinds::load(const std::string& file) {
  if (file.empty()) return Kinds();
  TRY(const std::string text, read_file(file, mebibyte));
  TRY(const Json entries, parse_yaml(text).during(file));
  return extended_by(entries).during(file);
}

Result<Kinds> Kinds::extended_by(const Json& entries) {
  if (entries.size() > max_entries) return invalid(fmt::format("kinds: must have at most {} entries", max_entries));
  Problems problems;
  Json all = compiled_in_entries();
  for (Kind any; const Field& entry : Field(entries, problems, "kinds").items()) {
    add_entry(entry, any);
    all.push_back(entry.json());
  }
  TRY_VOID(problems.verdict(trimtab::reasons::invalid));
  Kinds kinds;
  kinds.table_ = std::make_shared<Table>(std::move(all));
  return kinds;
}

const Kind& Kinds::of(std::string_view group, std::string_view kind) const { return table_->of(group, kind); }

const Kind& Kinds::of(const Json& object) const { return of(kube::group_of(object), text_at(object, "kind")); }

bool Test::passes(const Json& object) const {
  if (condition.empty()) {
    return std::ranges::any_of(path.values(object), [&](const Json& value) {
      return is.is_null() ? !value.empty() && value != Json("") : std::ranges::contains(is, value);
    });
  }
  const Json& found = kube::find_condition(at(object, "status"), condition);
  return text_at(found, "status") == status &&
         (reasons.empty() || std::ranges::contains(reasons, text_at(found, "reason")));
}

bool passes_all(const Tests& tests, const Json& object) {
  return !tests.empty() && std::ranges::all_of(tests, [&](const Test& test) { return test.passes(object); });
}

bool FieldRule::holds(const Json& desired, const Json& live) const {
  return (when.empty() || passes_all(when, live)) && !passes_all(unless, desired);
}

bool Kind::means_immutable(const FieldError& refusal) const {
  const auto has = [&](const std::string& words) { return refusal.message.contains(words); };
  const auto ends_in = [&](const std::string& words) {
    return refusal.message.ends_with(words) || refusal.message.ends_with(words + ".") || has(words + " after") ||
           has(words + " once");
  };
  // An admission policy names no field, and a rule of a custom kind may judge the direction of a change.
  return !refusal.path.empty() && std::ranges::none_of(not_immutable_when, has) &&
         (built_in || std::ranges::any_of(immutable_when, ends_in));
}

}  // namespace trimtab::runtime
