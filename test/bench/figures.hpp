#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace trimtab::bench {

/// What one run has measured, in order. A name ends in its unit.
using Figures = std::vector<std::pair<std::string, double>>;

/// The runs of one contender.
struct Column {
  std::string name;
  std::vector<Figures> runs;
};

inline constexpr const char* time_figure = "Until all are Ready, s";
inline constexpr const char* cpu_figure = "CPU, s";
inline constexpr const char* server_cpu_figure = "CPU of the API server and etcd, s";
inline constexpr const char* writes_figure = "Writes per object";
inline constexpr const char* memory_figure = "Peak memory, MiB";

/// The value that this share of `values` does not exceed.
double percentile(std::vector<double> values, double share);

/// `{title, columns: [{name, figures: [{name, median, runs}]}]}`.
Json results_of(const std::string& title, const std::vector<Column>& columns);

/// A Markdown table of the medians, each with its range and, beside the first column, the first's ratio to it.
std::string table_of(const Json& results);

/// An SVG image with a row of bars, for time, CPU and memory, for each of the results.
std::string chart_of(const std::vector<Json>& all_results);

}  // namespace trimtab::bench
