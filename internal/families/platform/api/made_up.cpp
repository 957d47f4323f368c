#include "families/platform/api/made_up.hpp"

#include <algorithm>

#include "base/hash.hpp"

namespace trimtab::platform {
namespace {

// In the order of their enums.
const Strings nature_names{"Random", "Following", "Checksum", "Certificate", "Encoded", "Verifier", "Opaque"};
const Strings encoding_names{"Text", "Base64", "Scalar"};

template <class Enum>
Enum decode_named(const Field& field, const Strings& names) {
  const auto named = std::ranges::find(names, field.one_of(names));
  return static_cast<Enum>(named == names.end() ? 0 : named - names.begin());
}

std::string decode_bytes(const Field& field) { return field.accept(base64_decode(field.text())).value_or(""); }

}  // namespace

std::string MadeUpField::text_in(const Json& value) const {
  if (encoding == Encoding::Scalar) return value.is_null() ? "" : to_text(value);
  return encoding == Encoding::Base64 ? base64_decode(text_of(value)).value_or("") : text_of(value);
}

Json MadeUpField::value_for(const std::string& text) const {
  if (encoding == Encoding::Scalar) return parse_json(text).value_or(Json(text));
  return encoding == Encoding::Base64 ? base64_encode(text) : text;
}

MadeUpFields decode_made_up(const Field& list) {
  MadeUpFields fields;
  for (const Field& entry : list.items()) {
    MadeUpField field{
        .path = entry["path"].accept(runtime::FieldPath::parse(entry["path"].text())).value_or(runtime::FieldPath()),
        .encoding = decode_named<MadeUpField::Encoding>(entry["encoding"], encoding_names)};
    for (const Field& literal : entry["literals"].items()) field.literals.push_back(decode_bytes(literal));
    for (const Field& value : entry["values"].items()) {
      field.values.push_back({decode_named<MadeUpValue::Nature>(value["nature"], nature_names),
                              decode_bytes(value["draw"]), value["recipe"].text(), value["subject"].text(),
                              value["family"].text(), value["rotation"].text()});
    }
    if (field.literals.size() != field.values.size() + 1)
      entry.refuse("must have a literal on each side of each value");
    fields.push_back(std::move(field));
  }
  return fields;
}

Json made_up_json(const MadeUpFields& fields) {
  Json list = Json::array();
  for (const MadeUpField& field : fields) {
    Json& entry = list.emplace_back(
        Json{{"path", field.path.text()}, {"encoding", encoding_names.at(std::to_underlying(field.encoding))}});
    for (const std::string& literal : field.literals) entry["literals"].push_back(base64_encode(literal));
    for (const MadeUpValue& value : field.values) {
      entry["values"].push_back({{"nature", nature_names.at(std::to_underlying(value.nature))},
                                 {"draw", base64_encode(value.draw)},
                                 {"recipe", value.recipe},
                                 {"subject", value.subject},
                                 {"family", value.family},
                                 {"rotation", value.rotation}});
    }
  }
  return list;
}

std::optional<Strings> parts_between(std::string_view text, const Strings& literals,
                                     const std::vector<std::size_t>& sizes) {
  if (literals.size() < 2 || text.size() < literals.front().size() + literals.back().size() ||
      !text.starts_with(literals.front()) || !text.ends_with(literals.back()))
    return std::nullopt;
  text.remove_prefix(literals.front().size());
  text.remove_suffix(literals.back().size());
  Strings parts;
  for (std::size_t next = 1; next + 1 < literals.size(); ++next) {
    const std::string& literal = literals[next];
    const std::size_t likely = sizes.at(next - 1);
    const std::size_t size =
        likely <= text.size() && text.substr(likely).starts_with(literal) ? likely : text.find(literal);
    if (size == std::string_view::npos) return std::nullopt;
    parts.emplace_back(text.substr(0, size));
    text.remove_prefix(size + literal.size());
  }
  parts.emplace_back(text);
  return std::ranges::any_of(parts, &std::string::empty) ? std::nullopt : std::optional(parts);
}

}  // namespace trimtab::platform
