#pragma once

#include <memory>
#include <set>

#include "families/platform/cue/constraints.hpp"
#include "families/platform/cue/references.hpp"

// CUE has no one declaration of a field: any number of expressions may speak of it, some only under a condition or in
// one choice among several. This gathers them.
namespace trimtab::platform {

/// The definitions that were expanded on the way to an expression, innermost first.
struct DefinitionTrail {
  const Syntax* definition = nullptr;
  std::shared_ptr<const DefinitionTrail> outer;
};

struct Term {
  const Syntax* syntax = nullptr;
  bool certain = true;  ///< It holds whenever the value is there.
  std::shared_ptr<const DefinitionTrail> via;
  const Syntax* declaration = nullptr;  ///< The Field or Pattern whose value it is, if any.
};

/// All that speaks of one value.
struct Place {
  std::vector<Term> options;
  bool unknown = false;  ///< Something that only evaluation could tell may speak of it too.
  bool shared = false;   ///< It lies within a value that `References::is_shared`.
};

struct ShapeAttribute {
  std::string_view text;
  bool certain = true;
};

/// A place with its definitions expanded, and its `&` and `|` taken apart.
struct Shape {
  Constraints constraints;
  std::vector<Term> structs;
  std::vector<Term> lists;
  std::vector<ShapeAttribute> attributes;
  std::string description;
  bool unknown = false;
  bool shared = false;
  bool open = false;  ///< It takes members that nothing names.
  bool has_choice = false;
  bool has_default = false;
  bool is_literal = false;  ///< It can have one value only.
  bool wants_float = false;

  /// The labels that any of the structs has.
  std::set<std::string> labels() const;
  bool has_patterns() const;

  Place member(const std::string& label) const;
  /// The members that only patterns speak of.
  Place other_members() const;
  Place items() const;
};

/// `work` counts the expressions that were looked at. Past `max_shape_work` the rest are unknown.
Shape flattened(const Place& place, const References& references, std::size_t& work);
inline constexpr std::size_t max_shape_work = 100'000;

}  // namespace trimtab::platform
