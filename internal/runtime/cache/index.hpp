#pragma once

#include <any>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "base/json.hpp"
#include "kube/resource.hpp"

namespace trimtab::runtime {

/// The few facts about an object that an index keeps, so that a question about many objects parses none of them.
/// They are of any type that has `==`, and of one type in each index. Copies share them.
class Excerpt {
 public:
  Excerpt() = default;

  template <class T>
  static Excerpt of(T value) {
    Excerpt excerpt;
    excerpt.held_ = std::make_shared<const Held>(
        std::move(value), [](const Excerpt& left, const Excerpt& right) { return left.as<T>() == right.as<T>(); });
    return excerpt;
  }

  template <class T>
  const T& as() const {
    return std::any_cast<const T&>(held_->value);
  }

  bool operator==(const Excerpt& other) const {
    return held_ == other.held_ || (held_ && other.held_ && held_->equal(*this, other));
  }

 private:
  struct Held {
    std::any value;
    bool (*equal)(const Excerpt&, const Excerpt&);
  };

  std::shared_ptr<const Held> held_;
};

/// Files cached objects under a value, so that a question about a few of them costs nothing for the rest.
/// An index is known by its address: define it once, as a constant.
struct Index {
  struct Entry {
    std::string value;
    std::string rank;  ///< Orders the objects of one value, before their keys do.
    Excerpt excerpt;

    bool operator==(const Entry&) const = default;
  };

  /// Nothing leaves the object out.
  std::optional<Entry> (*entry_of)(const Json& object);
};

/// An object that an index has found.
struct Indexed {
  std::string rank;
  kube::Key key;
  Excerpt excerpt;

  /// Only its place counts.
  auto operator<=>(const Indexed& other) const { return std::tie(rank, key) <=> std::tie(other.rank, other.key); }
  bool operator==(const Indexed& other) const { return std::is_eq(*this <=> other); }
};

}  // namespace trimtab::runtime
