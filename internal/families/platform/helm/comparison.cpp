#include "families/platform/helm/comparison.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/hash.hpp"
#include "families/platform/api/graph.hpp"
#include "families/platform/helm/sketch.hpp"
#include "families/platform/source/remote.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

constexpr std::size_t max_made_up_values = 1000;

/// A text of the sketch, cut at its stand-ins, and what a real render has in their places.
struct Alignment {
  Strings literals{""};
  Strings stand_ins;
  Strings draws;

  void add(std::string_view stand_in, std::string_view draw) {
    if (stand_in == draw) {
      literals.back() += draw;
      return;
    }
    stand_ins.emplace_back(stand_in);
    draws.emplace_back(draw);
    literals.emplace_back();
  }

  /// False, and nothing is added, if the two differ elsewhere too.
  bool add_by_stand_ins(std::string_view sketch, std::string_view draw) {
    static const RE2 next(fmt::format("(?s)(.*?)({})", stand_in_pattern), RE2::Latin1);
    Strings around;
    Strings found;
    re2::StringPiece rest(sketch.data(), sketch.size());
    for (std::string literal, stand_in; RE2::Consume(&rest, next, &literal, &stand_in);) {
      around.push_back(literal);
      found.push_back(stand_in);
    }
    around.emplace_back(rest.data(), rest.size());
    const auto parts =
        parts_between(draw, around, std::ranges::to<std::vector>(found | std::views::transform(&std::string::size)));
    if (!parts) return false;
    for (const auto& [literal, stand_in, part] : std::views::zip(around, found, *parts)) {
      literals.back() += literal;
      add(stand_in, part);
    }
    literals.back() += around.back();
    return true;
  }
};

/// By stand-ins if it can be, else line by line, else as one value.
Alignment align(const std::string& sketch, const std::string& draw) {
  Alignment alignment;
  if (alignment.add_by_stand_ins(sketch, draw)) return alignment;
  const Strings lines = split(sketch, '\n');
  const Strings drawn_lines = split(draw, '\n');
  if (lines.size() != drawn_lines.size()) {
    alignment.add(sketch, draw);
    return alignment;
  }
  for (bool is_first = true; const auto& [line, drawn] : std::views::zip(lines, drawn_lines)) {
    if (!std::exchange(is_first, false)) alignment.literals.back() += '\n';
    if (line == drawn || !alignment.add_by_stand_ins(line, drawn)) alignment.add(line, drawn);
  }
  return alignment;
}

std::string recipe_of(std::string_view text) { return sha256_hex(text).substr(0, 12); }

/// A checksum is there to roll pods when what they read changes. A password does not, since it is kept whatever its
/// length, and nor does its hash.
std::string subject_of_checksums(const ChartObjects& objects) {
  std::set<std::string> constant;
  for (const MadeUpValue& value : objects | std::views::transform(&ChartObject::made_up) | std::views::join |
                                      std::views::transform(&MadeUpField::values) | std::views::join) {
    if (value.nature == MadeUpValue::Nature::Random) constant.insert({value.draw, sha256_hex(value.draw)});
  }
  std::string contents;
  for (auto [object, made_up] : objects) {
    if (!is_secret(object) && text_at(object, "kind") != "ConfigMap") continue;
    for (const MadeUpField& field : made_up) {
      std::string text = join(field.literals, "\n");
      for (const MadeUpValue& value : field.values)
        text += constant.contains(value.draw) ? "" : value.recipe + value.rotation;
      for (const Json::json_pointer& place : field.path.find(object)) object[place] = text;
    }
    contents += to_text({at(object, "data"), at(object, "binaryData")});
  }
  return recipe_of(contents);
}

void replace_in_strings(Json& value, const std::string& from, const std::string& to) {
  if (value.is_structured()) {
    for (Json& member : value) replace_in_strings(member, from, to);
  } else if (value.is_string()) {
    value = replace_all(text_of(value), from, to);
  }
}

void replace_in_objects(std::vector<Json>& objects, const std::string& from, const std::string& to) {
  for (Json& object : objects) {
    const TextMap data = is_secret(object) ? text_map_of(at(object, "data")) : TextMap();
    replace_in_strings(object, from, to);
    for (const auto& [key, encoded] : data) {
      const std::string text = base64_decode(encoded).value_or("");
      object["data"][key] = text.contains(from) ? base64_encode(replace_all(text, from, to)) : encoded;
    }
  }
}

/// An object is found by its name, so what is drawn for one gives way to text that depends on the release alone.
void settle_names(std::vector<Json>& sketched, std::vector<Json>& drawn, const kube::Key& release) {
  for (auto&& [sketch, draw] : std::views::zip(sketched, drawn)) {
    const std::string name = kube::key_of(draw).name;
    std::string lasting = kube::key_of(sketch).name;
    if (name == lasting || is_left_out(sketch)) continue;
    if (Alignment parts; parts.add_by_stand_ins(lasting, name)) {
      const std::string text = "q" + sha256_hex(release.text() + " " + name_in_chart(sketch));
      const std::string sketched_name = std::exchange(lasting, parts.literals.front());
      for (const auto& [part, literal] : std::views::zip(parts.draws, parts.literals | std::views::drop(1))) {
        const std::string settled = text.substr(0, part.size());
        if (part.size() >= shortest_shared_draw) replace_in_objects(drawn, part, settled);
        lasting += settled + literal;
      }
      replace_in_objects(sketched, sketched_name, lasting);
    }
    replace_in_objects(drawn, kube::key_of(draw).name, lasting);
  }
}

std::string step_to_item(const Json& list, std::size_t index) {
  const auto name_of_item = [](const Json& item) { return text_at(item, "name"); };
  const std::string name = name_of_item(list[index]);
  const bool is_key = is_made_of(name, "-_.") && std::ranges::count(list, name, name_of_item) == 1;
  return is_key ? fmt::format("[name={}]", name) : fmt::format("[{}]", index);
}

class Comparison {
 public:
  explicit Comparison(std::string rotation) : rotation_(std::move(rotation)) {}

  Result<MadeUpFields> of(const Json& sketch, const Json& draw) {
    is_secret_ = is_secret(sketch);
    TRY_VOID(compare(sketch, draw, ""));
    return std::exchange(fields_, {});
  }

  /// Once all objects are compared.
  bool is_encoded(const MadeUpValue& value) const {
    const auto inner = within_base64_.find(value.draw);
    return value.nature == MadeUpValue::Nature::Opaque && inner != within_base64_.end() &&
           std::ranges::all_of(inner->second, [&](const std::string& draw) { return random_.contains(draw); });
  }

 private:
  Result<> compare(const Json& sketch, const Json& draw, const std::string& path) {
    if (sketch == draw) return {};
    if (!sketch.is_structured() && !draw.is_structured()) return add_field(sketch, draw, path);
    const Error reshaped =
        invalid(fmt::format("the keys or items of {} change from one render to the next", path.empty() ? "it" : path));
    if (sketch.type() != draw.type() || sketch.size() != draw.size()) return reshaped;
    if (sketch.is_array()) {
      for (std::size_t index = 0; index < sketch.size(); ++index)
        TRY_VOID(compare(sketch[index], draw[index], path + step_to_item(sketch, index)));
      return {};
    }
    for (const auto& [key, member] : sketch.items()) {
      if (!draw.contains(key)) return reshaped;
      const std::string step = is_made_of(key, "-_") ? (path.empty() ? "" : ".") + key : fmt::format(R"(["{}"])", key);
      TRY_VOID(compare(member, draw[key], path + step));
    }
    return {};
  }

  Result<> add_field(const Json& sketch, const Json& draw, const std::string& path) {
    using enum MadeUpField::Encoding;
    MadeUpField& field = fields_.emplace_back();
    TRY(field.path, runtime::FieldPath::parse(path).during("the place of a made-up value, " + truncate(path, 200)));
    if (is_secret_ && path.starts_with("data")) field.encoding = Base64;
    if (!sketch.is_string() || !draw.is_string()) field.encoding = Scalar;
    Alignment alignment;
    if (field.encoding == Scalar) {
      alignment.add("Q", field.text_in(draw));
    } else {
      alignment = align(field.text_in(sketch), field.text_in(draw));
    }
    field.literals = std::move(alignment.literals);
    const bool is_mark = path.contains("metadata.annotations") || path.contains("metadata.labels");
    for (const auto& [stand_in, part] : std::views::zip(alignment.stand_ins, alignment.draws))
      field.values.push_back(value_for(stand_in, part, is_mark));
    count_ += field.values.size();
    if (count_ > max_made_up_values)
      return invalid(fmt::format("the chart makes up more than {} values", max_made_up_values));
    return {};
  }

  MadeUpValue value_for(std::string stand_in, const std::string& draw, bool is_mark) {
    using enum MadeUpValue::Nature;
    static const RE2 whole(stand_in_pattern, RE2::Latin1);
    MadeUpValue value{.draw = draw, .recipe = recipe_of(stand_in)};
    if (Alignment inner; inner.add_by_stand_ins(base64_decode(stand_in).value_or(""), base64_decode(draw).value_or("")))
      within_base64_[draw] = std::move(inner.draws);
    while (stand_in.starts_with("UVFR")) stand_in = base64_decode(stand_in).value_or("");
    const bool is_bare = RE2::FullMatch(stand_in, whole);
    if (!stand_in.empty() && stand_in.find_first_not_of(random_characters) == std::string::npos) {
      value.nature = Random;
      if (draw.size() >= shortest_shared_draw) random_.insert(draw);
    } else if (is_bare && stand_in.starts_with(certificate_stand_in)) {
      value.nature = Certificate;
      value.family = stand_in.substr(certificate_stand_in.size(), 16);
      value.recipe = recipe_of(stand_in.substr(certificate_stand_in.size() + 16));
      value.rotation = rotation_;
    } else if (is_bare && stand_in.starts_with(hash_stand_in)) {
      value.nature = stand_in.ends_with('1') ? Verifier : Following;
    } else if (is_mark) {
      value.nature = Checksum;
      value.recipe = recipe_of(value.recipe + rotation_);
    } else if (has_stand_in_time(stand_in)) {
      value.nature = Following;
    }
    return value;
  }

  std::string rotation_;
  bool is_secret_ = false;
  std::size_t count_ = 0;
  MadeUpFields fields_;
  std::set<std::string> random_;
  std::map<std::string, Strings> within_base64_;  ///< The draws that one in base64 is made of.
};

}  // namespace

Result<ChartObjects> compare_renders(std::vector<Json> sketched, std::vector<Json> drawn, const kube::Key& release,
                                     const std::string& rotation) {
  if (sketched.size() != drawn.size()) return invalid("the number of its objects changes from one render to the next");
  settle_names(sketched, drawn, release);
  Comparison comparison(rotation);
  ChartObjects objects;
  for (auto&& [sketch, draw] : std::views::zip(sketched, drawn)) {
    TRY(MadeUpFields fields,
        is_left_out(sketch) ? MadeUpFields() : comparison.of(sketch, draw).during(name_in_chart(sketch)));
    objects.push_back({std::move(sketch), std::move(fields)});
  }
  const std::string subject = subject_of_checksums(objects);
  for (MadeUpField& field : objects | std::views::transform(&ChartObject::made_up) | std::views::join) {
    for (MadeUpValue& value : field.values) {
      if (value.nature == MadeUpValue::Nature::Checksum) value.subject = subject;
      if (comparison.is_encoded(value)) value.nature = MadeUpValue::Nature::Encoded;
    }
  }
  return objects;
}

}  // namespace trimtab::platform
