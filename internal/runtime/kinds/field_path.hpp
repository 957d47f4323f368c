#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace trimtab::runtime {

/// Names fields of an object: `spec.replicas`, `metadata.annotations["example.com/seen"]`, `spec.ports[0]`,
/// `spec.containers[name=app].image`, `webhooks[*].clientConfig.caBundle` or `data.*`.
class FieldPath {
 public:
  struct Step {
    enum class Type : std::uint8_t { Key, Index, Match, Any };
    Type type = Type::Key;
    std::string text;   ///< The key, the index, or the key to match by.
    std::string value;  ///< What that key must hold.

    bool takes_key(std::string_view key) const { return type == Type::Any || (type == Type::Key && key == text); }
    bool takes_item(const Json& item, std::size_t index) const;
  };

  static Result<FieldPath> parse(std::string_view text);

  const std::string& text() const { return text_; }
  const std::vector<Step>& steps() const { return steps_; }

  /// Where the object has such a field, in its own order.
  std::vector<Json::json_pointer> find(const Json& object) const;
  /// The values there.
  Json values(const Json& object) const;
  /// The first of them; null if there is none.
  const Json& in(const Json& object) const;
  /// Takes them all out.
  void erase(Json& object) const;

 private:
  std::string text_;
  std::vector<Step> steps_;
};

}  // namespace trimtab::runtime
