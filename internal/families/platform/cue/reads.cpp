#include "families/platform/cue/reads.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include "families/platform/cue/cue_scanner.hpp"

namespace trimtab::platform {
namespace {

using Tokens = std::vector<CueToken>;

constexpr std::string_view root_name = "observed";
constexpr const char* any_key = "*";
constexpr std::size_t max_read_path = 32;
constexpr std::size_t max_aliases = 1000;

/// The tokens of each interpolation follow its string, in their parentheses. Gives how much of the text it has read.
std::size_t add_tokens(std::string_view text, bool is_interpolation, Tokens& tokens, std::size_t nesting = 0) {
  CueScanner scanner(text);
  for (int open = 0;;) {
    const CueToken token = scanner.next();
    if (token.type == CueToken::Type::End) return text.size();
    tokens.push_back({token.type, token.text});
    if (token.type == CueToken::Type::String && nesting < max_nesting) {
      const std::string escape = "\\" + std::string(token.text.find_first_not_of('#'), '#');
      for (std::size_t found = 0; (found = token.text.find(escape, found)) != std::string_view::npos; ++found) {
        found += escape.size();
        if (!token.text.substr(found).starts_with('(')) continue;
        found += add_tokens(token.text.substr(found), true, tokens, nesting + 1);
      }
    }
    if (token.text == "(") ++open;
    if (token.text == ")" && --open == 0 && is_interpolation)
      return static_cast<std::size_t>(token.text.data() - text.data());
  }
}

class ReadFinder {
 public:
  explicit ReadFinder(const Tokens& tokens) : tokens_(tokens) {}

  Json run() && {
    follow(root_name, {}, tokens_.size());
    return std::move(reads_);
  }

 private:
  std::string_view word(std::size_t index) const { return index < tokens_.size() ? tokens_[index].text : ""; }
  bool is_any(std::size_t index, std::initializer_list<std::string_view> texts) const {
    return std::ranges::contains(texts, word(index));
  }
  bool is_label(std::size_t index) const {
    return word(index + 1) == ":" || (is_any(index + 1, {"?", "!"}) && word(index + 2) == ":");
  }

  std::optional<std::string> key_at(std::size_t index) const {
    const std::string_view text = word(index);
    if (text.size() < 3 || !text.starts_with('"') || text.starts_with(R"(""")") || text.contains('\\'))
      return std::nullopt;
    return std::string(text.substr(1, text.size() - 2));
  }

  void note(const Strings& path, bool whole) {
    Json* place = &reads_;
    for (const std::string& key : path) {
      if (place->is_boolean()) return;
      place = &(*place)[key];
    }
    if (whole) *place = true;
    if (place->is_null()) *place = Json::object();
  }

  /// Whether the declaration only gives shapes, and so makes nothing of one field for another.
  bool is_plain_declaration(std::size_t index) const {
    int open = 0;
    for (++index; index < tokens_.size() && (open > 0 || !is_any(index, {",", "}"})); ++index) {
      open += (is_any(index, {"{", "["}) ? 1 : 0) - (is_any(index, {"}", "]"}) ? 1 : 0);
      if (!is_any(index, {"{", "}", "[", "]", ",", ":", "?", "...", "_", "string", "int", "bool", "number"}) &&
          !(is_label(index) && word(index + 1) != "!"))
        return false;
    }
    return true;
  }

  /// Gives the index after the selectors that follow the token.
  std::size_t extend(std::size_t index, Strings& path) const {
    for (++index; is_any(index, {".", "["}) && index + 1 < tokens_.size();) {
      if (word(index) == ".") {
        path.push_back(tokens_[index + 1].type == CueToken::Type::Word ? std::string(word(index + 1))
                                                                       : key_at(index + 1).value_or(any_key));
        index += 2;
        continue;
      }
      std::size_t end = index + 1;
      bool is_slice = false;
      for (int open = 1; end < tokens_.size() && open > 0; ++end) {
        open += (word(end) == "[" ? 1 : 0) - (word(end) == "]" ? 1 : 0);
        is_slice |= word(end) == ":";
      }
      if (is_slice) break;
      path.push_back(end == index + 3 ? key_at(index + 1).value_or(any_key) : any_key);
      index = end;
    }
    return index;
  }

  void read_use(std::size_t index, Strings path) {
    const std::size_t end = extend(index, path);
    const bool stands_alone = is_any(end, {",", "}", ""});
    const bool is_let =
        word(index - 1) == "=" && word(index - 3) == "let" && (stands_alone || is_any(end, {"{", "if", "for", "let"}));
    const bool is_hidden_field =
        word(index - 1) == ":" && word(index - 2).starts_with('_') && is_any(index - 3, {",", "{"}) && stands_alone;
    if (is_any(end, {"!=", "=="}) && word(end + 1) == "_|_") {
      note(path, false);
    } else if (is_let || is_hidden_field) {
      follow(word(index - 2), path, index - 2);
    } else if (word(index - 1) == "in" && is_any(end, {"{", "if", "for", "let", ","})) {
      path.emplace_back(any_key);
      follow(word(index - 2), path, index - 2);
    } else if (word(index - 2) == "len" && word(index - 1) == "(" && word(end) == ")") {
      path.emplace_back(any_key);
      note(path, false);
    } else {
      note(path, true);
    }
  }

  /// Every word that is spelt like the name is taken for it, whatever its scope.
  void follow(std::string_view name, const Strings& path, std::size_t definition) {
    note(path, path.size() > max_read_path || followed_.size() > max_aliases);
    if (name == "_" || path.size() > max_read_path || followed_.size() > max_aliases ||
        !followed_.emplace(name, path).second)
      return;
    const bool is_field = name == root_name || name.starts_with('_');
    for (std::size_t index = 0; index < tokens_.size(); ++index) {
      if (name == root_name && key_at(index) == name) note(path, true);
      if (word(index) != name || index == definition || (!is_field && word(index - 1) == ".")) continue;
      if (is_label(index)) {
        if (is_field && (word(index - 1) == "=" || !is_plain_declaration(index))) note(path, true);
      } else if (!is_any(index - 1, {"let", "for"}) && word(index + 1) != "in") {
        read_use(index, path);
      }
    }
  }

  const Tokens& tokens_;
  std::set<std::pair<std::string_view, Strings>> followed_;
  Json reads_;
};

Json either_of(const Json& one, const Json& other) {
  if (one.is_null() || other.is_boolean()) return other;
  if (other.is_null() || one.is_boolean()) return one;
  Json both = one;
  for (const auto& [key, below] : other.items()) both[key] = either_of(at(one, key), below);
  return both;
}

}  // namespace

Json reads_of(const TextMap& files) {
  Tokens tokens;
  for (const auto& [path, text] : files) {
    const bool is_imported = path.starts_with("cue.mod/");
    if (!path.ends_with(".cue") || (is_imported && !text.contains(root_name))) continue;
    Tokens own;
    add_tokens(text, false, own);
    if (is_imported && std::ranges::contains(own, root_name, &CueToken::text)) return true;
    if (is_imported) continue;
    tokens.push_back({CueToken::Type::Sign, ","});
    tokens.append_range(own);
  }
  return ReadFinder(tokens).run();
}

Json parts_read(const Json& value, const Json& reads) {
  if (!reads.is_object() || !value.is_structured()) return value;
  Json parts = value.is_object() ? Json::object() : Json::array();
  for (const auto& [key, member] : value.items()) {
    const Json below = either_of(at(reads, key), at(reads, any_key));
    if (below.is_null()) continue;
    (value.is_object() ? parts[key] : parts.emplace_back()) = parts_read(member, below);
  }
  return parts;
}

}  // namespace trimtab::platform
