#include "families/spawner/programs/attempts.hpp"

#include <algorithm>

#include "families/spawner/api/kinds.hpp"

namespace trimtab::spawner {
namespace {

/// Enough doublings to take a second past a day.
constexpr std::int64_t most_failures = 17;

Duration pause_after(std::int64_t failures, Duration poll) {
  constexpr Duration longest = 24h;
  return poll >= longest ? poll : std::min(poll * (std::int64_t{1} << failures), longest);
}

}  // namespace

Attempts Attempts::of(const Json& stored) {
  Attempts read;
  for (const auto& [name, attempt] : stored.items()) {
    read.attempts_[name] = {std::clamp<std::int64_t>(integer_at(attempt, "failures"), 0, most_failures),
                            parse_time(text_at(attempt, "ended")), parse_time(text_at(attempt, "gone"))};
  }
  return read;
}

Json Attempts::json() const {
  Json all;
  for (const auto& [name, attempt] : attempts_) {
    Json& entry = all[name] = Json{{"failures", attempt.failures}};
    if (attempt.ended) entry["ended"] = format_time(*attempt.ended);
    if (attempt.gone) entry["gone"] = format_micro_time(*attempt.gone);
  }
  return all;
}

void Attempts::observe(const std::map<std::string, Json>& present, const std::vector<Json>& departed, Timestamp time) {
  const auto note_end = [](Attempt& attempt, const Json& task) {
    if (phase_of(task) == "Succeeded") attempt.failures = 0;
    attempt.ended = parse_time(text_at(task, "status", "completionTime"));
  };
  for (const Json& task : departed) {
    const std::string name = kube::key_of(task).name;
    if (attempts_.contains(name) && !present.contains(name)) note_end(attempts_[name], task);
  }
  for (const auto& [name, task] : present) {
    const auto [entry, is_first] = attempts_.try_emplace(name);
    Attempt& attempt = entry->second;
    if (is_first || attempt.gone) attempt = {.failures = std::min(attempt.failures + 1, most_failures)};
    note_end(attempt, task);
  }
  for (auto& [name, attempt] : attempts_) {
    if (!attempt.gone && !present.contains(name)) attempt.gone = time;
  }
}

bool Attempts::holds_back(const std::string& name, std::optional<Timestamp> triggered, Duration poll,
                          Timestamp time) const {
  const auto found = attempts_.find(name);
  if (found == attempts_.end() || !found->second.gone) return false;
  const auto& [failures, ended, gone] = found->second;
  return triggered <= ended.value_or(*gone) && *gone > time - pause_after(failures, poll);
}

void Attempts::keep_only(const std::set<std::string>& names, Duration poll, Timestamp time) {
  std::erase_if(attempts_, [&](const auto& entry) {
    return !names.contains(entry.first) && !holds_back(entry.first, std::nullopt, poll, time);
  });
}

}  // namespace trimtab::spawner
