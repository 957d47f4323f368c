#pragma once

#include <vector>

#include "base/flag.hpp"
#include "base/json.hpp"
#include "families/sriov/settings.hpp"

// `trimtab render` for networks. It needs no cluster.
namespace trimtab::sriov {

std::vector<Flag> render_flags(Settings& settings);

bool is_network(const Json& document);

struct RenderedAttachments {
  Json objects = Json::array();
  Strings warnings;
};

/// The attachment of each network among the documents, or all that is wrong with them. `ns` is for those that name
/// none. Without an operator's namespace in the settings, any network may set `networkNamespace`.
Result<RenderedAttachments> render_networks(const std::vector<Json>& documents, const Settings& settings,
                                            const std::string& ns);

}  // namespace trimtab::sriov
