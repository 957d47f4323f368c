#pragma once

#include <set>

#include "base/yaml.hpp"
#include "support/cluster.hpp"

namespace trimtab::test {

using Objects = std::vector<Json>;

inline constexpr const char* chart = "charts/trimtab";

/// `settings` are as `--set` takes them.
Finished helm_template(const Strings& settings, const std::string& ns = "trimtab-system");
Objects rendered(const Strings& settings = {}, const std::string& ns = "trimtab-system");

Objects of_kind(Objects objects, std::string_view kind);

/// As the API server would store it.
Json without_nulls(const Json& object);

/// Each thing that the roles of that name allow, as one line; those of all roles if the name is empty.
std::set<std::string> rights_in(const Objects& objects, const std::string& role = "");

/// A cluster of the test's own, with no controllers and nothing of trimtab's in it.
std::shared_ptr<Cluster> bare_cluster();

}  // namespace trimtab::test
