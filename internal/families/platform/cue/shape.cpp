#include "families/platform/cue/shape.hpp"

#include <algorithm>
#include <functional>

namespace trimtab::platform {
namespace {

constexpr std::size_t max_expansions = 64;

bool is_member_syntax(const Syntax& part) {
  return part.kind == Syntax::Kind::Field || part.kind == Syntax::Kind::Pattern || part.kind == Syntax::Kind::Rest;
}

/// Otherwise the braces may only be around another value, as in `{_a: 1, _a + 1}`.
bool is_surely_struct(const Syntax& braces) {
  return std::ranges::any_of(braces.parts, is_member_syntax) ||
         std::ranges::all_of(braces.parts, [](const Syntax& part) {
           return part.kind == Syntax::Kind::Definition ||
                  (part.kind == Syntax::Kind::Conditional && is_surely_struct(part.parts.front()));
         });
}

bool may_expand(const Syntax* definition, const DefinitionTrail* via) {
  for (std::size_t count = 0; via != nullptr; via = via->outer.get()) {
    if (via->definition == definition || ++count == max_expansions) return false;
  }
  return true;
}

/// As `*80`, `*{}` and `null` are beside the choice that says what a value looks like.
bool is_side_choice(const Syntax& choice) {
  if (choice.kind != Syntax::Kind::Unary || choice.text != "*")
    return choice.kind == Syntax::Kind::Literal && choice.value.is_null();
  const Syntax& value = choice.parts.front();
  return value.kind == Syntax::Kind::Literal ||
         ((value.kind == Syntax::Kind::Struct || value.kind == Syntax::Kind::List) && value.parts.empty());
}

class Flattener {
 public:
  Flattener(const References& references, std::size_t& work) : references_(references), work_(work) {}

  /// Adds the term's structs and lists to the shape, and gives what it says of the value itself.
  Constraints flatten(const Term& term, Shape& shape) {
    const Syntax& syntax = *term.syntax;
    if (++work_ > max_shape_work) return unknown(shape);
    if (references_.is_shared(syntax)) shape.shared = true;
    if (syntax.kind == Syntax::Kind::Literal) shape.is_literal = true;
    if (const auto leaf = constraints_of_leaf(syntax)) return *leaf;
    switch (syntax.kind) {
      case Syntax::Kind::Name:
        return named(term, shape);
      case Syntax::Kind::Unary:
        if (syntax.text != "*") return unknown(shape);
        shape.has_default = true;
        return all_parts(term, shape);
      case Syntax::Kind::Call:
        return syntax.text == "close" ? all_parts(term, shape) : unknown(shape);
      case Syntax::Kind::Operation:
        return arithmetic(term, shape);
      case Syntax::Kind::All:
        return all_parts(term, shape);
      case Syntax::Kind::Any: {
        std::vector<Term> choices;
        choices.reserve(syntax.parts.size());
        for (const Syntax& part : syntax.parts) choices.push_back({&part, term.certain, term.via});
        return one_of(choices, shape);
      }
      case Syntax::Kind::Struct:
        return structure(term, shape);
      case Syntax::Kind::List:
        shape.lists.push_back(term);
        return {kinds::list};
      default:
        return unknown(shape);
    }
  }

  /// At least one of the options holds. What one says of members is certain if no other takes a struct, and so for
  /// items.
  Constraints one_of(const std::vector<Term>& choices, Shape& shape) {
    std::vector<Shape> shapes(choices.size());
    std::size_t structs = 0;
    std::size_t lists = 0;
    std::size_t main_choices = 0;
    Constraints united{0};
    for (std::size_t index = 0; index < choices.size(); ++index) {
      const Constraints constraints = flatten(choices[index], shapes[index]);
      const auto has_no_items = [](const Term& list) { return list.certain && list.syntax->parts.empty(); };
      if (constraints.may_be(kinds::object)) ++structs;
      if (std::ranges::any_of(shapes[index].lists, has_no_items)) {
        shapes[index].lists.clear();
      } else if (constraints.may_be(kinds::list)) {
        ++lists;
        if (shapes[index].lists.empty()) shape.unknown = true;
      }
      if (constraints.may_be(kinds::object) && shapes[index].structs.empty()) shape.open = true;
      if (!is_side_choice(*choices[index].syntax)) ++main_choices;
      united = either(united, constraints);
    }
    for (Shape& each : shapes) {
      for (Term& term : each.structs) term.certain = term.certain && structs == 1;
      for (Term& term : each.lists) term.certain = term.certain && lists == 1;
      for (ShapeAttribute& attribute : each.attributes) attribute.certain = attribute.certain && main_choices == 1;
      absorb(shape, each);
    }
    shape.has_choice = shape.has_choice || choices.size() > 1;
    return united;
  }

 private:
  static Constraints unknown(Shape& shape) {
    shape.unknown = true;
    return {};
  }

  static void absorb(Shape& shape, const Shape& choice) {
    shape.structs.append_range(choice.structs);
    shape.lists.append_range(choice.lists);
    shape.attributes.append_range(choice.attributes);
    if (shape.description.empty()) shape.description = choice.description;
    for (bool Shape::* flag : {&Shape::unknown, &Shape::shared, &Shape::open, &Shape::has_choice, &Shape::has_default})
      shape.*flag = shape.*flag || choice.*flag;
  }

  Constraints all_parts(const Term& term, Shape& shape) {
    Constraints constraints;
    for (const Syntax& part : term.syntax->parts)
      constraints = both(std::move(constraints), flatten({&part, term.certain, term.via}, shape));
    return constraints;
  }

  Constraints named(const Term& term, Shape& shape) {
    const References::Target* target = references_.target_of(*term.syntax);
    if (target == nullptr) {
      if (term.syntax->text == "_") shape.open = true;
      const auto type = constraints_of_type(term.syntax->text);
      return type ? *type : unknown(shape);
    }
    const Syntax* declaration = target->declaration;
    if (declaration == nullptr || !may_expand(declaration, term.via.get())) return unknown(shape);
    const Term expanded{&declaration->parts.front(), term.certain,
                        std::make_shared<DefinitionTrail>(declaration, term.via)};
    if (target->fixed) {
      if (shape.description.empty() && !declaration->comment.starts_with("cue:"))
        shape.description = declaration->comment;
      return flatten(expanded, shape);
    }
    // Another field, whose value is not known here but is one that its declaration takes.
    shape.unknown = true;
    Shape unused;
    return flatten(expanded, unused);
  }

  Constraints arithmetic(const Term& term, Shape& shape) {
    const std::string& sign = term.syntax->text;
    if (sign != "+" && sign != "-" && sign != "*") return unknown(shape);
    unsigned operands = 0;
    for (const Syntax& part : term.syntax->parts) {
      Shape unused;
      operands |= flatten({&part, false, term.via}, unused).kinds;
    }
    return operands == kinds::integer || operands == kinds::string ? Constraints{operands} : unknown(shape);
  }

  Constraints structure(const Term& term, Shape& shape) {
    Constraints constraints;
    if (is_surely_struct(*term.syntax)) {
      constraints.kinds = kinds::object;
      shape.structs.push_back(term);
    }
    for (const std::string_view attribute : term.syntax->attributes)
      shape.attributes.push_back({attribute, term.certain});
    for (const Syntax& part : term.syntax->parts) {
      if (part.kind == Syntax::Kind::Rest) {
        shape.open = true;
      } else if (part.kind == Syntax::Kind::Conditional) {
        flatten({&part.parts.front(), false, term.via}, shape);
      } else if (part.kind != Syntax::Kind::Definition && !is_member_syntax(part)) {
        constraints = both(std::move(constraints), flatten({&part, term.certain, term.via}, shape));
      }
    }
    return constraints;
  }

  const References& references_;
  std::size_t& work_;
};

bool matches_every_label(const Syntax& pattern) {
  const Syntax& label = pattern.parts.back();
  return label.kind == Syntax::Kind::List && label.parts.size() == 1 &&
         label.parts.front().kind == Syntax::Kind::Name &&
         (label.parts.front().text == "string" || label.parts.front().text == "_");
}

/// Without a label, only the patterns.
Place member_place(const Shape& shape, const std::string* label) {
  Place place{.unknown = shape.unknown, .shared = shape.shared};
  for (const Term& holder : shape.structs) {
    for (const Syntax& part : holder.syntax->parts) {
      if (part.kind == Syntax::Kind::Field && label != nullptr && part.text == *label)
        place.options.push_back({&part.parts.front(), holder.certain, holder.via, &part});
      if (part.kind == Syntax::Kind::Pattern)
        place.options.push_back({&part.parts.front(), holder.certain && matches_every_label(part), holder.via, &part});
    }
  }
  if (shape.open && std::ranges::none_of(place.options, &Term::certain)) place.unknown = true;
  return place;
}

}  // namespace

std::set<std::string> Shape::labels() const {
  std::set<std::string> all;
  for (const Term& holder : structs) {
    for (const Syntax& part : holder.syntax->parts) {
      if (part.kind == Syntax::Kind::Field) all.insert(part.text);
    }
  }
  return all;
}

bool Shape::has_patterns() const { return !other_members().options.empty(); }

Place Shape::member(const std::string& label) const { return member_place(*this, &label); }

Place Shape::other_members() const { return member_place(*this, nullptr); }

Place Shape::items() const {
  static const Syntax anything{Syntax::Kind::Name, "_"};
  Place place{.unknown = unknown, .shared = shared};
  for (const Term& list : lists) {
    for (const Syntax& part : list.syntax->parts) {
      const Syntax* item = &part;
      if (part.kind == Syntax::Kind::Rest) item = part.parts.empty() ? &anything : &part.parts.front();
      place.options.push_back({item, list.certain && list.syntax->parts.size() == 1, list.via});
    }
  }
  return place;
}

Shape flattened(const Place& place, const References& references, std::size_t& work) {
  Flattener flattener(references, work);
  Shape shape{.unknown = place.unknown, .shared = place.shared};
  // In a closed struct or a list, a value is there only because one of the options allows it.
  const bool is_choice =
      !place.unknown && !place.options.empty() && std::ranges::none_of(place.options, &Term::certain);
  if (is_choice) {
    std::vector<Term> choices = place.options;
    for (Term& choice : choices) choice.certain = true;
    shape.constraints = flattener.one_of(choices, shape);
  }
  for (const Term& term : place.options) {
    Shape unused;
    const Constraints constraints = flattener.flatten(term, is_choice ? unused : shape);
    if (term.certain) shape.constraints = both(std::move(shape.constraints), constraints);
    if (constraints.wants_float()) shape.wants_float = true;
    if (term.declaration == nullptr) continue;
    if (!term.declaration->comment.empty()) shape.description = term.declaration->comment;
    for (const std::string_view attribute : term.declaration->attributes)
      shape.attributes.push_back({attribute, term.certain || (is_choice && place.options.size() == 1)});
  }
  return shape;
}

}  // namespace trimtab::platform
