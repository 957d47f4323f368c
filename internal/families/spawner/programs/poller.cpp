#include "families/spawner/programs/poller.hpp"

#include "base/log.hpp"
#include "families/spawner/api/restore.hpp"
#include "families/spawner/programs/alarm.hpp"

namespace trimtab::spawner {
namespace {

std::string settings_text(const Json& spawner) {
  return fmt::format("{} {} {} {}", kube::generation_of(spawner), awaits_restore(spawner),
                     kube::annotation_of(spawner, allow_forks_annotation),
                     kube::annotation_of(spawner, allow_strangers_annotation));
}

}  // namespace

void poll_until_stopped(const kube::Client& client, const SpawnTarget& target, runtime::Metrics& metrics) {
  constexpr Duration shortest_pause = 500ms;  // so that a burst of changes costs one cycle
  const std::stop_token stop = client.options().stop;
  const kube::Key& key = target.spawner;
  Alarm alarm;
  const std::jthread spec_watch = alarm.watch(client, {task_spawners, key.ns, key.name}, settings_text);
  const std::jthread task_watch = alarm.watch(client, {tasks, key.ns, "", spawned_by(key.name)}, phase_of);

  Cycle cycle(client, target, metrics);
  Backoff backoff{5s, 10min};
  for (Duration pause = 1s; sleep_for(shortest_pause, stop);) {
    const Result<> outcome = cycle.run(alarm.wait(pause - shortest_pause, stop));
    if (stop.stop_requested()) break;
    metrics.counter("trimtab_spawner_cycles_total", "Spawn cycles.", {{"result", outcome ? "success" : "error"}}).add();
    pause = cycle.poll_interval();
    if (outcome) {
      backoff.reset();
    } else {
      const Error& error = outcome.error();
      log::error("cycle failed", {{"reason", error.reason}, {"error", error.message}});
      if (!error.terminal) pause = error.retry_after.value_or(std::min(backoff.next(), pause));
    }
  }
}

}  // namespace trimtab::spawner
