#include "inspect/doctor/report.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "inspect/tree/text.hpp"

namespace trimtab::inspect {
namespace {

constexpr std::array topic_names{"operator", "permissions", "webhook", "namespace", "generation", "objects", "upgrade"};
constexpr std::size_t max_shown_text = 2000;

Strings first_few(Strings lines, std::size_t most) {
  if (lines.size() <= most + 1) return lines;
  lines[most] = fmt::format("and {} more", lines.size() - most);
  lines.resize(most + 1);
  return lines;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shown_line(std::string_view indent, const std::string& text) {
  return fmt::format("{}{}\n", indent, printable(truncate(text, max_shown_text)));
}

std::string finding_text(const Json& finding, bool coloured) {
  const bool is_problem = text_at(finding, "severity") == "problem";
  std::string label = is_problem ? "PROBLEM" : "WARNING";
  if (coloured) label = fmt::format("\x1b[1;{}m{}\x1b[0m", is_problem ? 31 : 33, label);
  std::string text = shown_line(label + " ", text_at(finding, "reason") + ": " + text_at(finding, "object"));
  text += shown_line("  ", text_at(finding, "cause"));
  // An upgrade's details name each object that it affects, and the user has to go through them all.
  const bool lists_all = text_at(finding, "check") == topic_names.at(static_cast<std::size_t>(Topic::Upgrade));
  const Strings details = strings_of(at(finding, "details"));
  for (const std::string& detail : lists_all ? details : first_few(details, 8)) text += shown_line("  - ", detail);
  if (const Strings affected = strings_of(at(finding, "affects")); !affected.empty() && !lists_all)
    text += shown_line("  It affects ", join(first_few(affected, 4), ", "));
  for (const Json& fix : at(finding, "fixes"))
    text += shown_line("  ", text_at(fix, "description") + ":") + "    " + printable(text_at(fix, "command")) + "\n";
  return text + "\n";
}

std::string section_text(const char* title, const Strings& lines) {
  if (lines.empty()) return "";
  std::string text = fmt::format("{}:\n", title);
  for (const std::string& line : lines) text += shown_line("  ", line);
  return text + "\n";
}

}  // namespace

Finding& Report::add(Finding finding, std::string identity) {
  if (identity.empty()) identity = finding.reason + " " + finding.object;
  Finding*& known = by_identity_[{finding.topic, std::move(identity)}];
  if (known == nullptr) return *(known = &findings_.emplace_back(std::move(finding)));
  known->affects.insert(finding.object);
  known->is_problem |= finding.is_problem;
  return *known;
}

void Report::add_underway(const std::string& object, const std::string& reason, const std::string& message) {
  underway_.push_back({{"object", object}, {"reason", reason}, {"message", message}});
}

bool Report::has_problem() const { return std::ranges::any_of(findings_, &Finding::is_problem); }

Json Report::json() const {
  auto sorted = std::ranges::to<std::vector>(findings_);
  std::ranges::stable_sort(sorted, {}, [](const Finding& each) { return std::pair(!each.is_problem, each.topic); });
  Json report;
  report["healthy"] = !has_problem();
  report["namespace"] = ns;
  report["objectsChecked"] = objects_checked;
  report["operators"] = operators;
  report["underway"] = underway_;
  report["unchecked"] = report["findings"] = Json::array();
  for (const auto& [what, why] : unchecked) report["unchecked"].push_back(TextMap{{"what", what}, {"why", why}});
  for (Finding& finding : sorted) {
    finding.affects.erase(finding.object);
    Json entry = TextMap{{"severity", finding.is_problem ? "problem" : "warning"},
                         {"check", topic_names.at(static_cast<std::size_t>(finding.topic))},
                         {"reason", finding.reason},
                         {"object", finding.object},
                         {"cause", finding.cause}};
    entry["details"] = finding.details;
    entry["affects"] = finding.affects;
    entry["fixes"] = Json::array();
    for (const auto& [description, command] : finding.fixes)
      entry["fixes"].push_back(TextMap{{"description", description}, {"command", command}});
    report["findings"].push_back(std::move(entry));
  }
  return report;
}

std::string report_text(const Json& report, bool coloured) {
  std::string text = section_text("Running", strings_of(at(report, "operators")));
  std::size_t problems = 0;
  for (const Json& finding : at(report, "findings")) {
    text += finding_text(finding, coloured);
    if (text_at(finding, "severity") == "problem") ++problems;
  }
  Strings underway;
  for (const Json& entry : at(report, "underway"))
    underway.push_back(join({text_at(entry, "object"), text_at(entry, "reason"), text_at(entry, "message")}, ": "));
  Strings unchecked;
  for (const Json& entry : at(report, "unchecked"))
    unchecked.push_back(text_at(entry, "what") + ": " + text_at(entry, "why"));
  text += section_text("Under way", first_few(underway, 10)) + section_text("Not checked", unchecked);

  const std::size_t warnings = at(report, "findings").size() - problems;
  const std::string ns = text_at(report, "namespace");
  return text + fmt::format("{}{}{}. Examined: the installation, and {} in {}.\n",
                            problems == 0 ? "No problem" : counted(problems, "problem"),
                            warnings == 0 ? "" : ", " + counted(warnings, "warning"),
                            unchecked.empty() ? "" : ", as far as could be checked",
                            counted(static_cast<std::size_t>(integer_at(report, "objectsChecked")), "object"),
                            ns.empty() ? "all namespaces" : "namespace " + printable(ns));
}

}  // namespace trimtab::inspect
