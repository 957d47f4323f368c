#include "families/spawner/programs/presence.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "families/spawner/api/restore.hpp"
#include "families/spawner/api/task_spawner.hpp"
#include "families/spawner/programs/alarm.hpp"

namespace trimtab::spawner {
namespace {

bool admits_senders_of(const Json& spawner, const SenderSecrets& secrets) {
  const Json& when = at(spawner, "spec", "when");
  if (when.contains(Delivery::member)) return !secrets.github.empty();
  if (when.contains(LinearDelivery::member)) return !secrets.linear.empty();
  return when.contains(GenericDelivery::member) &&
         (!secrets.generic.empty() ||
          std::ranges::contains(secrets.unauthenticated, text_at(when, GenericDelivery::member, "source")));
}

/// The operator writes first, or a restored status would not be filled from its record.
bool takes_status(const Json& spawner) { return !runtime::is_unwritten(at(spawner, "status")); }

std::string presence_aspect(const Json& spawner) {
  return fmt::format("{} {} {}", kube::generation_of(spawner), takes_status(spawner),
                     at(spawner, "status").contains("receiverTime"));
}

/// Null takes it back. Gives whether every write has gone through.
bool announce(const kube::Client& client, const Strings& namespaces, const SenderSecrets& secrets, const Json& time) {
  const auto announce_in = [&](const std::string& ns) -> Result<> {
    TRY(const auto spawners, client.list({task_spawners, ns}));
    for (const Json& spawner : spawners) {
      const auto last = parse_time(text_at(spawner, "status", "receiverTime"));
      const bool is_due = time.is_null() ? last.has_value() : last < wall_clock() - (receiver_heartbeat / 2);
      if (!is_due || !takes_status(spawner) || !admits_senders_of(spawner, secrets)) continue;
      TRY_VOID(client.patch({task_spawners, kube::key_of(spawner), "status"}, {{"status", {{"receiverTime", time}}}}));
    }
    return {};
  };
  bool is_complete = true;
  for (const std::string& ns : namespaces) {
    const Result<> announced = announce_in(ns);
    if (!announced) log::warn("presence not written", {{"for", ns}, {"error", announced.error().message}});
    is_complete &= announced.has_value();
  }
  return is_complete;
}

}  // namespace

void announce_until_stopped(const kube::Client& client, const Strings& namespaces, const SenderSecrets& secrets,
                            const std::stop_token& stop) {
  const kube::Client running = client.until(stop);
  Alarm alarm;
  std::vector<std::jthread> watches;
  for (const std::string& ns : namespaces)
    watches.push_back(alarm.watch(running, {task_spawners, ns}, presence_aspect));
  Backoff backoff{1s, 1min};
  while (sleep_for(200ms, stop)) {
    const bool announced = announce(running, namespaces, secrets, format_time(wall_clock()));
    if (announced) backoff.reset();
    alarm.wait(announced ? receiver_heartbeat : backoff.next(), stop);
  }
  // A successor sees that, and writes its own.
  announce(client.with({.deadline = 2s, .field_manager = client.options().field_manager}), namespaces, secrets, {});
}

}  // namespace trimtab::spawner
