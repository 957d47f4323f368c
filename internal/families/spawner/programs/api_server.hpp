#pragma once

#include <set>
#include <string>

#include "families/spawner/api/task_spawner.hpp"
#include "families/spawner/sources/context.hpp"
#include "families/spawner/sources/work.hpp"
#include "kube/client.hpp"

// How `spawn` and `receive` talk to the API server. No queue stands behind them to bring work back.
namespace trimtab::spawner {

/// Decides whether a failed request is made again, and waits if so: while the API server is busy, failing or out of
/// reach, six times within half a minute.
class Retries {
 public:
  explicit Retries(const kube::Client& client) : stop_(client.options().stop) {}

  bool wait_after(const Error& error);

 private:
  std::stop_token stop_;
  Instant deadline_ = now() + 30s;
  Backoff backoff_{250ms, 4s};
  int failures_ = 0;
};

/// The request must be safe to repeat.
template <class Request>
auto with_retries(const kube::Client& client, const Request& request) {
  for (Retries retries(client);;) {
    auto result = request();
    if (result || !retries.wait_after(result.error())) return result;
  }
}

SecretReader secrets_in_namespace(kube::Client client, std::string ns);

/// Warns about a TaskSpawner, once for each message. After 10,000 it starts afresh.
class Warnings {
 public:
  void give(const kube::Client& client, const TaskSpawner& spawner, const std::string& reason,
            const std::string& message);
  /// For each of its objections, and if permissions are not known.
  void give(const kube::Client& client, const TaskSpawner& spawner, const Vetting& vetting);

 private:
  std::set<std::size_t> given_;
};

/// Logs a warning, and records it as an event if the account may.
void warn_about(const kube::Client& client, const kube::Ref& about, const std::string& uid, const std::string& reason,
                const std::string& message);

}  // namespace trimtab::spawner
