#include "bench/charts.hpp"

#include "bench/backlog.hpp"
#include "bench/definitions.hpp"
#include "bench/finish_line.hpp"
#include "kube/builtin.hpp"

namespace trimtab::bench {

Workload charts(const Programs& programs) {
  Contender trimtab = trimtab_contender(programs);
  trimtab.prepare = [grant = trimtab.prepare](Stage& stage, Command& command) -> Result<> {
    TRY_VOID(grant(stage, command));
    TRY_VOID(
        stage.kubectl({"create", "configmap", "module", "--from-file=module.cue=test/bench/manifests/chart-module.cue",
                       "--from-file=charts__site__Chart.yaml=test/bench/site-chart/Chart.yaml",
                       "--from-file=charts__site__values.yaml=test/bench/site-chart/values.yaml",
                       "--from-file=charts__site__templates__site.yaml=test/bench/site-chart/templates/site.yaml"}));
    TRY(const std::string transform, manifest("chart-transform.yaml"));
    TRY_VOID(grant_transforms(stage, command.arguments.front(), transform));
    return define(stage, command, transform);
  };
  Workload workload = graphs({programs.trimtab});
  workload.name = "charts";
  workload.children = 4;
  workload.contenders = {trimtab};
  return workload;
}

Result<Figures> install_with_helm(std::size_t count, Duration patience) {
  TRY(const Stage stage, Stage::make());
  TRY_VOID(prepare_as_admin(stage, {}));
  TRY_VOID(stage.warm_up());
  FinishLine finish_line(stage.admin(), kube::builtin::secrets,
                         [](const Json& secret) { return kube::label_of(secret, "status") == "deployed"; });
  finish_line.await_watching();
  TRY(const Traffic before, stage.traffic());
  TRY(const double cpu_before, control_plane_cpu(stage));
  const std::string script =
      fmt::format("seq {} | xargs -P 2 -I N helm install item-N test/bench/site-chart -n {} && exec sleep inf", count,
                  stage_namespace);
  TRY(const auto subject,
      Subject::start(stage, {.arguments = {"sh", "-c", script}, .environment = {{"HOME", stage.folder()}}}));
  TRY(const Instant finished, finish_line.await(count, *subject, patience));
  TRY(const double cpu_after, control_plane_cpu(stage));
  TRY(const Traffic after, stage.settled_traffic());
  return Figures{{time_figure, std::chrono::duration<double>(finished - subject->started()).count()},
                 {cpu_figure, subject->cpu_seconds()},
                 {server_cpu_figure, cpu_after - cpu_before},
                 {writes_figure, static_cast<double>(after.writes - before.writes) / static_cast<double>(count)}};
}

}  // namespace trimtab::bench
