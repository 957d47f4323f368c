#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "kube/resource.hpp"

namespace trimtab::kube {

/// An object's labels as one string, which is small to keep and quick to match.
class FlatLabels {
 public:
  FlatLabels() = default;
  explicit FlatLabels(const Json& object);

  std::optional<std::string_view> find(std::string_view name) const;
  bool operator==(const FlatLabels&) const = default;

 private:
  std::string text_;  ///< ",name=value" for each label. Neither part can hold these two characters.
};

/// Requirements on labels, all of which must hold. With none it matches everything.
struct LabelSelector {
  struct Requirement {
    std::string name;
    Strings values;  ///< None means any value.
    bool negated = false;

    auto operator<=>(const Requirement&) const = default;
  };
  std::vector<Requirement> requirements;

  static LabelSelector exists(std::string name) { return {{{.name = std::move(name)}}}; }
  static LabelSelector equals(std::string name, std::string value) { return {{{std::move(name), {std::move(value)}}}}; }
  /// From `{matchLabels, matchExpressions}`. Refuses a name or value that could alter the selector's text.
  static Result<LabelSelector> from_json(const Json& selector);

  bool empty() const { return requirements.empty(); }
  bool matches(const FlatLabels& labels) const;
  /// As the `labelSelector` parameter takes it.
  std::string text() const;
  auto operator<=>(const LabelSelector&) const = default;
};

/// The objects that a list or a watch covers.
struct Selection {
  Resource resource;
  std::string ns;    ///< Empty for all namespaces.
  std::string name;  ///< Empty for all names.
  LabelSelector labels;
  bool metadata_only = false;
  TextMap fields;  ///< Values of top-level fields by which the kind can be selected. They are not escaped.

  bool contains(const Json& object) const;
  /// As the `fieldSelector` parameter takes it.
  std::string field_selector() const;
  /// For people: "pods in shop with app=web".
  std::string text() const;
  auto operator<=>(const Selection&) const = default;
};

}  // namespace trimtab::kube
