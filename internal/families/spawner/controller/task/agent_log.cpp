#include "families/spawner/controller/task/agent_log.hpp"

#include <map>
#include <ranges>

namespace trimtab::spawner {
namespace {

Usage tokens_in(const Json& counts) {
  Json usage;
  for (const char* name : {"input_tokens", "inputTokens", "input"}) {
    if (counts.contains(name)) usage["inputTokens"] = at(counts, name);
  }
  for (const char* name : {"output_tokens", "outputTokens", "output"}) {
    if (counts.contains(name)) usage["outputTokens"] = at(counts, name);
  }
  return Usage::of(usage);
}

}  // namespace

Outputs Outputs::of(Strings lines) {
  Outputs outputs{std::move(lines)};
  for (const std::string& line : outputs.lines) {
    if (const auto colon = line.find(": "); colon != std::string::npos && colon > 0)
      outputs.results[line.substr(0, colon)] = line.substr(colon + 2);
  }
  return outputs;
}

Outputs parse_outputs(std::string_view log) {
  constexpr std::string_view opening = "---KELOS_OUTPUTS_START---";
  const auto end = log.rfind("---KELOS_OUTPUTS_END---");
  const auto start = log.substr(0, end).rfind(opening);
  if (start == std::string::npos || end == std::string::npos) return {};
  Strings lines;
  for (const std::string& written : split(log.substr(0, end).substr(start + opening.size()), '\n')) {
    if (!trim(written).empty()) lines.emplace_back(trim(written));
  }
  return Outputs::of(std::move(lines));
}

Usage usage_in_events(std::string_view log) {
  Usage total;
  Usage steps;
  std::map<std::string, Usage> messages;  // Claude Code repeats a message's usage with each of its blocks
  for (const auto piece : std::views::split(log, '\n')) {
    const std::string_view line(piece);
    if (!line.starts_with('{') || !(line.contains("oken") || line.contains("total_cost_usd"))) continue;
    const Json event = parse_json(line).value_or(Json());
    const std::string type = text_at(event, "type");
    if (type == "result") {
      total = tokens_in(at(event, event.contains("stats") ? "stats" : "usage"));
      total.nanodollars = parse_nanodollars(at(event, "total_cost_usd"));
    }
    if (type == "assistant") messages[text_at(event, "message", "id")] = tokens_in(at(event, "message", "usage"));
    if (type == "turn.completed") steps += tokens_in(at(event, "usage"));
    if (type == "step_finish") steps += tokens_in(at(event, "part", "tokens"));
  }
  for (const Usage& message : std::views::values(messages)) steps += message;
  return total.empty() ? steps : total;
}

}  // namespace trimtab::spawner
