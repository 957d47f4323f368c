// The program behind `make health`: `Healthy`, against custom resources whose verdict is known.

#include <fmt/format.h>

#include <iostream>

#include "base/system.hpp"
#include "daemon/command_line.hpp"
#include "runtime/kinds/health.hpp"

namespace trimtab {
namespace {

struct Tally {
  int all = 0;
  int ready = 0;

  double percent() const { return 100.0 * ready / std::max(all, 1); }
};

Result<int> measure(const std::string& file) {
  TRY(const std::string text, read_file(file));
  Tally healthy;
  Tally unhealthy;
  for (const std::string& line : split(text, '\n')) {
    if (trim(line).empty()) continue;
    TRY(Json object, parse_json(line));
    object["metadata"]["generation"] = 1;
    const runtime::Health health = runtime::health_of(object, runtime::Kinds().of(object));
    const bool is_ready = health.state == runtime::Health::State::Current;
    const bool is_healthy = text_at(object, "verdict") == "Healthy";
    Tally& tally = is_healthy ? healthy : unhealthy;
    ++tally.all;
    tally.ready += is_ready ? 1 : 0;
    if (is_ready != is_healthy)
      std::cout << fmt::format("{} {} is {}: {}\n", text_at(object, "apiVersion"), text_at(object, "kind"),
                               text_at(object, "verdict"), is_ready ? "called ready" : health.message);
  }
  std::cout << fmt::format("called ready: {} of {} healthy ({:.1f}%), {} of {} others ({:.1f}%)\n", healthy.ready,
                           healthy.all, healthy.percent(), unhealthy.ready, unhealthy.all, unhealthy.percent());
  return healthy.percent() >= 90 && unhealthy.percent() <= 5 ? 0 : 1;
}

}  // namespace
}  // namespace trimtab

int main(int argc, char** argv) {
  std::string cases;
  return trimtab::daemon::run_command_line(
      {{"measure",
        "Judge each object, and list those whose verdict differs",
        {{"--cases", &cases, "one JSON object a line, at generation 1, with a verdict of Healthy or anything else"}},
        [&] { return trimtab::measure(cases); }}},
      argc, argv);
}
