#include "families/platform/plan/guard.hpp"

#include <algorithm>

#include "families/platform/api/names.hpp"

namespace trimtab::platform {

std::string seal_of(std::string_view key, const kube::Key& graph, const kube::Ref& object) {
  return keyed_digest(key, join({"seal", graph.text(), object.resource.full_name(), object.key.text()}, " "));
}

bool has_generated_value(const Json& secret) {
  return kube::annotation_of(secret, generated_annotation).contains("rotation") ||
         kube::annotation_of(secret, made_up_annotation).contains("lasts");
}

bool may_hold_data(const runtime::Kinds& kinds, const Json& object) {
  return kinds.of(object).may_hold_data(object) ||
         (is_secret(object) && kube::annotation_of(object, generated_annotation).contains("rotation"));
}

bool may_hold_data(const runtime::Kinds& kinds, const Node& node) {
  return generates(node.secret_values) || may_hold_data(kinds, node.object);
}

bool is_protected(const Json& object) {
  const std::string value = lowercase(kube::annotation_of(object, protection_annotation));
  return value == "true" || value == "yes" || value == "1";
}

Deletion marked_deletion(const Json& object) {
  const Deletion marked = deletion_named(kube::annotation_of(object, deletion_policy_annotation));
  return marked == Deletion::Delete ? Deletion::Default : marked;
}

TextMap guard_marks(const Json& object) {
  TextMap marks{{"argocd.argoproj.io/sync-options", "Prune=false,Delete=false"},
                {"argocd.argoproj.io/compare-options", "IgnoreExtraneous"}};
  for (auto& [name, value] : marks) {
    Strings options = split(kube::annotation_of(object, name), ',');
    for (const std::string& option : split(value, ',')) {
      if (!std::ranges::contains(options, option)) options.push_back(option);
    }
    value = join(options, ",");
  }
  return marks;
}

Json with_guard_marks(Json object) {
  const Json marks = guard_marks(object);
  object["metadata"]["annotations"].update(marks);
  return object;
}

}  // namespace trimtab::platform
