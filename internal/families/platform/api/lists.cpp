#include "families/platform/api/lists.hpp"

#include <fmt/format.h>

#include <set>

#include "kube/names.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {

bool is_list(const Json& object) {
  return text_at(object, "kind").ends_with("List") && object.contains("items") && kube::key_of(object).name.empty();
}

Json node_for_item(const Json& list_node, Json item) {
  const Json& list = at(list_node, "object");
  // The items of a typed list may come without their type.
  if (const std::string kind = text_at(list, "kind"); item.is_object() && kind != "List") {
    item.emplace("apiVersion", at(list, "apiVersion"));
    item.emplace("kind", kind.substr(0, kind.rfind("List")));
  }
  Json node = {{"id", kube::shortened(fmt::format("{}/{}/{}", text_at(list_node, "id"), text_at(item, "kind"),
                                                  kube::key_of(item).text()),
                                      kube::max_name_length)},
               {"object", std::move(item)}};
  for (const auto& [key, value] : list_node.items()) node.emplace(key, key == "object" ? Json() : value);
  return node;
}

Strings with_stand_ins(Strings ids, const std::map<std::string, Strings>& stand_ins) {
  Strings direct;
  std::set<std::string> seen;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    const std::string id = ids[index];
    if (!seen.insert(id).second) continue;
    if (const auto list = stand_ins.find(id); list != stand_ins.end()) {
      ids.append_range(list->second);
    } else {
      direct.push_back(id);
    }
  }
  return direct;
}

}  // namespace trimtab::platform
