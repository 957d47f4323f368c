#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "families/spawner/programs/api_server.hpp"
#include "families/spawner/programs/ledger.hpp"
#include "families/spawner/programs/senders.hpp"

namespace trimtab::spawner {

struct ReceiverSettings {
  Strings namespaces;
  SenderSecrets secrets;
  Strings context_hosts;
  Lookups lookups;
};

/// Turns deliveries from GitHub, Linear and other services into Tasks, for the TaskSpawners of some namespaces.
class Receiver {
 public:
  /// GitHub sends no more.
  static constexpr std::size_t max_payload = 25 * mebibyte;

  Receiver(kube::Client client, ReceiverSettings settings)
      : client_(std::move(client)), settings_(std::move(settings)) {
    settings_.lookups.linear_names = &linear_names_;
  }

  /// From any thread. Deliveries take turns, so a burst cannot pass a limit.
  HttpResponse answer(const IncomingRequest& request);

 private:
  using Turn = std::unique_lock<std::mutex>;

  /// One delivery's work for one TaskSpawner.
  struct Offer {
    const Json& object;
    const TaskSpawner& spawner;
    Work work;
    std::string key;         ///< Among those that have been served.
    std::string kelos_name;  ///< What Kelos would have called the Task.
    std::string id;          ///< Of the delivery, as its sender shows it.
    std::optional<bool> permissions_known;
  };

  template <class Sent>
  HttpResponse serve(Sent& delivery, Turn& turn);
  /// These give a line for the reply, which the sender shows; it is empty if the spawner does not want the event.
  template <class Sent>
  Result<std::string> offer(Sent& delivery, const Json& object, Turn& turn);
  Result<std::string> spawn(Offer offer, Turn& turn);
  /// Why there is to be no Task; empty if there is.
  std::string obstacle_to(const Offer& offer, const std::string& name, const Ledger& ledger);
  /// Leaves an event and a count, since no sender tries again by itself after a 200.
  std::string drop(const Offer& offer, std::string_view why);

  Result<Ledger> ledger_of(const Json& object, const TaskSpawner& spawner);
  /// Writes the TaskSpawner's status. If that fails, the next write makes up for it.
  void record(const Json& object, const TaskSpawner& spawner, const Result<>& outcome,
              const Json& fields = Json::object(), std::optional<bool> known = {});
  void remember(std::string key);

  kube::Client client_;
  ReceiverSettings settings_;
  std::mutex turn_;                                 ///< Guards the lookups and all below.
  std::map<std::string, std::int64_t> unrecorded_;  ///< By the spawner's UID.
  Warnings warnings_;
  TextMap linear_names_;
  /// The deliveries that have become Tasks, which may be gone again. One that failed or was dropped can be sent again.
  std::set<std::string> served_;
  std::deque<std::pair<Instant, std::string>> served_order_;
};

}  // namespace trimtab::spawner
