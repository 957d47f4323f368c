#pragma once

#include <map>
#include <string>

#include "base/json.hpp"

namespace trimtab::platform {

/// Such as a `RoleList`, or a `List` of anything. A node that has one for its object stands for a node for each item.
bool is_list(const Json& object);

/// It has the settings of the list's node, and the id `<list>/<Kind>/[<namespace>/]<name>`, which no reordering
/// changes.
Json node_for_item(const Json& list_node, Json item);

/// Dependencies, with those on a list replaced by what stands in for it.
Strings with_stand_ins(Strings ids, const std::map<std::string, Strings>& stand_ins);

}  // namespace trimtab::platform
