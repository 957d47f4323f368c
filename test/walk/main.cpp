// The program behind `make walk`.

#include <atomic>
#include <iostream>
#include <mutex>
#include <thread>

#include "daemon/command_line.hpp"
#include "support/as_test.hpp"
#include "walk/moves.hpp"

namespace trimtab::walk {
namespace {

struct WalkSettings {
  int seeds = 3;
  int first_seed = 1;
  int length = 20;
  int jobs = 1;
  bool shorten = true;
  std::string steps;
};

/// Each walk is a process of its own, since a failed assertion ends one.
Finished walk_in(const Cluster& cluster, const Steps& steps) {
  Command command{.arguments = {built("walk"), "take", steps_text(steps)},
                  .environment = inherited_environment(),
                  .ends_with_thread = true};
  command.environment["TRIMTAB_CONTROL_PLANE"] = cluster.folder();
  auto finished = run_process(std::move(command), {.deadline = 15min});
  return finished ? *std::move(finished) : Finished{.exit_code = 1, .errors = finished.error().message};
}

/// Leaves out ever smaller runs of steps, for as long as the walk still fails.
Steps shortened(const Cluster& cluster, Steps steps, const Finished& failure) {
  const auto taken = std::ranges::count_if(split(failure.output, '\n'),
                                           [](const std::string& line) { return line.starts_with("> "); });
  steps.resize(std::min(steps.size(), static_cast<std::size_t>(taken)));
  for (auto run = std::ssize(steps) / 2; run > 0; run /= 2) {
    for (std::ptrdiff_t start = 0; start + run <= std::ssize(steps) && std::ssize(steps) > run;) {
      Steps fewer = steps;
      fewer.erase(fewer.begin() + start, fewer.begin() + start + run);
      if (walk_in(cluster, fewer).exit_code != 0) {
        steps = std::move(fewer);
      } else {
        start += run;
      }
    }
  }
  return steps;
}

/// Gives how many have failed.
int walk_batch(const WalkSettings& settings, int first_seed, int count) {
  const auto cluster =
      Cluster::own("garbage-collector-controller,namespace-controller,persistentvolumeclaim-protection-controller");
  std::atomic<int> next = 0;
  std::atomic<int> failed = 0;
  std::mutex output;
  const auto say = [&](const std::string& text) {
    const std::scoped_lock lock(output);
    std::cout << text << '\n' << std::flush;
  };
  const auto work = [&] {
    for (int index = next++; index < count; index = next++) {
      const auto seed = static_cast<unsigned>(first_seed + index);
      const Steps steps = settings.steps.empty() ? steps_from_seed(seed, settings.length) : parse_steps(settings.steps);
      const Finished walked = walk_in(*cluster, steps);
      if (walked.exit_code == 0) {
        say(fmt::format("seed {} passed", seed));
        continue;
      }
      ++failed;
      say(fmt::format("seed {} FAILED\n{}{}", seed, walked.errors, walked.output));
      say(fmt::format("To replay seed {}: make walk STEPS='{}'", seed,
                      steps_text(settings.shorten ? shortened(*cluster, steps, walked) : steps)));
    }
  };
  std::vector<std::jthread> threads(static_cast<std::size_t>(std::max(settings.jobs, 1)));
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  return failed;
}

void walk_all(const WalkSettings& settings) {
  // Each walk leaves CRDs behind, which every later operator tries to watch, so a control plane serves only a few.
  const int batch = 3 * std::max(settings.jobs, 1);
  const int count = settings.steps.empty() ? settings.seeds : 1;
  int failed = 0;
  for (int done = 0; done < count; done += batch)
    failed += walk_batch(settings, settings.first_seed + done, std::min(batch, count - done));
  if (failed > 0) FAIL(failed << " of " << count << " walks have failed");
  SUCCEED();
}

int run_program(int argc, char** argv) {
  WalkSettings settings;
  return daemon::run_command_line(
      {{"all",
        "Take a random walk for each seed, on a control plane of its own",
        {{"--seeds", &settings.seeds, "how many"},
         {"--seed", &settings.first_seed, "the first"},
         {"--length", &settings.length, "steps in each"},
         {"--steps", &settings.steps, "take just these"},
         {"--shorten", &settings.shorten, "look for the shortest sequence that still fails"},
         {"--jobs", &settings.jobs, "walks at once"}},
        [&] { return as_test("walk", [&] { walk_all(settings); }); }},
       {"take",
        "For `all`: take one walk",
        {{"steps", &settings.steps, "as it prints them"}},
        [&] { return as_test("walk", [&] { take(parse_steps(settings.steps)); }); }}},
      argc, argv);
}

}  // namespace
}  // namespace trimtab::walk

int main(int argc, char** argv) { return trimtab::walk::run_program(argc, argv); }
