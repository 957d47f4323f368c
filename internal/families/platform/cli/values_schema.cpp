#include "families/platform/cli/values_schema.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "families/platform/source/chart.hpp"

namespace trimtab::platform {
namespace {

constexpr int max_schema_depth = 12;
constexpr std::size_t max_schema_fields = 20'000;
constexpr std::size_t max_description = 500;

/// Copies what a CRD can check of one value alone.
class Simplifier {
 public:
  explicit Simplifier(const Json& root) : root_(root) {}

  Json of(const Json& given, int depth = 0) {
    Json schema = Json::object();
    if (!given.is_object() || depth > max_schema_depth || ++count_ > max_schema_fields) return schema;
    if (const std::string target = text_at(given, "$ref"); target.starts_with("#/")) {
      const Json* found = &root_;
      for (const std::string& step : split(target.substr(2), '/')) found = &at(*found, step);
      schema = of(*found, depth + 1);
    }
    for (const Json& part : at(given, "allOf")) schema.merge_patch(of(part, depth + 1));
    for (const char* key : {"type", "enum", "minimum", "maximum", "minLength", "maxLength"}) {
      if (given.contains(key)) schema[key] = at(given, key);
    }
    if (const std::string pattern = text_at(given, "pattern"); !pattern.empty() && RE2(pattern, RE2::Quiet).ok())
      schema["pattern"] = pattern;
    for (const char* key : {"title", "description"}) {
      if (!text_at(given, key).empty()) schema["description"] = truncate(text_at(given, key), max_description);
    }
    for (const auto& [name, member] : at(given, "properties").items())
      schema["properties"][name] = of(member, depth + 1);
    if (given.contains("items")) schema["items"] = of(at(given, "items"), depth + 1);
    if (const Json& others = at(given, "additionalProperties");
        !others.is_null() && !given.contains("patternProperties"))
      schema["additionalProperties"] = others.is_boolean() ? others : of(others, depth + 1);
    if (schema.contains("properties")) schema.emplace("type", "object");
    return schema;
  }

 private:
  const Json& root_;
  std::size_t count_ = 0;
};

/// The comment above each key, by its dotted path. `# -- text` and `## @param path text` are those of two generators of
/// READMEs.
TextMap comments_in(const std::string& values) {
  static const RE2 key(R"re(( *)"?([\w./-]+)"?:(?:\s.*)?)re");
  static const RE2 comment(R"(( *)#+ *(?:-- +)?(.*?)\s*)");
  static const RE2 parameter(R"(@param +(\S+) +(?:\[.*?\] *)?(.*))");
  TextMap comments;
  std::vector<std::pair<std::size_t, std::string>> open;
  std::vector<std::pair<std::size_t, std::string>> above;
  for (const std::string& line : split(values, '\n')) {
    std::string indent;
    std::string text;
    if (std::string path; RE2::FullMatch(line, comment, &indent, &text)) {
      if (RE2::FullMatch(std::string(text), parameter, &path, &text)) {
        comments[path] = text;
      } else if (!text.empty() && !text.starts_with('@')) {
        above.emplace_back(indent.size(), text);
      }
      continue;
    }
    if (RE2::FullMatch(line, key, &indent, &text)) {
      while (!open.empty() && open.back().first >= indent.size()) open.pop_back();
      open.emplace_back(indent.size(), open.empty() ? text : open.back().second + "." + text);
      std::erase_if(above, [&](const auto& each) { return each.first != indent.size(); });
      if (!above.empty())
        comments.emplace(open.back().second, join(std::ranges::to<Strings>(above | std::views::values), "\n"));
    }
    above.clear();
  }
  return comments;
}

/// Guesses types from the defaults. A struct takes other fields unless the templates only ever pick single ones of it.
class Inference {
 public:
  /// `used` begins with the keys whose values go to dependencies.
  Inference(const TextMap& chart, std::set<std::string> used)
      : comments_(chart.contains("values.yaml") ? comments_in(chart.at("values.yaml")) : TextMap()),
        used_(std::move(used)) {
    static const RE2 reference(R"(\.Values((?:\.\w+)+))");
    for (const auto& [path, content] : chart) {
      if (!path.starts_with("templates/")) continue;
      re2::StringPiece rest(content);
      for (std::string used; RE2::FindAndConsume(&rest, reference, &used);) used_.insert(used.substr(1));
    }
  }

  Json of(const Json& value, const std::string& path, bool is_passed_on = false) const {
    Json schema = Json::object();
    if (comments_.contains(path)) schema["description"] = truncate(comments_.at(path), max_description);
    if (const Json type = type_of(value, path); !type.is_null()) schema["type"] = type;
    if (!value.is_object() || std::ranges::count(path, '.') > max_schema_depth) return schema;

    const std::string prefix = path.empty() ? "" : path + ".";
    Strings picked;
    for (auto each = used_.lower_bound(prefix); each != used_.end() && each->starts_with(prefix); ++each)
      picked.push_back(each->substr(prefix.size(), each->find('.', prefix.size()) - prefix.size()));
    is_passed_on |= !path.empty() && (used_.contains(path) || picked.empty());
    for (const auto& [name, member] : value.items())
      schema["properties"][name] = of(member, prefix + name, is_passed_on);
    for (const std::string& name : picked) schema["properties"].emplace(name, Json::object());
    schema["additionalProperties"] = is_passed_on;
    return schema;
  }

 private:
  static Json type_of(const Json& value, const std::string& path) {
    static const RE2 either(R"((?i).*(unavailable|available|surge|targetport|cpu|memory|tag))");
    if ((value.is_string() || value.is_number_integer()) && (value == Json("") || RE2::FullMatch(path, either)))
      return {"integer", "string"};
    if (value.is_number_integer()) return "integer";
    return value.is_null() ? Json() : Json(value.type_name());
  }

  TextMap comments_;
  std::set<std::string> used_;  ///< The paths that follow `.Values` in a template.
};

}  // namespace

Result<Json> schema_of_values(const TextMap& chart) {
  constexpr const char* schema_file = "values.schema.json";
  if (chart.contains(schema_file) && !trim(chart.at(schema_file)).empty()) {
    TRY(const Json given, parse_json(chart.at(schema_file)).during(schema_file));
    Json schema = Simplifier(given).of(given);
    schema["type"] = "object";
    return schema;
  }
  TRY(Json values, yaml_in_chart(chart, "values.yaml"));
  if (!values.is_object()) values = Json::object();
  TRY(const Json declared, yaml_in_chart(chart, chart_file));
  std::set<std::string> shared{"global"};
  for (const Json& entry : at(declared, "dependencies"))
    shared.insert(text_at(entry, entry.contains("alias") ? "alias" : "name"));
  for (const Path path : chart | std::views::keys) {
    if (path.filename() != chart_file || path.parent_path().parent_path() != "charts") continue;
    TRY(const Json dependency, yaml_in_chart(chart, path));
    shared.insert(text_at(dependency, "name"));
  }
  for (const std::string& name : shared) {
    if (!at(values, name).is_object()) values[name] = Json::object();
  }
  return Inference(chart, std::move(shared)).of(values, "");
}

}  // namespace trimtab::platform
