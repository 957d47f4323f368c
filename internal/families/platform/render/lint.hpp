#pragma once

#include "families/platform/api/graph.hpp"

// What is doubtful in a module's output, though it decodes. Each gives the mistakes, which fail the render, and adds
// the rest as violations of severity Warning.
namespace trimtab::platform {

/// A key that looks like a slip of a known one is a mistake. Any other unknown key is a warning.
Strings report_unknown_keys(const Json& output, Graph& graph);

/// Waiting for a Secret's data is a mistake. Waiting for a node without depending on it is a warning.
Strings report_waits(Graph& graph);

/// Repeats the stored warnings about a missing `dependsOn` that still is missing. Only a waiting node shows the need.
void keep_order_warnings(Graph& graph, const Json& stored_violations);

}  // namespace trimtab::platform
