#pragma once

#include "families/platform/plan/changes.hpp"
#include "kube/object.hpp"

// What `trimtab diff` prints. No value of a Secret gets into it.
namespace trimtab::platform {

/// One change, as the report holds it: `{action, node, object, fields: [{path, before, after}]}`.
Json describe_change(const NodeChange& change);

/// That a node takes over `live`, with those of the node's fields that `live` has otherwise.
Json describe_adoption(const Node& node, const Json& live);

/// What has been found out about one instance.
struct InstanceDiff {
  Json changes = Json::array();
  Strings refusals;     ///< Why an object would not be written.
  std::string failure;  ///< Why the instance would stop rendering.
  Strings warnings;
  bool refused_by_cluster = false;  ///< One of the refusals is the API server's, and not only trimtab's.

  bool differs() const { return !changes.empty() || !refusals.empty() || !failure.empty(); }
};

/// Groups the instances to which the same happens.
class DiffReport {
 public:
  void add(const kube::Key& instance, const InstanceDiff& diff);
  /// The API server would refuse the Transform's CRD.
  void refuse_crd(std::string message) { crd_refusal_ = std::move(message); }
  /// The operator would hold the change back, for this reason.
  void hold(Error why) { holds_.push_back(std::move(why)); }
  /// The new revision, for an acceptance or an approval to name.
  void name_revision(std::string digest) { revision_ = std::move(digest); }
  /// Something that is about no one instance.
  void warn(const std::string& message) { warnings_[message]; }

  bool has_differences() const { return unchanged_ != instances_ || !holds_.empty(); }
  bool is_refused() const { return refused_by_cluster_ || !crd_refusal_.empty(); }

  /// `{instances, unchanged, groups: [{instances, changes}], failures: [{instances, error}]}`, the largest groups
  /// first. If there are any, also `refusals` (like `failures`), `warnings: [{instances, warning}]`, `holds: [{reason,
  /// message}]`, `revision` and `crdRefusal`.
  Json json() const;
  std::string text(bool coloured) const;

 private:
  using Groups = std::map<Json, Strings>;

  std::size_t instances_ = 0;
  std::size_t unchanged_ = 0;
  Groups changes_;
  Groups failures_;
  Groups refusals_;
  Groups warnings_;
  std::string crd_refusal_;
  bool refused_by_cluster_ = false;
  std::vector<Error> holds_;
  std::string revision_;
};

}  // namespace trimtab::platform
