#include "bench/figures.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace trimtab::bench {
namespace {

const Json& figure_named(const Json& column, const std::string& name) {
  static const Json none;
  for (const Json& figure : at(column, "figures")) {
    if (text_at(figure, "name") == name) return figure;
  }
  return none;
}

double median_of(const Json& figure) { return figure.at("median").get<double>(); }

std::string three_digits(double value) {
  return fmt::format(value < 100 ? fmt::runtime("{:#.3g}") : fmt::runtime("{:.0f}"), value);
}

std::string cell_of(const Json& figure, const Json& first) {
  if (figure.is_null()) return "";
  std::string cell = three_digits(median_of(figure));
  const auto [least, most] = std::ranges::minmax(figure.at("runs").get<std::vector<double>>());
  if (three_digits(least) != three_digits(most))
    cell += fmt::format(" ({} to {})", three_digits(least), three_digits(most));
  if (&figure == &first || least <= 0) return cell;
  // Within each round, since the machine's speed changes between them.
  std::vector<double> ratios;
  for (const auto& [ours, theirs] : std::views::zip(first.at("runs"), figure.at("runs")))
    ratios.push_back(ours.get<double>() / theirs.get<double>());
  const auto [lowest, highest] = std::ranges::minmax(ratios);
  const std::string range = fmt::format("{:.2f}", lowest) == fmt::format("{:.2f}", highest)
                                ? ""
                                : fmt::format(" ({:.2f} to {:.2f})", lowest, highest);
  return fmt::format("{} **{:.2f}{}**", cell, percentile(ratios, 0.5), range);
}

}  // namespace

double percentile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1);
}

Json results_of(const std::string& title, const std::vector<Column>& columns) {
  Json results = {{"title", title}};
  for (const Column& column : columns) {
    Json figures;
    for (std::size_t row = 0; row < column.runs.front().size(); ++row) {
      std::vector<double> values;
      values.reserve(column.runs.size());
      for (const Figures& run : column.runs) values.push_back(run.at(row).second);
      figures.push_back(
          {{"name", column.runs.front()[row].first}, {"median", percentile(values, 0.5)}, {"runs", values}});
    }
    results["columns"].push_back({{"name", column.name}, {"figures", figures}});
  }
  return results;
}

std::string table_of(const Json& results) {
  const Json& columns = at(results, "columns");
  std::string table = "| " + text_at(results, "title") + " |";
  std::string rule = "|---|";
  for (const Json& column : columns) {
    table += " " + text_at(column, "name") + " |";
    rule += "---|";
  }
  table += "\n" + rule + "\n";
  for (const Json& first : at(columns.front(), "figures")) {
    const std::string name = text_at(first, "name");
    table += "| " + name + " |";
    for (const Json& column : columns) table += " " + cell_of(figure_named(column, name), first) + " |";
    table += "\n";
  }
  return table;
}

std::string chart_of(const std::vector<Json>& all_results) {
  constexpr int label_width = 250;  // the longest name in a wide font, such as DejaVu Sans
  constexpr int panel_width = 220;
  constexpr int longest_bar = 160;
  constexpr int line = 24;
  std::string shapes;
  int top = 0;
  for (const Json& results : all_results) {
    top += line + 8;
    shapes += fmt::format(R"(<text x="12" y="{}" font-weight="bold">{}</text>)", top, text_at(results, "title")) + "\n";
    const Json& columns = at(results, "columns");
    for (int y = top; const Json& column : columns)
      shapes += fmt::format(R"(<text x="12" y="{}">{}</text>)", y += line, text_at(column, "name")) + "\n";
    for (int x = label_width; const char* name : {time_figure, cpu_figure, memory_figure}) {
      shapes += fmt::format(R"(<text x="{}" y="{}" font-weight="bold">{}</text>)", x, top, name) + "\n";
      double most = 0;
      for (const Json& column : columns) most = std::max(most, median_of(figure_named(column, name)));
      for (int y = top; const Json& column : columns) {
        const double value = median_of(figure_named(column, name));
        const double length = longest_bar * value / most;
        y += line;
        shapes += fmt::format(
                      R"(<rect x="{}" y="{}" width="{:.1f}" height="16" fill="{}"/><text x="{:.1f}" y="{}">{}</text>)",
                      x, y - 13, length, &column == &columns.front() ? "#0b6e99" : "#b4bcc4", x + length + 6, y,
                      three_digits(value)) +
                  "\n";
      }
      x += panel_width;
    }
    top += line * static_cast<int>(columns.size());
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
{}</svg>
)",
      label_width + (3 * panel_width), top + line, shapes);
}

}  // namespace trimtab::bench
