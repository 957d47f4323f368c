#pragma once

#include "families/platform/controller/graph/node_writer.hpp"

namespace trimtab::platform {

/// One node's entry in `status.nodeStates`, and the metrics that go with it.
class NodeStatus {
 public:
  NodeStatus(runtime::Context& context, const Node& node, Timestamp now);

  /// Whether the node has been applied in its present form.
  bool is_applied() const { return text_at(stored_, "appliedHash") == form_; }
  /// Whether its object was taken back from a backup in this generation of the graph.
  bool was_taken_back() const;

  void note_taken_back(bool taken_back);
  void note_readable(const kube::Ref& ref);
  void note_unreadable() { stored_.erase("resourceRef"); }
  void note_read();
  void note_written(const kube::Ref& ref, const Written& written, bool in_this_form);

  Json with(const NodeState& state) &&;

 private:
  void note_adopted(const char* strategy);

  runtime::Context& context_;
  const Node& node_;
  Timestamp now_;
  std::string form_;
  Json stored_;
};

void count_nodes(runtime::Context& context, const char* result, std::size_t amount = 1);

}  // namespace trimtab::platform
