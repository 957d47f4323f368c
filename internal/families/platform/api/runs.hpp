#pragma once

#include <map>
#include <string>

#include "base/json.hpp"

namespace trimtab::platform {

/// On an instance or a hand-written graph: `<node>=<any text>`, between commas. Each new text runs that Job again.
inline constexpr const char* rerun_annotation = "trimtab.dev/rerun";

/// `status.jobRuns`: which Jobs have completed, so that none runs again only because it is gone.
class Runs {
 public:
  explicit Runs(const Json& status = {});
  void store(Json& status) const;

  /// Whether any node has completed with this name and spec.
  bool has_completed(const Json& object) const;
  /// Whether the node's object with that UID is from before a request to run it again.
  bool is_outdated(const std::string& node_id, const std::string& uid) const;

  void note_completed(const std::string& node_id, const Json& object);
  /// `uid` is that of the object which the node has had so far, if any.
  void run_again(const std::string& node_id, const std::string& uid);
  /// Notes the requests of `rerun_annotation`, and gives the nodes of those that are new.
  Strings take_requests(const Json& user);
  /// Forgets all but those nodes, and the ones that the user's requests name.
  void keep_only(const Strings& node_ids, const Json& user);

 private:
  struct Run {
    std::string form;
    std::string request;
    std::string outdated;
  };
  std::map<std::string, Run> by_node_;
};

/// What a module observes of a stored node whose Job has completed and gone. Null for any other.
Json finished_run(const Json& graph, const Json& node);

}  // namespace trimtab::platform
