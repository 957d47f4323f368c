#include "kube/selection.hpp"

#include <algorithm>

#include "kube/names.hpp"
#include "kube/object.hpp"

namespace trimtab::kube {
namespace {

bool is_label_name(std::string_view name) {
  if (const auto slash = name.find('/'); slash != std::string_view::npos) {
    if (!is_dns_subdomain(name.substr(0, slash))) return false;
    name.remove_prefix(slash + 1);
  }
  return !name.empty() && label_value(name) == name;
}

}  // namespace

FlatLabels::FlatLabels(const Json& object) {
  for (const auto& [name, value] : text_map_of(at(object, "metadata", "labels"))) {
    text_ += fmt::format(",{}={}", name, value);
  }
  text_.shrink_to_fit();
}

std::optional<std::string_view> FlatLabels::find(std::string_view name) const {
  const auto start = text_.find(fmt::format(",{}=", name));
  if (start == std::string::npos) return std::nullopt;
  const std::string_view rest = std::string_view(text_).substr(start + name.size() + 2);
  return rest.substr(0, rest.find(','));
}

Result<LabelSelector> LabelSelector::from_json(const Json& selector) {
  LabelSelector result;
  for (const auto& [name, value] : text_map_of(at(selector, "matchLabels")))
    result.requirements.push_back({name, {value}});
  for (const Json& expression : at(selector, "matchExpressions")) {
    const std::string operation = text_at(expression, "operator");
    const Strings values = strings_of(at(expression, "values"));
    if (values.empty() ? operation != "Exists" && operation != "DoesNotExist"
                       : operation != "In" && operation != "NotIn") {
      return invalid("the operator must be In or NotIn with values, or Exists or DoesNotExist without");
    }
    result.requirements.push_back({text_at(expression, "key"), values, operation.contains("Not")});
  }
  for (const Requirement& requirement : result.requirements) {
    if (!is_label_name(requirement.name) || !std::ranges::all_of(requirement.values, [](const std::string& value) {
          return label_value(value) == value;
        })) {
      return invalid(fmt::format("\"{}\" or its value is not a valid label", truncate(requirement.name, 64)));
    }
  }
  return result;
}

bool LabelSelector::matches(const FlatLabels& labels) const {
  return std::ranges::all_of(requirements, [&](const Requirement& requirement) {
    const auto value = labels.find(requirement.name);
    return requirement.negated !=
           (value && (requirement.values.empty() || std::ranges::contains(requirement.values, *value)));
  });
}

std::string LabelSelector::text() const {
  Strings parts;
  for (const auto& [name, values, negated] : requirements) {
    if (values.empty()) {
      parts.push_back((negated ? "!" : "") + name);
    } else if (values.size() == 1) {
      parts.push_back(fmt::format("{}{}{}", name, negated ? "!=" : "=", values.front()));
    } else {
      parts.push_back(fmt::format("{} {} ({})", name, negated ? "notin" : "in", join(values, ",")));
    }
  }
  return join(parts, ",");
}

bool Selection::contains(const Json& object) const {
  const Key key = key_of(object);
  const auto holds = [&](const auto& field) { return text_at(object, field.first) == field.second; };
  return (ns.empty() || key.ns == ns) && (name.empty() || key.name == name) && std::ranges::all_of(fields, holds) &&
         (labels.empty() || labels.matches(FlatLabels(object)));
}

std::string Selection::field_selector() const {
  Strings terms;
  if (!name.empty()) terms.push_back("metadata.name=" + name);
  for (const auto& [field, value] : fields) terms.push_back(fmt::format("{}={}", field, value));
  return join(terms, ",");
}

std::string Selection::text() const {
  std::string words = resource.full_name();
  if (!name.empty()) words += " named " + name;
  if (!ns.empty()) words += " in " + ns;
  if (!labels.empty()) words += " with " + labels.text();
  if (!fields.empty()) words += " where " + field_selector();
  return words;
}

}  // namespace trimtab::kube
