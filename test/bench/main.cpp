#include <algorithm>
#include <iostream>

#include "bench/backlog.hpp"
#include "bench/charts.hpp"
#include "bench/floor.hpp"
#include "bench/whole_daemon.hpp"
#include "bench/width.hpp"
#include "daemon/command_line.hpp"

namespace trimtab::bench {
namespace {

struct Options {
  Programs programs;
  int count = 0;
  int rounds = 3;
  Duration idle_time = 60s;
  Duration patience = 20min;
  Strings only;
  std::string output;
  Strings arguments;
};

struct Entrant {
  std::string name;
  std::function<Result<Figures>()> run;
};

/// Each round runs every entrant once, so that a change in the machine's speed falls on all alike.
Result<int> race(const Options& options, const std::string& title, const std::vector<Entrant>& entrants) {
  if (options.rounds < 1) return invalid("--rounds must be at least 1");
  if (entrants.empty()) return invalid("--only names no contender");
  std::vector<Column> columns(entrants.size());
  for (int round = 1; round <= options.rounds; ++round) {
    for (auto column = columns.begin(); const Entrant& entrant : entrants) {
      TRY(const Figures figures, entrant.run().during(entrant.name));
      std::cerr << fmt::format("round {}, {}:", round, entrant.name);
      for (const auto& [name, value] : figures) std::cerr << fmt::format(" {:.4g}", value);
      std::cerr << '\n';
      column->name = entrant.name;
      (column++)->runs.push_back(figures);
    }
  }
  const Json results = results_of(title, columns);
  std::cout << table_of(results);
  if (columns.size() > 1)
    std::cout << "\nMedians. In bold: " << columns[0].name << "'s figure divided by that one, round by round.\n";
  if (!options.output.empty()) TRY_VOID(write_file(options.output, to_text(results, 1) + "\n"));
  return 0;
}

Result<int> race_backlog(const Options& options, Workload (*describe)(const Programs&),
                         decltype(&work_off_backlog) measure = work_off_backlog) {
  if (options.programs.peer.empty() != options.programs.peer_manifests.empty())
    return invalid("a peer needs both its binary and its manifests");
  const Workload workload = describe(options.programs);
  const auto count = static_cast<std::size_t>(options.count > 0 ? options.count : 1000);
  std::vector<Entrant> entrants;
  for (const Contender& contender : workload.contenders) {
    if (options.only.empty() || std::ranges::contains(options.only, contender.name))
      entrants.push_back({contender.name, [&] { return measure(workload, contender, count, options.patience); }});
  }
  return race(options, fmt::format("{} {}", count, workload.name), entrants);
}

/// The graphs, for those contenders that follow a definition.
Workload changed_graphs(const Programs& programs) {
  Workload workload = graphs(programs);
  workload.name = "changed graphs";
  std::erase_if(workload.contenders, [](const Contender& contender) { return contender.definition.empty(); });
  Contender stepwise = workload.contenders.front();
  stepwise.name = "trimtab in steps of 10%";
  stepwise.prepare = [at_once = stepwise.prepare](Stage& stage, Command& command) -> Result<> {
    TRY_VOID(at_once(stage, command));
    TRY_VOID(stage.kubectl(
        {"patch", "transform", "site", "--type=merge", "--patch", R"({"spec": {"rollout": {"maxInFlight": "10%"}}})"}));
    return {};
  };
  workload.contenders.insert(workload.contenders.begin() + 1, stepwise);
  return workload;
}

Result<int> race_charts(const Options& options) {
  const auto count = static_cast<std::size_t>(options.count > 0 ? options.count : 200);
  const Workload workload = charts(options.programs);
  return race(
      options, fmt::format("{} charts", count),
      {{"trimtab", [&] { return work_off_backlog(workload, workload.contenders.front(), count, options.patience); }},
       {"helm install", [&] { return install_with_helm(count, options.patience); }}});
}

Result<int> race_width(const Options& options) {
  const auto count = static_cast<std::size_t>(options.count > 0 ? options.count : 3000);
  return race(options, fmt::format("{} observed objects", count),
              {{"trimtab", [&] { return measure_width(options.programs, count, options.patience); }}});
}

Result<int> race_daemon(const Options& options) {
  const auto strangers = static_cast<std::size_t>(options.count > 0 ? options.count : 5000);
  return race(options, "The whole daemon",
              {{"trimtab", [&] { return measure_whole_daemon(options.programs, options.idle_time, strangers); }}});
}

Result<int> draw(const Strings& files) {
  std::vector<Json> all_results;
  for (const std::string& file : files) {
    TRY(const std::string text, read_file(file));
    TRY(all_results.emplace_back(), parse_json(text).during(file));
  }
  std::cout << chart_of(all_results);
  return 0;
}

}  // namespace
}  // namespace trimtab::bench

int main(int argc, char** argv) {
  using namespace trimtab;
  using namespace trimtab::bench;
  Options options{.programs = {std::filesystem::read_symlink("/proc/self/exe").replace_filename("trimtab")}};
  const std::vector<Flag> flags{
      {"--trimtab", &options.programs.trimtab, "The binary to measure"},
      {"--peer", &options.programs.peer, "The peer's binary, by absolute path"},
      {"--peer-manifests", &options.programs.peer_manifests, "A file or folder with the peer's CRDs"},
      {"--peer-folder", &options.programs.peer_folder, "The peer's working folder"},
      {"--count", &options.count,
       "Objects. Default: 1000; for charts, 200; for width, 3000; for daemon, 5000 unrelated ones of each kind"},
      {"--rounds", &options.rounds, "Runs of each contender"},
      {"--idle", &options.idle_time, "daemon: how long to watch it idle"},
      {"--patience", &options.patience, "Give up on a contender after this long, and say how far it came"},
      {"--only", &options.only, "The contenders to run. Default: all"},
      {"--output", &options.output, "Also write the results to this file, as JSON"}};
  std::string requests;
  return daemon::run_command_line(
      {{"networks", "A backlog of SriovNetworks", flags, [&] { return race_backlog(options, networks); }},
       {"graphs", "A backlog of instances of a three-node graph", flags, [&] { return race_backlog(options, graphs); }},
       {"shops", "A backlog of instances of a typed module with eight nodes", flags,
        [&] { return race_backlog(options, shops); }},
       {"charts", "A backlog of instances of a small Helm chart", flags, [&] { return race_charts(options); }},
       {"change", "A change to the three-node graph's module", flags,
        [&] { return race_backlog(options, changed_graphs, change_definition); }},
       {"width", "Many Transforms, whose instances each observe an object", flags, [&] { return race_width(options); }},
       {"daemon", "Start, idling and admission", flags, [&] { return race_daemon(options); }},
       {"chart",
        "Draw results as SVG",
        {{"files", &options.arguments, "From --output"}},
        [&] { return draw(options.arguments); }},
       {"floor",
        "Be the floor; the workloads run this",
        {{"requests", &requests, "Which floor"}},
        [&]() -> Result<int> {
          TRY_VOID(run_floor(requests));
          return 0;
        }}},
      argc, argv);
}
