#include "families/platform/cue/cue.hpp"

#include <algorithm>

#include "base/process.hpp"
#include "families/platform/cue/cue_syntax.hpp"
#include "families/platform/cue/language.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t operator_reserve_mib = 128;
constexpr std::size_t max_cue_output = 8 * mebibyte;
/// The limit counts the stacks of helm's threads whole, and it touches next to nothing of them.
constexpr std::size_t helm_stacks = 64 * mebibyte;
constexpr std::string_view oldest_language = "v0.15.0";

std::optional<std::size_t> container_memory() {
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (const auto bytes = parse_integer(trim(read_file(file).value_or("")))) return static_cast<std::size_t>(*bytes);
  }
  return std::nullopt;
}

bool is_package_file(const Path& path, const std::string& folder) {
  return path.parent_path() == folder && path.extension() == ".cue";
}

std::string package_name(const Snapshot& snapshot) {
  for (const auto& [path, content] : snapshot.files) {
    if (!is_package_file(path, snapshot.folder)) continue;
    if (std::string name = package_of(content); !name.empty()) return name;
  }
  return "module";
}

Command confined(const CueLimits& limits, const Path& home, Strings arguments) {
  std::error_code reported_by_the_start;
  const bool is_path = limits.program.contains('/');
  arguments.insert(arguments.begin(), is_path
                                          ? std::filesystem::absolute(limits.program, reported_by_the_start).string()
                                          : limits.program);
  // A run is short, so garbage is collected seldom until the limit comes near.
  return {.arguments = std::move(arguments),
          .environment = {{"HOME", home},
                          {"CUE_REGISTRY", "none"},
                          {"GOMAXPROCS", "1"},
                          {"GOTRACEBACK", "none"},
                          {"GOGC", "300"},
                          {"GOMEMLIMIT", fmt::format("{}MiB", limits.memory_mib / 2)}},
          .folder = home,
          .memory_limit = static_cast<std::size_t>(limits.memory_mib) * mebibyte};
}

/// Whether cue has failed for want of threads or descriptors, which says nothing about the module.
bool was_starved(const Finished& finished) {
  const std::string_view errors = trim(finished.errors);
  return (finished.exit_code == 1 && errors.ends_with(": too many open files")) ||
         (finished.exit_code > 1 && errors.contains("failed to create new OS thread"));
}

}  // namespace

CueLimits CueLimits::within(std::size_t memory) const {
  const std::size_t total = memory / mebibyte;
  const std::size_t room = std::max<std::size_t>(total - std::min(operator_reserve_mib, total / 2), 1);
  const std::size_t each = std::min(room, static_cast<std::size_t>(memory_mib));
  return {deadline, static_cast<int>(each),
          static_cast<int>(std::min(room / each, static_cast<std::size_t>(processes))), program, helm};
}

CueLimits Cue::fitted_limits() {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(fitted_, true)) {
    if (const auto memory = container_memory()) limits_ = limits_.within(*memory);
  }
  return limits_;
}

void Cue::release() {
  const std::scoped_lock lock(mutex_);
  --running_;
  freed_.notify_all();
}

Result<std::string> Cue::version(const std::stop_token& stop) {
  if (const std::scoped_lock lock(mutex_); !version_.empty()) return version_;
  const CueLimits limits = fitted_limits();
  TRY(const Finished finished, run_process(confined(limits, "/", {"version"}), {.stop = stop})
                                   .during("install cue, or name the program with --cue"));
  const std::string language = reported_language(finished.output);
  if (language.empty()) {
    return Error{trimtab::reasons::start_failed, fmt::format("`{} version` names no version of the CUE language: {}",
                                                             limits.program, truncate(trim(finished.errors), 200))};
  }
  if (is_newer_version(oldest_language, language)) {
    return Error{"CueTooOld", fmt::format("{} is {}, and {} or later is needed; name another program with --cue",
                                          limits.program, language, oldest_language)};
  }
  const std::scoped_lock lock(mutex_);
  return version_ = language;
}

Result<Cue::Workspace> Cue::open(const Snapshot& snapshot, const std::stop_token& stop,
                                 std::optional<Duration> patience) {
  TRY(TemporaryFolder scratch, TemporaryFolder::make());
  Workspace workspace(std::move(scratch));
  workspace.give_up_ = now() + patience.value_or(24h);
  workspace.stop_ = stop;
  workspace.limits_ = fitted_limits();
  TRY(workspace.language_, version(stop));
  {
    std::unique_lock lock(mutex_);
    if (!freed_.wait_until(lock, stop, workspace.give_up_, [&] { return running_ < limits_.processes; }))
      return Error{"CueBusy", "every cue process is busy"};
    ++running_;
  }
  workspace.turn_.reset(this);
  workspace.folder_ = snapshot.folder;
  workspace.package_ = package_name(snapshot);
  for (const auto& [path, content] : snapshot.files) TRY_VOID(workspace.write(path, content));
  return workspace;
}

Result<Json> Cue::export_data(std::string_view text, const std::stop_token& stop) {
  TRY(const Workspace workspace, open({}, stop));
  return workspace.export_data(text);
}

Result<> Cue::Workspace::write(const std::string& path, std::string_view content) const {
  const Path file = root() / path;
  std::error_code reported_by_the_write;
  std::filesystem::create_directories(file.parent_path(), reported_by_the_write);
  // cue loads only files that name their package. The name goes on the first line, so that line numbers stay true.
  if (is_package_file(path, folder_) && package_of(content).empty())
    return write_file(file, fmt::format("package {}, {}", package_, without_byte_order_mark(content)));

  const std::string_view declared = path.ends_with(cue_module_file) ? declared_language(content) : "";
  if (!is_newer_version(declared, language_)) return write_file(file, content);
  const auto start = static_cast<std::size_t>(declared.data() - content.data());
  return write_file(file, std::string(content).replace(start, declared.size(), language_));
}

Result<> Cue::Workspace::add_to_package(std::string_view name, std::string_view text) const {
  return write_file(root() / folder_ / fmt::format("{}{}.cue", own_file_prefix, name),
                    fmt::format("package {}\n{}", package_, text));
}

Result<Evaluated> Cue::Workspace::evaluate(Strings arguments, const std::string& list) const {
  return evaluate_in(root() / folder_, std::move(arguments), list);
}

Result<std::string> Cue::Workspace::run(Strings arguments) const {
  TRY(Evaluated evaluated, evaluate(std::move(arguments), ""));
  if (!evaluated.report.empty()) return terminal_error(cue_error, report_text(evaluated.report));
  return std::move(evaluated.output);
}

Result<Json> Cue::Workspace::export_data(std::string_view text) const {
  TRY_VOID(write_file(scratch_.path() / "data.cue", text));
  TRY(const Evaluated evaluated, evaluate_in(scratch_.path(), {"export", "data.cue"}, ""));
  if (!evaluated.report.empty()) return terminal_error(cue_error, report_text(evaluated.report));
  return parse_json(evaluated.output);
}

Result<Evaluated> Cue::Workspace::evaluate_in(const Path& folder, Strings arguments, const std::string& list) const {
  Command command = confined(limits_, scratch_.path(), std::move(arguments));
  command.folder = folder;
  command.environment["CUE_CACHE_DIR"] = root() / "cue.mod/deps";  // a snapshot keeps its dependencies as a cache
  TRY(Finished finished, finish(std::move(command), "Cue", max_cue_output));
  if (finished.exit_code == 0) return Evaluated{std::move(finished.output)};
  return Evaluated{.report = read_cue_report(finished.errors, root().string() + "/", list)};
}

Result<Finished> Cue::Workspace::run_helm(Strings arguments, std::size_t max_output) const {
  CueLimits limits = limits_;
  limits.program = limits.helm;
  Command command = confined(limits, scratch_.path(), std::move(arguments));
  command.folder = root();
  command.environment["GOGC"] = "100";
  command.memory_limit += helm_stacks;
  return finish(std::move(command), "Helm", max_output);
}

Result<Finished> Cue::Workspace::finish(Command command, const std::string& name, std::size_t max_output) const {
  auto finished = run_process(
      std::move(command),
      {.deadline = std::min(limits_.deadline, time_until(give_up_)), .max_output = max_output, .stop = stop_});
  if (!finished) {
    const Error& error = finished.error();
    // A deadline may be missed for want of CPU, so that is worth another try.
    if (error.is(trimtab::reasons::deadline_exceeded)) return error.as(name + "Timeout");
    return error.is(trimtab::reasons::output_too_large) ? terminal_error(error.reason, error.message) : error;
  }
  if (was_starved(*finished))
    return Error{trimtab::reasons::start_failed, lowercase(name) + " has run out of threads or file descriptors"};
  if (finished->exit_code == 0 || (finished->exit_code == 1 && !trim(finished->errors).empty())) return finished;
  return terminal_error(name + "OutOfMemory",
                        fmt::format("{} crashed, as it does when a module needs more than its {} MiB of memory",
                                    lowercase(name), limits_.memory_mib));
}

}  // namespace trimtab::platform
