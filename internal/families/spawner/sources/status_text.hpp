#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

// How trimtab's and Kelos's own reports are known when GitHub hands them back. No report ever starts an agent.
namespace trimtab::spawner {

/// The last line of a status comment begins with one of these.
inline constexpr std::string_view sticky_marker = "<!-- kelos.dev/github-status-comment:";
inline constexpr std::string_view task_marker = "<!-- trimtab task ";

inline bool is_status_comment(std::string_view body) {
  body = trim(body);
  const std::string_view last_line = body.substr(body.rfind('\n') + 1);
  return last_line.starts_with(sticky_marker) || last_line.starts_with(task_marker) ||
         body.starts_with("\U0001F916 **Kelos Task Status**");
}

inline bool is_status_check(const Json& check_run) {
  const std::string summary = text_at(check_run, "output", "summary");
  return summary.starts_with("Task `") || summary.starts_with("Agent task `");
}

}  // namespace trimtab::spawner
