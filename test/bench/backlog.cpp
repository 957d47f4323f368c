#include "bench/backlog.hpp"

#include "bench/definitions.hpp"
#include "bench/finish_line.hpp"
#include "kube/builtin.hpp"

namespace trimtab::bench {
namespace {

constexpr std::size_t single_creates = 31;

Result<> create_item(const Stage& stage, const Workload& workload, std::size_t number) {
  Json object = kube::new_object(workload.resource, {stage_namespace, fmt::format("item-{:05}", number)});
  object["spec"] = workload.spec;
  TRY_VOID(stage.admin().create(workload.resource, object));
  return {};
}

/// Gives the command that starts the contender on this stage.
Result<Command> store_backlog(Stage& stage, const Workload& workload, const Contender& contender, std::size_t count) {
  Command command = contender.command;
  TRY_VOID(contender.prepare(stage, command));
  TRY_VOID(stage.warm_up());
  TRY_VOID(on_eight_connections(count, [&](std::size_t number) { return create_item(stage, workload, number); }));
  return command;
}

double ratio(std::size_t part, std::size_t whole) { return static_cast<double>(part) / static_cast<double>(whole); }

}  // namespace

Result<double> control_plane_cpu(const Stage& stage) {
  double seconds = 0;
  for (const char* file : {"kube-apiserver.pid", "etcd.pid"}) {
    TRY(const std::string record, read_file(stage.folder() / file));
    seconds += cpu_seconds_of(std::stoi(record));
  }
  return seconds;
}

Result<Figures> work_off_backlog(const Workload& workload, const Contender& contender, std::size_t count,
                                 Duration patience) {
  TRY(Stage stage, Stage::make());
  TRY(const Command command, store_backlog(stage, workload, contender, count));
  FinishLine finish_line(stage.admin(), workload.resource);
  finish_line.await_watching();
  TRY(const Traffic before, stage.traffic());
  TRY(const double cpu_before, control_plane_cpu(stage));

  TRY(const auto subject, Subject::start(stage, command));
  TRY(const Instant finished, finish_line.await(count, *subject, patience));
  TRY(const double cpu_after, control_plane_cpu(stage));
  TRY(const Traffic after, stage.settled_traffic());
  const double seconds = std::chrono::duration<double>(finished - subject->started()).count();
  Figures figures{{time_figure, seconds},
                  {"Objects a second", static_cast<double>(count) / seconds},
                  {"Children a second", static_cast<double>(count * workload.children) / seconds},
                  {cpu_figure, subject->cpu_seconds()},
                  {server_cpu_figure, cpu_after - cpu_before},
                  {memory_figure, subject->peak_mib()},
                  {writes_figure, ratio(after.writes - before.writes, count)},
                  {"Reads per object", ratio(after.reads - before.reads, count)}};

  std::vector<double> latencies;
  for (std::size_t number = count; number < count + single_creates; ++number) {
    const Instant sent = now();
    TRY_VOID(create_item(stage, workload, number));
    TRY(const Instant ready, finish_line.await(number + 1, *subject, patience));
    latencies.push_back(std::chrono::duration<double, std::milli>(ready - sent).count());
    std::this_thread::sleep_for(50ms);  // so that what follows one create does not delay the next
  }
  figures.emplace_back("One create until Ready, ms", percentile(latencies, 0.5));
  return figures;
}

Result<Figures> change_definition(const Workload& workload, const Contender& contender, std::size_t count,
                                  Duration patience) {
  TRY(Stage stage, Stage::make());
  TRY(const Command command, store_backlog(stage, workload, contender, count));
  TRY(const auto subject, Subject::start(stage, command));
  TRY_VOID(FinishLine(stage.admin(), workload.resource).await(count, *subject, patience));
  FinishLine finish_line(stage.admin(), kube::builtin::config_maps,
                         [](const Json& settings) { return at(settings, "data").contains("SALUTATION"); });
  finish_line.await_watching();
  TRY(const std::string changed, manifest(contender.definition, "GREETING", "SALUTATION"));
  TRY(Traffic before, stage.settled_traffic());
  TRY(const double server_cpu_before, control_plane_cpu(stage));
  const double cpu_before = subject->cpu_seconds();

  const Instant started = now();
  TRY_VOID(stage.kubectl({"apply", "--server-side", "-f", "-"}, changed));
  TRY(const Instant finished, finish_line.await(count, *subject, patience));
  TRY(Traffic after, stage.settled_traffic());
  TRY(const double server_cpu_after, control_plane_cpu(stage));
  const auto writes_to = [&](const char* resource) { return after.writes_to[resource] - before.writes_to[resource]; };
  return Figures{
      {"Until all are changed, s", std::chrono::duration<double>(finished - started).count()},
      {cpu_figure, subject->cpu_seconds() - cpu_before},
      {server_cpu_figure, server_cpu_after - server_cpu_before},
      {memory_figure, subject->peak_mib()},
      {"Writes per instance", ratio(after.writes - before.writes, count)},
      {"Of those, to children that do not differ", ratio(writes_to("deployments") + writes_to("services"), count)}};
}

}  // namespace trimtab::bench
