#include "families/platform/controller/admission/wording.hpp"

#include <algorithm>

namespace trimtab::platform {
namespace {

/// The API server drops the warnings beyond this many characters.
constexpr std::size_t max_warnings_length = 4096;
constexpr std::size_t max_warning_length = 1024;
constexpr std::size_t room_for_last_warning = 96;
constexpr std::size_t objects_in_a_warning = 4;

/// Adds "this creates A, B, and changes C", as several such warnings if there are many objects.
void add_harmless(const Plan& plan, Strings& warnings) {
  std::size_t listed = 0;
  for (const auto& [verb, objects] :
       {std::pair("creates", &plan.creates), {"changes", &plan.changes}, {"leaves behind", &plan.releases}}) {
    for (bool first = true; const std::string& object : *objects) {
      if (listed++ % objects_in_a_warning == 0) {
        warnings.push_back(fmt::format("this {} {}", verb, object));
      } else {
        warnings.back() += first ? fmt::format(", and {} {}", verb, object) : ", " + object;
      }
      first = false;
    }
  }
  if (!plan.undecided.empty())
    warnings.push_back("the plan leaves out these nodes, which need live values: " + join(plan.undecided, ", "));
}

}  // namespace

Strings warnings_for(const Plan& plan, bool in_full) {
  Strings warnings;
  for (const Plan::Loss& loss : plan.losses) {
    warnings.push_back(fmt::format("this {} {}{}", loss.replaced ? "replaces" : "deletes", loss.object,
                                   loss.needs_acceptance ? ", once you accept it (it may hold data)" : ""));
  }
  warnings.append_range(plan.remarks);
  if (in_full) add_harmless(plan, warnings);

  std::size_t length = 0;
  for (std::size_t index = 0; index < warnings.size(); ++index) {
    std::string& warning = warnings[index] = truncate(warnings[index], max_warning_length);
    // A header cannot carry these, and the API server would drop the whole warning.
    std::ranges::replace_if(warning, [](unsigned char letter) { return letter < 0x20 || letter == 0x7F; }, ' ');
    length += warning.size();
    if (length <= max_warnings_length - room_for_last_warning) continue;
    warning = fmt::format("and {} more warnings, for which there is no room{}", warnings.size() - index,
                          index < plan.losses.size() ? "; this deletes or replaces more" : "");
    warnings.resize(index + 1);
  }
  return warnings;
}

}  // namespace trimtab::platform
