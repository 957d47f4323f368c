#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <sstream>

#include "base/system.hpp"
#include "base/yaml.hpp"

namespace trimtab {
namespace {

/// Go's integer notation, which kubectl uses: 0x1F, 0o17, 017, 0b11, 1_000.
std::optional<Json> yaml_number(std::string text) {
  if (text.starts_with('_')) return std::nullopt;
  std::erase(text, '_');
  const bool negative = text.starts_with('-');
  const std::string_view number = std::string_view(text).substr(negative || text.starts_with('+') ? 1 : 0);
  if (number.find_first_of("0123456789.") != 0) return std::nullopt;

  const std::string prefix = lowercase(number.substr(0, 2));
  int base = number.starts_with('0') ? 8 : 10;
  if (prefix == "0x") base = 16;
  if (prefix == "0b") base = 2;
  const std::string_view digits = number.substr(prefix == "0x" || prefix == "0b" || prefix == "0o" ? 2 : 0);
  const std::string signed_digits = (negative ? "-" : "") + std::string(digits);
  const std::string_view view = signed_digits;
  std::int64_t integer = 0;
  if (const auto read = std::from_chars(view.begin(), view.end(), integer, base);
      read.ec == std::errc() && read.ptr == view.end() && !digits.starts_with('-')) {
    return integer;
  }
  double real = 0;
  if (const auto read = std::from_chars(number.begin(), number.end(), real);
      read.ec != std::errc() || read.ptr != number.end()) {
    return std::nullopt;
  }
  if (negative) real = -real;
  // kubectl converts through JSON, where 1e3 and 1000.0 both become the integer 1000.
  if (std::abs(real) < 9e15 && std::trunc(real) == real) return static_cast<std::int64_t>(real);
  return real;
}

Json typed_scalar(const std::string& text) {
  using Words = std::array<std::string_view, 11>;
  static constexpr Words yes{"y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"};
  static constexpr Words no{"n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"};
  if (std::ranges::contains(yes, text)) return true;
  if (std::ranges::contains(no, text)) return false;
  return yaml_number(text).value_or(Json(text));
}

/// YAML takes a lone CR for a line break, and the parser does not. In UTF-16, which has NULs, that byte need be no CR.
std::string with_line_feeds(std::string text) {
  if (text.contains('\0')) return text;
  for (std::size_t found = 0; (found = text.find('\r', found)) != std::string::npos; ++found) {
    if (text[found + 1] != '\n') text[found] = '\n';
  }
  return text;
}

/// The parser gives the escapes `\N` and `\_` as one byte each, which is not UTF-8. Any other stray byte is the file's.
std::string as_utf8(const YAML::Mark& mark, std::string_view text, bool quoted) {
  std::string sound;
  while (!text.empty()) {
    const auto first = static_cast<unsigned char>(text.front());
    const auto length = static_cast<std::size_t>(std::max(std::countl_one(first), 1));
    const std::string_view character = text.substr(0, length);
    const auto continues = [](unsigned char byte) { return std::countl_one(byte) == 1; };
    if (quoted && (first == 0x85 || first == 0xA0)) {
      sound += '\xC2';
    } else if (continues(first) || length > 4 || character.size() < length ||
               !std::ranges::all_of(character.substr(1), continues)) {
      throw YAML::ParserException(mark, "the text is not UTF-8; save the file in that encoding");
    }
    sound += character;
    text.remove_prefix(length);
  }
  return sound;
}

/// The slips of editing that the parser reports in its own terms, often a line late. Empty if there is none.
std::string likely_cause(std::string_view text, int error_line) {
  const Strings lines = split(text, '\n');
  for (const int number : {error_line, error_line - 1}) {
    if (number < 1 || number > std::ssize(lines)) continue;
    const std::string& line = lines[static_cast<std::size_t>(number - 1)];
    const char* slip = nullptr;
    if (line.contains("\u00A0")) slip = "has a no-break space; use a plain one";
    if (line.substr(0, line.find_first_not_of(" \t")).contains('\t')) slip = "is indented with a tab; use spaces";
    if (trim(line).starts_with("//")) slip = "starts with //; a comment starts with #";
    if (line.starts_with("```")) slip = "is a Markdown fence; remove it";
    if (slip != nullptr) return fmt::format(" (line {} {})", number, slip);
  }
  return "";
}

/// Builds JSON from the parser's events. Throws the parser's own exception, which carries the line.
class JsonBuilder : public YAML::EventHandler {
 public:
  JsonBuilder(std::size_t text_size, Scalars scalars, RepeatedKeys repeated)
      : budget_(std::clamp(100 * text_size, mebibyte, 64 * mebibyte)), scalars_(scalars), repeated_(repeated) {}

  std::vector<Json> documents;

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchored_.clear(); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { add(mark, anchor, {}); }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& bytes) override {
    const std::string text = as_utf8(mark, bytes, tag != "?");
    const bool plain = tag == "?" || tag.ends_with(":int") || tag.ends_with(":float") || tag.ends_with(":bool");
    add(mark, anchor,
        {.json = plain && scalars_ == Scalars::Typed ? typed_scalar(text) : Json(text),
         .size = value_size + text.size(),
         .is_merge_key = plain && text == "<<"});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchored_.find(anchor);
    if (found == anchored_.end()) throw YAML::ParserException(mark, "an alias refers to the value that holds it");
    if (found->second.size > budget_) throw YAML::ParserException(mark, "aliases expand the document too far");
    budget_ -= found->second.size;
    add(mark, YAML::NullAnchor, found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::array());
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(mark, anchor, Json::object());
  }
  void OnMapEnd() override { close(); }

 private:
  static constexpr std::size_t value_size = 16;

  struct Value {
    Json json;
    std::size_t size = value_size;  ///< Roughly the bytes that a copy costs.
    std::size_t depth = 0;
    bool is_merge_key = false;
  };

  struct Collection {
    YAML::Mark mark;
    YAML::anchor_t anchor;
    Value value;
    std::optional<std::string> key;
    bool key_merges = false;
    Json merged = Json::object();  ///< What `<<` brought in; the map's own keys win over it.
  };

  void check_depth(const YAML::Mark& mark, std::size_t more) const {
    if (open_.size() + more <= max_nesting) return;
    throw YAML::ParserException(mark, fmt::format("nested deeper than {} levels", max_nesting));
  }

  void open(const YAML::Mark& mark, YAML::anchor_t anchor, Json empty) {
    check_depth(mark, 1);
    open_.push_back({.mark = mark, .anchor = anchor, .value = {.json = std::move(empty), .depth = 1}});
  }

  void close() {
    Collection done = std::move(open_.back());
    open_.pop_back();
    for (const auto& [key, value] : done.merged.items()) done.value.json.emplace(key, std::move(value));
    add(done.mark, done.anchor, std::move(done.value));
  }

  void add(const YAML::Mark& mark, YAML::anchor_t anchor, Value value) {
    check_depth(mark, value.depth);
    if (anchor != YAML::NullAnchor) anchored_[anchor] = value;
    if (open_.empty()) {
      if (!value.json.is_null()) documents.push_back(std::move(value.json));
      return;
    }
    Collection& parent = open_.back();
    parent.value.size += value.size;
    parent.value.depth = std::max(parent.value.depth, value.depth + 1);
    if (parent.value.json.is_array()) {
      parent.value.json.push_back(std::move(value.json));
    } else if (!parent.key) {
      if (value.json.is_structured()) throw YAML::ParserException(mark, "a key must be a scalar");
      parent.key = value.json.is_string() ? text_of(value.json) : to_text(value.json);
      parent.key_merges = value.is_merge_key;
    } else {
      add_member(mark, parent, *parent.key, std::move(value.json));
      parent.key.reset();
    }
  }

  void add_member(const YAML::Mark& mark, Collection& map, const std::string& key, Json value) const {
    if (!map.key_merges) {
      if (repeated_ == RepeatedKeys::LastWins) map.value.json.erase(key);
      if (map.value.json.emplace(key, std::move(value)).second) return;
      throw YAML::ParserException(mark, fmt::format("the key \"{}\" appears twice", truncate(key, 64)));
    }
    for (const Json& source : value.is_array() ? value : Json::array({value})) {
      if (!source.is_object()) throw YAML::ParserException(mark, "<< takes a map or a list of maps");
      for (const auto& member : source.items()) map.merged.emplace(member.key(), member.value());
    }
  }

  std::size_t budget_;
  Scalars scalars_;
  RepeatedKeys repeated_;
  std::vector<Collection> open_;
  std::map<YAML::anchor_t, Value> anchored_;
};

}  // namespace

Result<std::vector<Json>> parse_yaml_documents(std::string_view text, Scalars scalars, RepeatedKeys repeated) {
  // JSON is YAML, but for the surrogate pairs in its escapes, which the YAML parser refuses.
  if (auto json = parse_json(text); json && json->is_structured()) return std::vector<Json>(1, *std::move(json));
  const std::string lines = with_line_feeds(std::string(text));
  try {
    std::istringstream stream(lines);
    YAML::Parser parser(stream);
    JsonBuilder builder(text.size(), scalars, repeated);
    // On some stray tokens the parser reports empty documents for ever, and a real one takes at least a byte.
    for (std::size_t count = 0; parser.HandleNextDocument(builder); ++count) {
      if (count > text.size()) return invalid("not valid YAML: a stray character stands where a document should begin");
    }
    return std::move(builder.documents);
  } catch (const YAML::Exception& error) {
    const int line = error.mark.line + 1;
    return invalid(fmt::format("not valid YAML: line {}: {}{}", line, error.msg, likely_cause(lines, line)));
  }
}

Result<Json> parse_yaml(std::string_view text, Scalars scalars, RepeatedKeys repeated) {
  TRY(auto documents, parse_yaml_documents(text, scalars, repeated));
  if (documents.size() > 1) return invalid(fmt::format("expected one YAML document, found {}", documents.size()));
  return documents.empty() ? Json() : std::move(documents.front());
}

}  // namespace trimtab
