#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/stage.hpp"

namespace trimtab::bench {

/// The programs to compare, by absolute path.
struct Programs {
  std::string trimtab;
  std::string peer;  ///< Empty for none.
  std::string peer_manifests;
  std::string peer_folder;
};

struct Contender {
  std::string name;
  Command command;
  /// Gives it its rights, and makes the workload's kind exist. It is not running before or after. It may add flags
  /// to the command.
  std::function<Result<>(Stage&, Command&)> prepare;
  std::string definition;  ///< The manifest that tells it what to make of an object, if it needs one.
};

/// A backlog of objects that the contenders, trimtab first, must make Ready.
struct Workload {
  std::string name;
  kube::Resource resource;
  Json spec;
  std::size_t children = 1;  ///< Of each object.
  std::vector<Contender> contenders;
};

Workload networks(const Programs& programs);
Workload graphs(const Programs& programs);
Workload shops(const Programs& programs);

/// What a floor sends for one object of the backlog.
using FloorRequests = Result<> (*)(const kube::Client& client, const Json& object);
Result<> finish_network(const kube::Client& client, const Json& network);
/// As `finish_network`, with a server-side apply, without which drift cannot be told from defaults.
Result<> finish_network_by_apply(const kube::Client& client, const Json& network);
Result<> finish_site(const kube::Client& client, const Json& site);
/// As `finish_site`, and keeps a ResourceGraph with an inventory, as the platform API demands.
Result<> finish_site_with_graph(const kube::Client& client, const Json& site);
Result<> finish_shop(const kube::Client& client, const Json& shop);

/// `trimtab run` with its defaults, and no more rights than it asks for.
Contender trimtab_contender(const Programs& programs);
/// kro at its defaults and tuned, following that manifest; none without a peer.
std::vector<Contender> kro_contenders(const Programs& programs, const std::string& definition);
/// This program, as `bench floor <requests>`. It and a peer run as cluster-admin.
Contender floor_contender(std::string name, const std::string& requests, const Strings& manifests);
Result<> prepare_as_admin(const Stage& stage, const Strings& manifests);

}  // namespace trimtab::bench
