#pragma once

#include <map>
#include <set>

#include "conformance/leaves.hpp"
#include "support/cluster.hpp"

namespace trimtab::conformance {

/// A kind under test, in a namespace of its own, so that a quota or a limit range touches no other.
struct Kind {
  kube::Resource resource;
  std::string ns;
  Schema schema;
  std::map<std::string, Json> forms;
  /// The patterns of the paths at which two creates of one form differ, such as a Service's address.
  std::set<std::string> allocated;

  kube::Ref ref(const std::string& name) const { return {resource, {resource.namespaced ? ns : "", name}}; }
  /// A form, under that name.
  Json named(Json form, const std::string& name) const;
  /// With one placeholder for whatever the server allocates, unless `desired` asks for a value there.
  Leaves leaves(const Json& object, const Json& desired) const;
};

/// The kinds of the forms in test/conformance/forms. A form's `metadata.name` names it.
std::vector<Kind> load_kinds(test::Cluster& cluster, std::vector<Path> files = {});

}  // namespace trimtab::conformance
