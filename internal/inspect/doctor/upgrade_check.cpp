#include "daemon/command_line.hpp"
#include "inspect/doctor/examination.hpp"

namespace trimtab::inspect {
namespace {

/// What trimtab has made is listed under the nearest object above it that someone has written.
void check_upgrade_below(Examination& exam, const Node& node, const Node& written_above) {
  const bool is_written = node.kind != nullptr && !exam.reader.marks().of(*node.object.json);
  const Node& author = is_written ? node : written_above;
  const Installation* serving =
      node.kind != nullptr ? installation_for(exam, node.kind->family, node.object.ref().key.ns) : nullptr;
  if (serving != nullptr && serving->awaits_upgrade()) {
    for (const auto& [release, check] : node.kind->upgrades) {
      if (!serving->profile->predates(release)) continue;
      for (const daemon::Impact& impact : check(case_of(exam, node)))
        report_impact(exam, author.object.ref().text(), impact);
    }
  }
  for (const Node& child : node.children) check_upgrade_below(exam, child, author);
}

}  // namespace

Finding& report_impact(Examination& exam, const std::string& object, const daemon::Impact& impact) {
  Finding& finding = exam.report.add({.topic = Topic::Upgrade,
                                      .reason = impact.change.reason,
                                      .object = "the upgrade to " + daemon::version(),
                                      .cause = fmt::format("{}. {}", impact.change.effect, impact.change.step),
                                      .is_problem = false});
  finding.affects.insert(object);
  finding.details.push_back(impact.detail.empty() ? object : object + ": " + impact.detail);
  return finding;
}

void check_upgrade(Examination& exam) {
  for (const Node& tree : exam.trees) check_upgrade_below(exam, tree, tree);
}

}  // namespace trimtab::inspect
