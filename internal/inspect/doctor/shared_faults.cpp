#include "inspect/doctor/shared_faults.hpp"

#include <algorithm>
#include <cctype>
#include <ranges>

namespace trimtab::inspect {
namespace {

bool is_word_character(char each) { return std::isalnum(static_cast<unsigned char>(each)) != 0; }

/// Without the names that differ from one instance to the next and, with `any_values`, without numbers and quotations.
std::string likeness_of(const std::string& message, const Strings& names, bool any_values) {
  std::string likeness;
  for (std::size_t place = 0; place < message.size();) {
    const std::string_view rest = std::string_view(message).substr(place);
    const bool starts_word = place == 0 || !is_word_character(message[place - 1]);
    const auto name = std::ranges::find_if(names, [&](const std::string& each) {
      if (!starts_word || each.empty() || !rest.starts_with(each)) return false;
      const char next = rest.size() > each.size() ? rest[each.size()] : ' ';
      // A short name that stands alone is more likely a word of the message.
      const bool is_in_a_name =
          each.contains('-') || (place > 0 && message[place - 1] != ' ') || next == '/' || next == '-';
      return !is_word_character(next) && is_in_a_name;
    });
    std::size_t skipped = name != names.end() ? name->size() : 0;
    if (any_values && rest.front() == '"') skipped = std::min(rest.find('"', 1), rest.size()) + 1;
    // A number after a colon is a line of the module.
    if (any_values && skipped == 0 && starts_word && (place == 0 || message[place - 1] != ':'))
      skipped = std::min(rest.find_first_not_of("0123456789"), rest.size());
    if (skipped == 0) likeness += rest.front();
    place += std::max<std::size_t>(skipped, 1);
  }
  return likeness;
}

}  // namespace

Finding& SharedFaults::add(Finding finding, const Node& node, const Node& instance) {
  const daemon::Generator& generator = *exam_.kinds.find(instance.kind->generated_by->resource)->generator;
  const bool is_generators =
      std::ranges::contains(generator.own_faults, std::string_view(finding.reason), &Reason::name);
  const kube::Ref ref = instance.object.ref();
  Strings names{node.object.ref().key.name, ref.key.name, ref.key.ns};
  std::ranges::sort(names, std::greater(), &std::string::size);
  const std::string identity = join({ref.resource.full_name(), node.object.resource.kind, finding.reason,
                                     likeness_of(finding.cause, names, is_generators)},
                                    " ");
  Fault& fault = faults_.try_emplace(identity, nullptr, instance.kind).first->second;
  if (fault.instances.empty()) fault.edit_command = exam_.shell.kubectl("edit", ref);
  fault.instances.insert(&instance);
  fault.is_generators = is_generators;
  // A halted rollout quotes the instance that has halted it.
  Finding* above = exam_.blocked_kinds[ref.resource.full_name()];
  if (fault.finding == nullptr && node.kind != nullptr && above != nullptr && above->cause.contains(finding.cause)) {
    fault.finding = above;
    fault.is_blamed = true;
  }
  if (!fault.is_blamed) fault.finding = &exam_.report.add(std::move(finding), identity);
  return *fault.finding;
}

void SharedFaults::blame_generators() {
  for (const Fault& fault : faults_ | std::views::values) {
    const kube::Ref& generator = *fault.kind->generated_by;
    const std::size_t failing = fault.instances.size();
    const bool is_common = failing > 1 && failing == instances_[fault.kind];
    if (fault.is_blamed || generator.key.name.empty() || !(fault.is_generators || is_common)) continue;
    Finding& finding = *fault.finding;
    finding.details.insert(finding.details.begin(), fmt::format("{} of {} instances fail so, as {} does", failing,
                                                                instances_[fault.kind], finding.object));
    finding.affects.insert(std::exchange(finding.object, generator.text()));
    std::erase_if(finding.fixes, [&](const Fix& fix) { return fix.command == fault.edit_command; });
    finding.fixes.append_range(exam_.kinds.find(generator.resource)->generator->mend(exam_.shell, generator));
  }
}

}  // namespace trimtab::inspect
