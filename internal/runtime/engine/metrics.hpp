#pragma once

#include <map>
#include <memory>
#include <mutex>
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

/// Values by their labels.
using Series = std::map<TextMap, double>;

/// Some series of one gauge.
struct Published {
  std::string name;
  std::string help;
  Series series;
};

/// The process's Prometheus series. Asking twice for a name and labels gives the same series.
/// A label's values come from a small fixed set, never from the name of an object that a tenant can make.
class Metrics {
 public:
  Metrics();
  ~Metrics();

  Counter counter(const std::string& name, const std::string& help, const TextMap& labels = {});
  Gauge gauge(const std::string& name, const std::string& help, const TextMap& labels = {});
  /// Of durations, from a millisecond to a minute unless `bounds` gives other buckets.
  Histogram histogram(const std::string& name, const std::string& help, const TextMap& labels = {},
                      std::vector<double> bounds = {});

  /// For series that come and go: they are shown for as long as the result is held.
  std::shared_ptr<const Published> publish(Published gauge);

  /// Everything, with the process's own CPU and memory, in the text exposition format.
  std::string render();

 private:
  std::unique_ptr<prometheus::Registry> registry_;
  std::mutex mutex_;  ///< Guards `published_`.
  std::vector<std::weak_ptr<const Published>> published_;
};

}  // namespace trimtab::runtime
