#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/shell.hpp"

namespace trimtab::inspect {

/// In the order of the report, so that a cause comes before what may follow from it.
enum class Topic : std::uint8_t { Operator, Permissions, Webhook, Namespace, Generation, Objects, Upgrade };

using daemon::Fix;
using daemon::Shell;

struct Finding {
  Topic topic = Topic::Objects;
  std::string reason;  ///< One CamelCase word.
  std::string object;  ///< Where the cause lies.
  std::string cause;
  std::vector<Fix> fixes;
  Strings details;
  std::set<std::string> affects;  ///< Other objects that it holds up.
  bool is_problem = true;         ///< Else a warning.
};

class Report {
 public:
  /// A finding with the same topic and `identity` as an earlier one only adds its object to what that one affects.
  /// The identity is by default its reason and object. The reference lasts as long as the report.
  Finding& add(Finding finding, std::string identity = "");

  /// An object that is not ready, with nothing wrong.
  void add_underway(const std::string& object, const std::string& reason, const std::string& message);

  bool has_problem() const;
  /// The form that `-o json` prints.
  Json json() const;

  Strings operators;  ///< A sentence for each that runs.
  std::size_t objects_checked = 0;
  std::string ns;  ///< Empty for all.
  TextMap unchecked;

 private:
  std::deque<Finding> findings_;
  std::map<std::pair<Topic, std::string>, Finding*> by_identity_;
  std::vector<TextMap> underway_;
};

/// For people, from `Report::json`. Long lists are cut.
std::string report_text(const Json& report, bool coloured);

}  // namespace trimtab::inspect
