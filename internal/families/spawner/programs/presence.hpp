#pragma once

#include "families/spawner/programs/senders.hpp"
#include "kube/client.hpp"

namespace trimtab::spawner {

/// Until `stop`, keeps `status.receiverTime` fresh on the TaskSpawners of these namespaces whose senders the receiver
/// can admit. Then it takes that back. The operator calls no webhook spawner ready without it.
void announce_until_stopped(const kube::Client& client, const Strings& namespaces, const SenderSecrets& secrets,
                            const std::stop_token& stop);

}  // namespace trimtab::spawner
