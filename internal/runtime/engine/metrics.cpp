#include "runtime/engine/metrics.hpp"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include "base/system.hpp"
#include "base/time.hpp"

namespace trimtab::runtime {
namespace {

std::vector<prometheus::MetricFamily> process_metrics() {
  const std::string stat = read_file("/proc/self/stat").value_or("");
  const Strings fields = split(stat.substr(stat.rfind(')') + 1), ' ');
  // Numbered as in proc(5), where the first field after the command is the third.
  const auto field = [&](std::size_t number) {
    return number - 2 < fields.size() ? static_cast<double>(parse_integer(fields[number - 2]).value_or(0)) : 0;
  };
  std::error_code unreadable;
  const auto descriptors = std::distance(std::filesystem::directory_iterator("/proc/self/fd", unreadable), {});

  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](const std::string& name, const char* help, double value) {
    prometheus::ClientMetric sample;
    sample.counter.value = sample.gauge.value = value;
    const auto type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    families.push_back({name, help, type, {sample}});
  };
  add("process_cpu_seconds_total", "User and system CPU time.",
      (field(14) + field(15)) / static_cast<double>(sysconf(_SC_CLK_TCK)));
  add("process_resident_memory_bytes", "Resident memory.", field(24) * static_cast<double>(sysconf(_SC_PAGESIZE)));
  add("process_virtual_memory_bytes", "Virtual memory.", field(23));
  add("process_threads", "Threads.", field(20));
  add("process_open_fds", "Open file descriptors.", static_cast<double>(descriptors));
  return families;
}

/// Of two series with the same labels, the later counts.
std::vector<prometheus::MetricFamily> gauges_of(const std::vector<std::weak_ptr<const Published>>& published) {
  prometheus::Registry registry;
  for (const auto& each : published) {
    const auto gauge = each.lock();
    if (!gauge) continue;
    auto& family = prometheus::BuildGauge().Name(gauge->name).Help(gauge->help).Register(registry);
    for (const auto& [labels, value] : gauge->series) family.Add(labels).Set(value);
  }
  return registry.Collect();
}

}  // namespace

void Counter::add(double amount) const { series->Increment(amount); }
void Gauge::set(double value) const { series->Set(value); }
void Gauge::add(double amount) const { series->Increment(amount); }
void Histogram::observe(double seconds) const { series->Observe(seconds); }

Metrics::Metrics() : registry_(std::make_unique<prometheus::Registry>()) {
  gauge("process_start_time_seconds", "When the process started, since the Unix epoch.")
      .set(std::chrono::duration<double>(wall_clock().time_since_epoch()).count());
}

Metrics::~Metrics() = default;

Counter Metrics::counter(const std::string& name, const std::string& help, const TextMap& labels) {
  return {&prometheus::BuildCounter().Name(name).Help(help).Register(*registry_).Add(labels)};
}

Gauge Metrics::gauge(const std::string& name, const std::string& help, const TextMap& labels) {
  return {&prometheus::BuildGauge().Name(name).Help(help).Register(*registry_).Add(labels)};
}

Histogram Metrics::histogram(const std::string& name, const std::string& help, const TextMap& labels,
                             std::vector<double> bounds) {
  if (bounds.empty()) bounds = {.001, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60};
  return {&prometheus::BuildHistogram().Name(name).Help(help).Register(*registry_).Add(labels, bounds)};
}

std::shared_ptr<const Published> Metrics::publish(Published gauge) {
  auto held = std::make_shared<const Published>(std::move(gauge));
  const std::scoped_lock lock(mutex_);
  std::erase_if(published_, [](const auto& each) { return each.expired(); });
  published_.emplace_back(held);
  return held;
}

std::string Metrics::render() {
  auto families = registry_->Collect();
  std::unique_lock lock(mutex_);
  const auto published = published_;
  lock.unlock();
  std::ranges::move(gauges_of(published), std::back_inserter(families));
  std::ranges::move(process_metrics(), std::back_inserter(families));
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace trimtab::runtime
