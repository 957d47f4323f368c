#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "base/process.hpp"
#include "base/time.hpp"
#include "families/platform/cue/cue_report.hpp"
#include "families/platform/cue/module.hpp"

namespace trimtab::platform {

struct CueLimits {
  Duration deadline = 20s;
  int memory_mib = 192;  ///< Of one process.
  int processes = 2;
  std::string program = "cue";  ///< A name in PATH, or a path.
  std::string helm = "helm";

  /// The same limits, lowered until the processes and the operator together fit into that many bytes.
  CueLimits within(std::size_t memory) const;
};

struct Evaluated {
  std::string output;
  CueReport report;  ///< Empty unless cue has found errors.
};

/// Runs `cue` confined: with a deadline, a memory cap, an output cap, no registry and none of our environment.
/// A module's own fault is a terminal error. Safe across threads; callers wait for one of the processes.
class Cue {
 public:
  class Workspace;

  explicit Cue(CueLimits limits) : limits_(std::move(limits)) {}

  /// The newest language version that the program knows. Fails if it cannot run, or is too old.
  Result<std::string> version(const std::stop_token& stop);

  /// Writes a module out, once a process is free. `patience`, if given, bounds the wait and all runs together.
  Result<Workspace> open(const Snapshot& snapshot, const std::stop_token& stop, std::optional<Duration> patience = {});

  /// Checks the module and reads its schema.
  Result<Module> load(Snapshot snapshot, const std::stop_token& stop, std::optional<Duration> patience = {});

  /// The value of one file that stands alone.
  Result<Json> export_data(std::string_view text, const std::stop_token& stop);

 private:
  CueLimits fitted_limits();
  void release();

  std::mutex mutex_;  ///< Guards all below.
  std::condition_variable_any freed_;
  CueLimits limits_;
  bool fitted_ = false;
  std::string version_;
  int running_ = 0;
};

/// A module in a temporary folder, and the right to run one process at a time there.
class Cue::Workspace {
 public:
  /// Writes a file of the module, by its path in the snapshot.
  Result<> write(const std::string& path, std::string_view content) const;
  /// Adds a file to the module's package, or replaces the one of that name. The text has no package clause.
  Result<> add_to_package(std::string_view name, std::string_view text) const;

  /// Runs cue in the package's folder. `list` is as `read_cue_report` takes it.
  Result<Evaluated> evaluate(Strings arguments, const std::string& list) const;
  /// What cue prints. Errors that it finds are a `cue_error`.
  Result<std::string> run(Strings arguments) const;
  /// The value of one file that stands alone.
  Result<Json> export_data(std::string_view text) const;

  /// Runs helm in the module's root, under the same limits. It ends with 0 or 1; a crash is an error.
  Result<Finished> run_helm(Strings arguments, std::size_t max_output) const;

 private:
  friend Cue;
  struct Release {
    void operator()(Cue* cue) const { cue->release(); }
  };

  explicit Workspace(TemporaryFolder scratch) : scratch_(std::move(scratch)) {}
  Path root() const { return scratch_.path() / "module"; }
  Result<Evaluated> evaluate_in(const Path& folder, Strings arguments, const std::string& list) const;
  /// `name`, such as "Cue", begins the reasons of the errors.
  Result<Finished> finish(Command command, const std::string& name, std::size_t max_output) const;

  std::unique_ptr<Cue, Release> turn_;
  TemporaryFolder scratch_;
  CueLimits limits_;
  std::string language_;
  std::stop_token stop_;
  Instant give_up_;
  std::string folder_;
  std::string package_;
};

}  // namespace trimtab::platform
