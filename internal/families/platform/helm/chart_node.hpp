#pragma once

#include <cstdint>
#include <vector>

#include "families/platform/helm/chart_object.hpp"
#include "families/platform/source/chart.hpp"
#include "runtime/kinds/kinds.hpp"

namespace trimtab::platform {

/// A node of a module's output that has `chart` in place of `object`.
struct ChartNode {
  /// An entry of `chart.patches`.
  struct Patch {
    std::string kind;
    std::string name;  ///< Empty for all of the kind.
    Json object;
    Json settings;  ///< Its `applyPolicy` and `readyWhen`.

    bool is_for(const Json& target) const;
  };

  std::string id;
  std::string name;
  Json values;
  std::vector<Patch> patches;
  std::string certificate_rotation;
  Strings depends_on;
  Strings after;
  Json apply_policy;
  std::string release;  ///< A hash of the chart and the values.
  std::string input;    ///< A hash of all that its objects follow from.
  bool is_upgrade = false;
};

inline bool is_chart_node(const Json& node) { return node.contains("chart"); }

ChartNode decode_chart_node(const Field& field, const Charts& charts);

/// Which of a chart's hooks are due.
enum class Stage : std::uint8_t { Install, Upgrade, None };

/// The ordinary nodes that stand for it. Each is made after the one before it: the hooks that come first, the other
/// objects in Helm's order, and the hooks that come last. Given their objects again, it gives the same nodes.
/// `ns` is the release's.
Json nodes_of_chart(const ChartNode& chart, ChartObjects objects, Stage stage, const std::string& ns,
                    const runtime::Kinds& kinds);

/// Whether the stage Install has any node that the stage None has not.
bool has_install_hooks(const ChartObjects& objects);

}  // namespace trimtab::platform
