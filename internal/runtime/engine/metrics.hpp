#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
class Registry;
}  // namespace prometheus

namespace trimtab::runtime {

// Handles to one series each. They are cheap to copy, safe across threads, and valid as long as their Metrics.

struct Counter {
  prometheus::Counter* series;
  void add(double amount = 1) const;
};

struct Gauge {
  prometheus::Gauge* series;
  void set(double value) const;
  void add(double amount) const;
};

struct Histogram {
  prometheus::Histogram* series;
  void observe(double seconds) const;
};

/// The process's Prometheus series. Asking twice for a name and labels gives the same series.
/// A label's values come from a small fixed set, never from an object's name.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  Counter counter(const std::string& name, const std::string& help, const TextMap& labels = {});
  Gauge gauge(const std::string& name, const std::string& help, const TextMap& labels = {});
  /// Of durations, from a millisecond to a minute unless `bounds` gives other buckets.
  Histogram histogram(const std::string& name, const std::string& help, const TextMap& labels = {},
                      std::vector<double> bounds = {});

  /// Everything, with the process's own CPU and memory, in the text exposition format.
  std::string render();

 private:
  std::unique_ptr<prometheus::Registry> registry_;
};

}  // namespace trimtab::runtime
