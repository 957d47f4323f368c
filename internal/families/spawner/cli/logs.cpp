#include "families/spawner/cli/logs.hpp"

#include <set>

#include "families/spawner/api/task.hpp"
#include "families/spawner/cli/task_watch.hpp"
#include "families/spawner/cli/transcript.hpp"
#include "families/spawner/programs/api_server.hpp"
#include "kube/builtin.hpp"

namespace trimtab::spawner {
namespace {

/// The container of a pod whose log tells the story.
struct LogSource {
  std::string container;
  bool started = false;
  bool ended = false;
  std::string waits_for;
};

LogSource log_source_of(const Json& pod) {
  const std::string phase = text_at(pod, "status", "phase");
  LogSource source{.ended = phase == "Succeeded" || phase == "Failed"};
  for (const Json& status : at(pod, "status", "initContainerStatuses")) {
    if (source.ended && integer_at(status, "state", "terminated", "exitCode") != 0 && phase == "Failed" &&
        source.container.empty())
      source.container = text_at(status, "name");
    if (source.waits_for.empty()) source.waits_for = text_at(status, "state", "waiting", "message");
  }
  // Older releases named the agent's container after its type. It has always been the first.
  const Json& containers = at(pod, "spec", "containers");
  const std::string agent = containers.empty() ? agent_container : text_at(containers.front(), "name");
  source.started = source.ended || phase == "Running";
  for (const Json& status : at(pod, "status", "containerStatuses")) {
    if (text_at(status, "name") != agent) continue;
    const Json& state = at(status, "state");
    source.started = source.ended || !state.contains("waiting");
    source.ended |= state.contains("terminated");
    if (!state.contains("waiting")) source.container = agent;  // a sidecar that was stopped is not the cause
    if (source.waits_for.empty()) source.waits_for = text_at(state, "waiting", "message");
  }
  if (source.container.empty()) source.container = agent;
  return source;
}

class LogReader {
 public:
  LogReader(const kube::Client& client, const Json& task, LogOptions options, const Console& console)
      : client_(client), options_(options), console_(console), watch_(client, task), transcript_(agent_type_of(task)) {}

  /// Ends with the first log or, when following, with the Task.
  Result<> print() {
    for (;;) {
      TRY_VOID(await_news());
      TRY(const bool printed, print_current_pod());
      if (printed && !options_.follow) return {};
      if (!is_over()) continue;
      console_.out << transcript_.finish();
      if (!pod_.empty()) return {};
      return Error{"NotFound", fmt::format("Task {} has no log: its pod never started, or is gone",
                                           kube::key_of(state_.task).name)};
    }
  }

  Result<bool> await_verdict() {
    while (!is_over()) TRY_VOID(await_news());
    if (!is_finished(state_.task)) return Error{"NotFound", "the Task was deleted before it ended"};
    return phase_of(state_.task) == "Succeeded";
  }

 private:
  bool is_over() const { return state_.gone || is_finished(state_.task); }

  void note(const std::string& text) {
    if (noted_.insert(text).second) console_.notes << without_controls(text) << '\n' << std::flush;
  }

  /// A pod's progress is no news of its Task, so this returns each second.
  Result<> await_news() {
    TRY(state_, watch_.next(1s));
    const std::string message = text_at(state_.task, "status", "message");
    const std::string phase = phase_of(state_.task);
    note(fmt::format("Task {}: {}{}{}", kube::key_of(state_.task).name,
                     phase.empty() ? "waiting for the operator" : phase, message.empty() ? "" : ": ", message));
    return {};
  }

  /// Whether there was a log to print.
  Result<bool> print_current_pod() {
    const kube::Ref ref{kube::builtin::pods, {kube::key_of(state_.task).ns, text_at(state_.task, "status", "podName")}};
    if (ref.key.name.empty() || finished_pods_.contains(ref.key.name)) return false;
    TRY(const auto pod, with_retries(client_, [&] { return client_.get(ref); }));
    if (!pod) return false;
    const LogSource source = log_source_of(*pod);
    if (!source.waits_for.empty()) note(fmt::format("pod {}: {}", ref.key.name, source.waits_for));
    if (!source.started) return false;
    if (std::exchange(pod_, ref.key.name) != ref.key.name) {
      console_.out << transcript_.finish();
      printed_bytes_ = 0;
    }
    const Result<> read = read_log(ref, source.container);
    const bool is_last_read = source.ended || is_over() || !options_.follow;
    if (!read && (is_last_read || read.error().http_status == 403)) return read.error();
    if (!read) note(read.error().message);
    if (is_last_read) console_.out << transcript_.finish() << std::flush;
    if (is_last_read) finished_pods_.insert(pod_);
    return true;
  }

  /// A stream that has ended may only have been cut, so it is read again, and what was printed is skipped.
  Result<> read_log(const kube::Ref& pod, const std::string& container) {
    const TextMap parameters{{"container", container}, {"follow", options_.follow ? "true" : ""}};
    TRY(const auto stream, client_
                               .open_stream({.target = kube::path_of(pod.sub("log")) + query_string(parameters),
                                             .headers = {{"Accept", "*/*"}}})
                               .during("reading the log of pod " + pod.key.name));
    std::size_t skip = printed_bytes_;
    const auto print_piece = [&](std::string_view bytes) {
      const std::size_t known = std::min(skip, bytes.size());
      skip -= known;
      bytes.remove_prefix(known);
      printed_bytes_ += bytes.size();
      console_.out << (options_.raw ? std::string(bytes) : transcript_.add(bytes)) << std::flush;
      return console_.out.good();
    };
    TRY_VOID(stream->read_to_end(print_piece, now() + 24h, client_.options().stop));
    if (!console_.out) options_.follow = false;  // no one reads it any more
    return {};
  }

  const kube::Client& client_;
  LogOptions options_;
  const Console& console_;
  TaskWatch watch_;
  TaskWatch::State state_;
  Transcript transcript_;
  std::string pod_;
  std::size_t printed_bytes_ = 0;
  std::set<std::string> finished_pods_;
  std::set<std::string> noted_;
};

}  // namespace

Result<> print_log(const kube::Client& client, const Json& task, const LogOptions& options, const Console& console) {
  return LogReader(client, task, options, console).print();
}

Result<bool> await_end(const kube::Client& client, const Json& task, const Console& console) {
  LogReader reader(client, task, {.follow = true}, console);
  if (const Result<> printed = reader.print(); !printed)
    console.notes << without_controls(printed.error().message) << '\n';
  return reader.await_verdict();
}

}  // namespace trimtab::spawner
