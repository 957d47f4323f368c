#include "families/platform/cue/attributes.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "families/platform/api/spelling.hpp"
#include "families/platform/cue/cue_scanner.hpp"
#include "families/platform/cue/cue_syntax.hpp"

namespace trimtab::platform {
namespace {

/// In the order of `SchemaAttribute::Kind`.
constexpr std::array<std::string_view, 4> attribute_openings{"@immutable(", "@validate(", "@formerly(", "@deprecated("};
constexpr std::string_view position_key = "trimtabPosition";

std::optional<std::size_t> opening_of(std::string_view attribute) {
  for (std::size_t index = 0; index < attribute_openings.size(); ++index) {
    if (attribute.starts_with(attribute_openings.at(index))) return index;
  }
  return std::nullopt;
}

/// Text to put in, by where it goes.
using Insertions = std::multimap<const char*, std::string>;

void mark_attributes(const Syntax& syntax, const std::string& path, std::string_view text, Insertions& insertions) {
  bool has_ours = false;
  for (const std::string_view attribute : syntax.attributes) {
    const auto opening = opening_of(attribute);
    if (!opening) continue;
    has_ours = true;
    const auto line = std::count(text.begin(), attribute.begin(), '\n') + 1;
    insertions.emplace(attribute.substr(attribute_openings.at(*opening).size()).data(),
                       fmt::format("{}={},", position_key, to_text(fmt::format("{}:{}", path, line))));
  }
  // `#A: value @a()` becomes `#A: {(value), @a(),}`.
  if (has_ours && syntax.kind == Syntax::Kind::Definition) {
    const std::string_view value = syntax.parts.front().source;
    insertions.emplace(value.begin(), "{(");
    insertions.emplace(value.end(), "),");
    for (const std::string_view attribute : syntax.attributes) insertions.emplace(attribute.end(), ",");
    insertions.emplace(syntax.attributes.back().end(), "}");
  }
  for (const Syntax& part : syntax.parts) mark_attributes(part, path, text, insertions);
}

struct AttributeArgument {
  std::string key;  ///< Empty if it has none.
  std::string_view value;
};

std::vector<AttributeArgument> attribute_arguments(std::string_view body) {
  std::vector<AttributeArgument> arguments(1);
  CueScanner scanner(body);
  for (CueToken token = scanner.next(); token.type != CueToken::Type::End; token = scanner.next()) {
    AttributeArgument& last = arguments.back();
    if (token.text == ",") {
      arguments.emplace_back();
    } else if (token.text == "=" && last.key.empty()) {
      last.key = std::exchange(last.value, {});
    } else {
      last.value = {last.value.empty() ? token.text.begin() : last.value.begin(), token.text.end()};
    }
  }
  std::erase_if(arguments, [](const AttributeArgument& each) { return each.key.empty() && each.value.empty(); });
  return arguments;
}

std::optional<std::string> quoted_text(std::string_view value) {
  constexpr std::string_view long_quote = R"(""")";
  if (value.size() > 6 && value.starts_with(long_quote) && value.ends_with(long_quote) && !value.contains('\\'))
    return std::string(trim(value.substr(3, value.size() - 6)));
  const Syntax parsed = parse_cue(value).value_or(Syntax());
  if (parsed.parts.size() != 1 || !parsed.parts.front().value.is_string()) return std::nullopt;
  return text_of(parsed.parts.front().value);
}

Result<> read_validation(SchemaAttribute& attribute, const std::vector<AttributeArgument>& arguments) {
  constexpr const char* usage = R"(write @validate(rule="self > 0", message="must be positive"))";
  for (const auto& [key, value] : arguments) {
    if (key != "rule" && key != "message")
      return attribute.refusal(fmt::format("takes only rule and message; {}", usage));
    const auto text = quoted_text(value);
    if (!text) return attribute.refusal(fmt::format("needs its {} in double quotes; {}", key, usage));
    (key == "rule" ? attribute.rule : attribute.message) = *text;
  }
  if (trim(attribute.rule).empty()) return attribute.refusal(fmt::format("has no rule; {}", usage));
  return {};
}

Result<> read_former_path(SchemaAttribute& attribute, const std::vector<AttributeArgument>& arguments) {
  if (arguments.size() == 1 && arguments.front().key.empty()) {
    const std::string_view value = arguments.front().value;
    for (const std::string& label : split(quoted_text(value).value_or(std::string(value)), '.'))
      attribute.former_path.push_back(quoted_text(label).value_or(label));
  }
  const auto is_label = [](const std::string& each) {
    return !each.empty() && each.find_first_of(" []*\"") == std::string::npos;
  };
  if (attribute.former_path.empty() || !std::ranges::all_of(attribute.former_path, is_label))
    return attribute.refusal("takes one path of field names, as in @formerly(database.size)");
  return {};
}

}  // namespace

bool mentions_attributes(std::string_view text) {
  return std::ranges::any_of(attribute_openings, [&](std::string_view each) { return text.contains(each); });
}

std::optional<std::string> with_marked_attributes(const std::string& path, std::string_view text) {
  if (!mentions_attributes(text)) return std::nullopt;
  const auto file = parse_cue(text);
  if (!file) return std::nullopt;
  Insertions insertions;
  mark_attributes(*file, path, text, insertions);
  std::string marked;
  const char* copied = text.begin();
  for (const auto& [place, addition] : insertions) marked.append(std::exchange(copied, place), place).append(addition);
  return marked.append(copied, text.end());
}

std::string SchemaAttribute::remark(std::string_view words) const {
  const std::string_view opening = attribute_openings.at(static_cast<std::size_t>(kind));
  return fmt::format("{}: {} {}", position, opening.substr(0, opening.size() - 1), words);
}

std::optional<std::string> misspelling_in(std::string_view text) {
  const std::string_view written = text.substr(0, text.find('('));
  for (const std::string_view opening : attribute_openings) {
    const std::string_view known = opening.substr(0, opening.size() - 1);
    if (written != known && looks_like(written, known))
      return fmt::format("the attribute {} has no effect; did you mean {}?", written, known);
  }
  return std::nullopt;
}

Result<std::optional<SchemaAttribute>> read_attribute(std::string_view text) {
  const auto opening = opening_of(text);
  if (!opening || !text.ends_with(')')) return std::nullopt;
  text.remove_prefix(attribute_openings.at(*opening).size());
  text.remove_suffix(1);
  auto arguments = attribute_arguments(text);
  SchemaAttribute attribute{.kind = static_cast<SchemaAttribute::Kind>(*opening), .position = "the module"};
  if (!arguments.empty() && arguments.front().key == position_key) {
    attribute.position = quoted_text(arguments.front().value).value_or("");
    arguments.erase(arguments.begin());
  }
  switch (attribute.kind) {
    case SchemaAttribute::Kind::Immutable:
      if (!arguments.empty()) return attribute.refusal("takes no arguments; write @immutable()");
      break;
    case SchemaAttribute::Kind::Validate:
      TRY_VOID(read_validation(attribute, arguments));
      break;
    case SchemaAttribute::Kind::Formerly:
      TRY_VOID(read_former_path(attribute, arguments));
      break;
    case SchemaAttribute::Kind::Deprecated:
      // Other tools have an attribute of this name, so any arguments will do.
      for (const auto& [key, value] : arguments)
        attribute.message += (attribute.message.empty() ? "" : ", ") + quoted_text(value).value_or(std::string(value));
      break;
  }
  return attribute;
}

}  // namespace trimtab::platform
