#pragma once

#include "base/task_pool.hpp"
#include "kube/discovery.hpp"
#include "runtime/cache/cache.hpp"
#include "runtime/engine/metrics.hpp"
#include "runtime/kinds/kinds.hpp"

namespace trimtab::runtime {

/// What all reconciles share. It outlives each of them, and each task of `run_async`.
struct Services {
  const kube::Client& client;  ///< Keeps to `--qps`, and writes only while this process leads.
  const kube::Client& reader;  ///< The same, but it stores nothing.
  kube::Discovery& discovery;
  Cache& cache;
  Metrics& metrics;
  TaskPool& tasks;
  Kinds kinds;
};

}  // namespace trimtab::runtime
