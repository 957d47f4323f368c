#pragma once

#include <string>

#include "kube/client.hpp"

// The floor: a client that sends only the necessary requests, in their cheapest form, and reads no more than it must.
namespace trimtab::bench {

/// Lists the backlog of the workload with those requests, finishes it on eight connections, and then finishes
/// each new object until it is ended.
Result<> run_floor(const std::string& requests);

/// Adds a finalizer and these annotations.
Result<> hold(const kube::Client& client, const kube::Ref& ref, const TextMap& annotations = {});
Result<> create_child(const kube::Client& client, const kube::Resource& resource, const Json& parent, Json child);
Result<> apply_child(const kube::Client& client, const kube::Resource& resource, const Json& parent, Json child);
/// Stores `status`, with a `Ready` condition that is true or false.
Result<> report(const kube::Client& client, const kube::Ref& ref, bool ready, Json status = {});

}  // namespace trimtab::bench
