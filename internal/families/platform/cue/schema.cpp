#include "families/platform/cue/schema.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "families/platform/api/renames.hpp"
#include "families/platform/api/schema_notes.hpp"
#include "families/platform/cue/attributes.hpp"
#include "families/platform/cue/shape.hpp"

namespace trimtab::platform {
namespace {

/// Of `@deprecated`. The API server may cut a warning at 256 characters.
constexpr std::size_t max_advice = 200;

/// A revision must hold it, and kubectl reads it before each apply.
constexpr std::size_t max_schema_size = 400'000;
constexpr std::size_t bytes_per_field = 60;

/// How many levels of fields get a type, and a description.
struct SchemaDetail {
  std::size_t typed = 0;
  std::size_t described = 0;
};
/// The first that fits is used.
constexpr auto schema_details =
    std::to_array<SchemaDetail>({{24, 24}, {24, 4}, {24, 2}, {12, 2}, {8, 2}, {5, 2}, {3, 1}, {2, 1}, {1, 0}});

/// For an expression that stands alone, the JSON of its value; empty if it has none of its own.
using KnownValues = std::map<std::string, std::string>;

Result<> ask_for_values(KnownValues& values, const CueExporter& cue) {
  if (values.empty()) return {};
  std::string text = fmt::format("import \"encoding/json\"\n{}values: [\n", builtin_imports);
  for (const std::string& expression : values | std::views::keys)
    text += fmt::format("{{if json.Marshal({0}) != _|_ {{text: json.Marshal({0})}}}},\n", expression);
  TRY(const Json answers, cue(text + "]\n"));
  for (auto&& [value, answer] : std::views::zip(values | std::views::values, at(answers, "values")))
    value = text_at(answer, "text");
  return {};
}

bool has_whole_float(const Json& value) {
  if (value.is_structured()) return std::ranges::any_of(value, has_whole_float);
  return value.is_number_float() && std::trunc(value.get<double>()) == value.get<double>();
}

/// The value, if it would come back from the API server as cue wrote it, digit for digit and in that order. Else null.
Json storable_value(const std::string& text) {
  Json value = parse_json(text).value_or(Json());
  return value.is_string() || (to_text(value) == text && !has_whole_float(value)) ? value : Json();
}

/// Nothing if one of the OpenAPI keywords is of another sort.
std::optional<std::string> string_checks_in_cue(const Json& checks) {
  static const TextMap forms{{"pattern", "=~"}, {"minLength", "strings.MinRunes"}, {"maxLength", "strings.MaxRunes"}};
  std::string text = "string";
  for (const auto& [keyword, operand] : checks.items()) {
    if (!forms.contains(keyword)) return std::nullopt;
    text += fmt::format(" & {}({})", forms.at(keyword), to_text(operand));
  }
  return text;
}

bool is_declared_with(const Term& term, char marker) {
  return term.declaration->kind == Syntax::Kind::Field && term.declaration->marker == marker;
}

class SchemaWriter {
 public:
  SchemaWriter(const References& references, SchemaUse use, SchemaDetail detail, KnownValues& values)
      : references_(references), use_(use), detail_(detail), values_(values) {}

  Result<Json> write(const Syntax& definition) {
    TRY(Json schema, describe(flattened({.options = {{&definition}}}, references_, work_)));
    if (text_at(schema, "type") != "object") return terminal_error(invalid_schema, "it must be a struct");
    schema.erase("nullable");
    // Deepest first, so that the old name of a struct also has the old names of its fields.
    std::ranges::stable_sort(renames_, std::greater(), [](const auto& each) { return each.first.to.size(); });
    for (const auto& [rename, attribute] : renames_) {
      if (const Result<> added = add_former_name(schema, rename); !added)
        return attribute.refusal(added.error().message);
    }
    return schema;
  }

  bool fits() const { return size_ <= max_schema_size && work_ <= max_shape_work; }

  /// About the attributes that have found no place in the schema.
  Strings warnings() const {
    Strings found;
    for (const std::string_view text : references_.attributes()) {
      if (const auto slip = misspelling_in(text); slip && !std::ranges::contains(found, *slip)) found.push_back(*slip);
      const auto attribute = read_attribute(text);
      if (use_ == SchemaUse::Spec && attribute && *attribute && !placed_.contains((*attribute)->position))
        found.push_back((*attribute)->remark("has no effect, since it is on no field that the CRD describes"));
    }
    return found;
  }

 private:
  Result<Json> describe(const Shape& shape) {
    Json schema = schema_of(shape.constraints);
    drop_redundant_literals(schema);
    if (path_.size() <= detail_.described && !shape.description.empty()) {
      schema["description"] = shape.description;
      size_ += shape.description.size();
    }
    size_ += bytes_per_field;
    const bool goes_deeper = path_.size() < detail_.typed && fits();
    const std::string type = text_at(schema, "type");
    if (type == "array") {
      TRY(schema["items"], describe_inner(list_items, goes_deeper ? shape.items() : Place{.unknown = true}));
    } else if (type == "object" && goes_deeper) {
      TRY_VOID(describe_members(shape, schema));
    } else if (type == "object") {
      schema[keeps_unknown] = true;
    }
    // cue counts the fields that the module fills in, too.
    if (!schema.contains("additionalProperties")) schema.erase("minProperties");
    const bool hides_floats = schema.contains(keeps_unknown) && references_.mentions_floats() &&
                              shape.constraints.may_be(kinds::object | kinds::list);
    if (shape.wants_float || hides_floats || (shape.unknown && type == "number")) schema[notes::floats] = true;
    if (use_ == SchemaUse::Spec) {
      for (const ShapeAttribute& attribute : shape.attributes) TRY_VOID(note_attribute(attribute, schema));
    }
    return schema;
  }

  /// Of `*"1Gi" | =~"^[0-9]+Gi$"` as a choice, the API server would tell a user that only "1Gi" is supported.
  void drop_redundant_literals(Json& schema) {
    const Json choices = at(schema, "anyOf");
    if (text_at(schema, "type") != "string" || choices.size() != 2) return;
    const bool literals_first = choices.front().contains("enum");
    const Json& literals = at(literals_first ? choices.front() : choices.back(), "enum");
    const Json& wide = literals_first ? choices.back() : choices.front();
    const auto checks = string_checks_in_cue(wide);
    const auto is_checked_twice = [&](const auto& check) { return schema.contains(check.key()); };
    if (literals.empty() || !checks || std::ranges::any_of(wide.items(), is_checked_twice)) return;
    if (value_of(fmt::format("({} & [...{}])", to_text(literals), *checks)).empty()) return;
    schema.erase("anyOf");
    schema.update(wide);
  }

  const std::string& value_of(const std::string& expression) {
    return values_.try_emplace(expression, "null").first->second;
  }

  Result<Json> describe_inner(const std::string& step, const Place& place) {
    return describe_inner(step, flattened(place, references_, work_));
  }

  Result<Json> describe_inner(const std::string& step, const Shape& shape) {
    path_.push_back(step);
    auto schema = describe(shape);
    path_.pop_back();
    return schema;
  }

  Result<> describe_members(const Shape& shape, Json& schema) {
    const std::set<std::string> labels = shape.labels();
    const bool open = shape.open || shape.unknown || shape.structs.empty();
    if (labels.empty() && !open && shape.has_patterns()) {
      TRY(schema["additionalProperties"], describe_inner(map_values, shape.other_members()));
    } else if (open || shape.has_patterns()) {
      schema[keeps_unknown] = true;
    }
    for (const std::string& label : labels) {
      const Place place = shape.member(label);
      const Shape inner = flattened(place, references_, work_);
      TRY(Json member, describe_inner(label, inner));
      if (settle_absence(place, inner, member)) schema["required"].push_back(label);
      schema["properties"][label] = std::move(member);
    }
    return {};
  }

  /// Notes what becomes of a member that an instance leaves out. True if cue would surely refuse that.
  bool settle_absence(const Place& place, const Shape& shape, Json& member) {
    const auto any_term = [&](const auto& holds) { return std::ranges::any_of(place.options, holds); };
    const auto is_regular = [](const Term& term) { return is_declared_with(term, ' '); };
    const auto is_computed = [](const Term& term) {
      return term.declaration->kind == Syntax::Kind::Pattern &&
             term.declaration->parts.back().kind != Syntax::Kind::List;
    };
    if (!any_term([&](const Term& term) { return term.certain && is_regular(term); })) {
      const bool may_be_filled = place.unknown || any_term(is_regular) || any_term(is_computed);
      if (may_be_filled) member[notes::filled] = true;
      return !may_be_filled && any_term([](const Term& term) { return term.certain && is_declared_with(term, '!'); });
    }

    const bool is_struct = shape.constraints.kinds == kinds::object && !shape.has_choice;
    if (is_struct && member.contains("required")) return true;
    const std::string* value = is_struct ? nullptr : own_value(place);
    if (value != nullptr && value->empty()) return true;
    member[notes::filled] = true;

    // The API server judges a default by the rules, before it fills in the members.
    const auto has_default = [](const Json& inner) { return inner.contains("default"); };
    if (is_struct && !member.contains(notes::rules) && std::ranges::any_of(at(member, "properties"), has_default))
      member["default"] = Json::object();  // or it would not look at the members' defaults
    const Json storable = value == nullptr ? Json() : storable_value(*value);
    if (storable.is_null()) return false;
    const bool stored = shape.has_default && !shape.is_literal && !shape.shared &&
                        !(storable.is_structured() && member.contains(notes::rules));
    member[stored ? "default" : notes::fallback] = storable;
    return false;
  }

  /// As `KnownValues` has it. Null if it depends on other fields.
  const std::string* own_value(const Place& place) {
    if (place.unknown) return nullptr;
    Strings expressions;
    for (const Term& term : place.options) {
      const auto expression = term.certain ? references_.standalone(*term.syntax) : std::nullopt;
      if (!expression) return nullptr;
      expressions.push_back(*expression);
    }
    // Out of their definitions, two structs no longer close each other.
    const auto has_struct = [](const std::string& each) { return each.contains('{'); };
    if (std::ranges::count_if(expressions, has_struct) > 1) return nullptr;
    return &value_of(join(expressions, " & "));
  }

  Result<> note_attribute(const ShapeAttribute& found, Json& schema) {
    TRY(const auto attribute, read_attribute(found.text));
    if (!attribute) return {};
    placed_.insert(attribute->position);
    if (attribute->kind == SchemaAttribute::Kind::Formerly) return collect_rename(*attribute);
    if (attribute->kind == SchemaAttribute::Kind::Deprecated) {
      if (!schema.contains(notes::deprecated)) note_deprecation(truncate(attribute->message, max_advice), schema);
      return {};
    }
    const std::string field = field_path(path_);
    if (!schema.contains("type") && !schema.contains(int_or_string))
      return attribute->refusal(fmt::format("is on {}, whose type the CRD cannot tell; give it one type", field));

    if (attribute->kind == SchemaAttribute::Kind::Immutable) {
      if (std::ranges::contains(path_, list_items)) {
        return attribute->refusal(
            fmt::format("is on {}, and the API server cannot follow a list's item from one version to the next; put it "
                        "on the list, or use a map",
                        field));
      }
      schema[notes::immutable] = attribute->position;
      return {};
    }
    if (!found.certain) {
      return attribute->refusal(fmt::format(
          "holds for {} only under a condition or in one of its choices; put it where it always holds", field));
    }
    Json rule = {{"rule", attribute->rule}, {"position", attribute->position}};
    if (!attribute->message.empty()) rule["message"] = attribute->message;
    if (!std::ranges::contains(at(schema, notes::rules), rule)) schema[notes::rules].push_back(std::move(rule));
    return {};
  }

  static void note_deprecation(const std::string& advice, Json& schema) {
    const std::string notice = advice.empty() ? "Deprecated." : "Deprecated: " + advice;
    schema["description"] = schema.contains("description") ? notice + "\n\n" + text_at(schema, "description") : notice;
    schema[notes::deprecated] = advice;
  }

  Result<> collect_rename(const SchemaAttribute& attribute) {
    const auto start = std::ranges::find_if(path_ | std::views::reverse, is_collection_step).base();
    if (start == path_.end()) return attribute.refusal("must be on a field that has a name");
    Rename rename{.from = Strings(path_.begin(), start), .to = path_};
    rename.from.append_range(attribute.former_path);
    renames_.emplace_back(std::move(rename), attribute);
    return {};
  }

  const References& references_;
  SchemaUse use_;
  SchemaDetail detail_;
  KnownValues& values_;
  Strings path_;
  std::size_t size_ = 0;
  std::size_t work_ = 0;
  std::set<std::string> placed_;
  std::vector<std::pair<Rename, SchemaAttribute>> renames_;
};

}  // namespace

Result<ExtractedSchema> structural_schema(std::string_view printed, std::string_view name, SchemaUse use,
                                          const CueExporter& cue) {
  const Result<Syntax> file = parse_cue(printed);
  if (!file && mentions_attributes(printed)) return file.error();
  if (!file) {  // the language has grown
    return ExtractedSchema{{{"type", "object"}, {keeps_unknown, true}, {notes::floats, true}},
                           {"the CRD takes any fields, and only the render checks them: " + file.error().message}};
  }
  const Syntax* definition = file->member(name);
  if (definition == nullptr) return terminal_error(invalid_schema, "cue has printed no definition");
  const References references(*file);
  for (const SchemaDetail detail : schema_details) {
    // The first writing finds the questions for cue, and the second has the answers.
    KnownValues values;
    SchemaWriter draft(references, use, detail, values);
    const auto drafted = draft.write(definition->parts.front());
    if (!draft.fits()) continue;
    TRY_VOID(drafted);
    TRY_VOID(ask_for_values(values, cue));
    SchemaWriter writer(references, use, detail, values);
    TRY(Json schema, writer.write(definition->parts.front()));
    return ExtractedSchema{std::move(schema), writer.warnings()};
  }
  return terminal_error(invalid_schema, "it has too many fields for a CRD");
}

}  // namespace trimtab::platform
