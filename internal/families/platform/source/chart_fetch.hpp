#pragma once

#include "families/platform/source/chart.hpp"
#include "families/platform/source/remote.hpp"

namespace trimtab::platform {

/// An entry of `spec.charts`.
struct ChartSource {
  std::string ref;  ///< `oci://HOST/REPOSITORY`, a chart repository's URL followed by `/NAME`, or that of an archive.
  std::string version;
  std::string pull_secret;

  std::string origin() const { return ref + " " + version; }
};

/// Fails unless it names one version of one chart.
Result<> check_chart_source(const ChartSource& source);

/// It blocks, for `fetch_deadline` at most.
Result<Chart> fetch_chart(const ChartSource& source, const Remote& remote);

/// Fetches the dependencies that a chart's folder lacks, as `helm dependency build` would.
Result<> complete_chart(Chart& chart, Remote remote);

/// The entry for one version in the index of a chart repository; null if there is none. An index can be far too large
/// to parse, so only the lines about that chart are.
Result<Json> find_in_index(std::string_view index, const std::string& name, const std::string& version);

}  // namespace trimtab::platform
