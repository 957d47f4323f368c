#pragma once

#include <set>

#include "families/platform/cue/cue.hpp"
#include "families/platform/helm/chart_node.hpp"
#include "kube/client.hpp"

namespace trimtab::platform {

/// The chart is at fault, whatever the values. Where the instance is, the reason is `invalid_input`.
inline constexpr Reason chart_error{"ChartError"};

/// What a chart is told of the cluster. Helm has defaults for what is empty.
struct Capabilities {
  std::string kube_version;
  std::set<std::string> api_versions;  ///< Such as "apps/v1" and "apps/v1/Deployment".
};

Result<Capabilities> read_capabilities(const kube::Client& client);

struct HelmRelease {
  kube::Key key;
  Json spec;  ///< The instance's, to tell whose fault a value is.
};

struct RenderedChart {
  ChartObjects objects;
  std::vector<Json> crds;  ///< From crds/, of the chart and of the dependencies that are enabled.
};

/// Runs `helm template` offline, as one of the processes of `cue` and under its limits: once, and once more for the
/// sketch of a chart that may make values up.
Result<RenderedChart> render_chart(Cue& cue, const Chart& chart, const ChartNode& node, const HelmRelease& release,
                                   Capabilities capabilities, const std::stop_token& stop);

}  // namespace trimtab::platform
