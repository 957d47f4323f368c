#include "families/spawner/programs/api_server.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "families/spawner/programs/ledger.hpp"
#include "families/spawner/sources/trust.hpp"
#include "kube/builtin.hpp"
#include "runtime/engine/events.hpp"

namespace trimtab::spawner {

bool Retries::wait_after(const Error& error) {
  const bool passing = error.http_status == 429 || error.http_status >= 500 ||
                       error.is(trimtab::reasons::unreachable) || error.is(trimtab::reasons::deadline_exceeded);
  const Duration pause = std::max(error.retry_after.value_or(0ms), backoff_.next());
  return passing && ++failures_ <= 6 && now() + pause < deadline_ && sleep_for(pause, stop_);
}

SecretReader secrets_in_namespace(kube::Client client, std::string ns) {
  return [client = std::move(client), ns = std::move(ns)](const std::string& secret,
                                                          const std::string& key) -> Result<std::string> {
    TRY(const auto object, with_retries(client, [&] { return client.get({kube::builtin::secrets, {ns, secret}}); }));
    if (auto value = kube::secret_value(object.value_or(Json()), key)) return *std::move(value);
    return missing_secret_key(secret, key);
  };
}

void Warnings::give(const kube::Client& client, const TaskSpawner& spawner, const std::string& reason,
                    const std::string& message) {
  constexpr std::size_t most = 10'000;
  if (given_.size() >= most) given_.clear();
  if (given_.insert(std::hash<std::string>()(spawner.uid + message)).second)
    warn_about(client, {task_spawners, spawner.key}, spawner.uid, reason, message);
}

void Warnings::give(const kube::Client& client, const TaskSpawner& spawner, const Vetting& vetting) {
  for (const std::string& objection : vetting.objections) give(client, spawner, stranger_skipped, objection);
  if (vetting.permissions_known == false) give(client, spawner, "PermissionsUnknown", permissions_unknown);
}

void warn_about(const kube::Client& client, const kube::Ref& about, const std::string& uid, const std::string& reason,
                const std::string& message) {
  log::warn("event", {{"object", about.text()}, {"reason", reason}, {"message", message}});
  const auto recorded =
      with_retries(client, [&] { return runtime::record_event(client, about, uid, {"Warning", reason, message}); });
  if (!recorded) log::debug("event not recorded", {{"error", recorded.error().message}});
}

}  // namespace trimtab::spawner
