#include "families/spawner/programs/receiver.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "base/log.hpp"
#include "families/spawner/api/restore.hpp"
#include "families/spawner/programs/new_task.hpp"
#include "families/spawner/sources/item.hpp"
#include "kube/conditions.hpp"

namespace trimtab::spawner {
namespace {

HttpResponse plain_reply(int status, const std::string& text) {
  return {status, {{"Content-Type", "text/plain; charset=utf-8"}}, text + "\n"};
}

/// Whoever sent a delivery sees the reply, so it tells of nothing in the cluster.
std::string public_account_of(const Error& error) {
  if (error.is(credentials_refused)) return "failed: " + error.message;
  return "failed; see the TaskSpawner's status and the receiver's log";
}

/// The receiver's role names each Secret that it may read.
SecretReader listed_secrets(const kube::Client& client, const std::string& ns) {
  return [read = secrets_in_namespace(client, ns)](const std::string& secret,
                                                   const std::string& key) -> Result<std::string> {
    auto value = read(secret, key);
    if (value || value.error().http_status != 403) return value;
    Error refusal = value.error();
    refusal.message += "; an administrator can list it in the chart's controllers.spawner.receiver.contextSecrets";
    return refusal;
  };
}

}  // namespace

HttpResponse Receiver::answer(const IncomingRequest& request) {
  if (request.method != "POST") return plain_reply(405, "only POST is allowed");
  if (const auto known = authenticate_sender(request, settings_.secrets); !known)
    return plain_reply(401, known.error().message);
  const Timestamp received = wall_clock();
  Turn turn(turn_);
  auto delivery = delivery_in(request);
  if (!delivery) return plain_reply(400, delivery.error().message);
  if (const auto* linear = std::get_if<LinearDelivery>(&*delivery)) {
    if (const Result<> fresh = linear->check_fresh(received); !fresh) return plain_reply(401, fresh.error().message);
  }
  for (WebApi* api : {settings_.lookups.github, settings_.lookups.linear}) {
    if (api != nullptr) api->forget_unused();
  }
  return std::visit([&](auto& sent) { return serve(sent, turn); }, *delivery);
}

template <class Sent>
HttpResponse Receiver::serve(Sent& delivery, Turn& turn) {
  Strings lines;
  bool failed = false;
  const auto note_failure = [&](const std::string& where, const Error& error) {
    log::error("delivery failed", {{"delivery", delivery.id}, {"for", where}, {"error", error.message}});
    lines.push_back(where + ": " + public_account_of(error));
    failed = true;
  };
  for (const std::string& ns : settings_.namespaces) {
    const auto objects = with_retries(client_, [&] { return client_.list({task_spawners, ns}); });
    if (!objects) note_failure(ns, objects.error());
    for (const Json& object : objects.value_or(std::vector<Json>())) {
      const auto line = offer(delivery, object, turn);
      if (!line) note_failure(kube::key_of(object).text(), line.error());
      if (line && !line->empty()) lines.push_back(kube::key_of(object).text() + ": " + *line);
    }
  }
  const std::string summary = lines.empty() ? "no TaskSpawner wants this event" : join(lines, "\n");
  log::info("delivery", {{"delivery", delivery.id}, {"event", delivery.event}, {"outcome", summary}});
  return plain_reply(failed ? 500 : 200, summary);
}

template <class Sent>
Result<std::string> Receiver::offer(Sent& delivery, const Json& object, Turn& turn) {
  if (at(object, "spec", "when", Sent::member).is_null() || kube::is_deleting(object)) return "";
  const auto spawner = decode(object, "InvalidSpec", decode_task_spawner);
  if (!spawner) return "";  // the operator says why in its status
  const auto& source = std::get<typename Sent::Wanted>(spawner->source);
  if (!delivery.concerns(source)) return "";
  Vetting vetting;
  auto found = delivery.work_for(source, settings_.lookups, vetting);
  if (!found) {
    record(object, *spawner, found.error());
    return found.error();
  }
  if ((*found || !vetting.objections.empty()) && awaits_restore(object))
    return Error{"Restoring", "it is from a backup, and its Tasks are still being counted"};
  warnings_.give(client_, *spawner, vetting);
  if (!vetting.objections.empty()) {
    // What strangers do costs a write only if it has brought news.
    const bool was_known = kube::find_condition(at(object, "status"), permissions_known).is_null();
    if (vetting.permissions_known == !was_known) record(object, *spawner, {}, Json::object(), !was_known);
    return "skipped: " + vetting.objections.front();
  }
  if (!*found) return "";
  Work work = **std::move(found);
  work.variables = with_common_variables(std::move(work.variables), "webhook", wall_clock());
  if (const auto objection = objection_to(*spawner, work)) {
    warnings_.give(client_, *spawner, fork_skipped, *objection);
    return "skipped: " + *objection;
  }
  work.task_name = delivery_task_name(spawner->key.name, delivery.event, delivery.id);
  auto line = spawn({object, *spawner, std::move(work), sha256_hex(spawner->uid + delivery.id).substr(0, 32),
                     kelos_delivery_task_name(spawner->key.name, delivery.event, delivery.id), delivery.id,
                     vetting.permissions_known},
                    turn);
  if (!line) record(object, *spawner, line.error().as("TaskNotCreated"));
  return line;
}

Result<std::string> Receiver::spawn(Offer offer, Turn& turn) {
  const TaskSpawner& spawner = offer.spawner;
  TRY(const std::string name, name_of_task(spawner, offer.work));
  if (!spawner.context_sources.empty()) {
    TRY(const Ledger before, ledger_of(offer.object, spawner));
    if (std::string obstacle = obstacle_to(offer, name, before); !obstacle.empty()) return obstacle;
    turn.unlock();  // a slow host must not hold up other deliveries
    const Result<> fetched =
        add_context(spawner, offer.work, {settings_.context_hosts, listed_secrets(client_, spawner.key.ns)});
    turn.lock();
    if (!fetched) return fetched.error();
  }
  TRY(Ledger ledger, ledger_of(offer.object, spawner));
  if (std::string obstacle = obstacle_to(offer, name, ledger); !obstacle.empty()) return obstacle;
  TRY_VOID(ledger.create(name, offer.work));
  remember(offer.key);
  record(offer.object, spawner, {}, Json::object(), offer.permissions_known);
  return "Task " + name;
}

std::string Receiver::obstacle_to(const Offer& offer, const std::string& name, const Ledger& ledger) {
  if (served_.contains(offer.key) || ledger.tasks().contains(name) || ledger.tasks().contains(offer.kelos_name))
    return "already served";
  if (offer.spawner.suspended) return drop(offer, "while it is suspended");
  return ledger.has_room() ? "" : drop(offer, "at its limit of Tasks");
}

std::string Receiver::drop(const Offer& offer, std::string_view why) {
  std::string line = fmt::format("dropped {}; it can be redelivered", why);
  warnings_.give(client_, offer.spawner, "DeliveryDropped",
                 fmt::format("delivery {:?} was {}", truncate(offer.id, 100), line));
  record(offer.object, offer.spawner, {}, {{"totalDropped", integer_at(offer.object, "status", "totalDropped") + 1}},
         offer.permissions_known);
  return line;
}

Result<Ledger> Receiver::ledger_of(const Json& object, const TaskSpawner& spawner) {
  return Ledger::open(client_, object, spawner, unrecorded_[spawner.uid]);
}

void Receiver::record(const Json& object, const TaskSpawner& spawner, const Result<>& outcome, const Json& fields,
                      std::optional<bool> known) {
  const auto recorded = [&]() -> Result<> {
    TRY(Ledger ledger, ledger_of(object, spawner));
    return ledger.record(outcome, fields, known);
  }();
  if (!recorded) log::warn("status not written", {{"for", spawner.key.text()}, {"error", recorded.error().message}});
}

void Receiver::remember(std::string key) {
  constexpr std::size_t most = 100'000;
  while (!served_order_.empty() && (served_order_.size() >= most || now() - served_order_.front().first > 24h)) {
    served_.erase(served_order_.front().second);
    served_order_.pop_front();
  }
  served_.insert(key);
  served_order_.emplace_back(now(), std::move(key));
}

}  // namespace trimtab::spawner
