#include "families/platform/plan/secret_filling.hpp"

#include <algorithm>
#include <cctype>

#include "base/hash.hpp"
#include "kube/object.hpp"

namespace trimtab::platform {
namespace {

/// Of a whole Secret, as the API server has it.
constexpr std::size_t max_secret_bytes = std::size_t{1} << 20U;

std::string random_letters_and_digits(std::size_t length) {
  std::string text;
  while (text.size() < length) {
    // Each character of base64 over random bytes is as likely as any other, and stays so once two are left out.
    std::string bytes;
    const std::string hex = random_hex(48);
    for (std::size_t index = 0; index < hex.size(); index += 2)
      bytes += static_cast<char>(std::stoi(hex.substr(index, 2), nullptr, 16));
    std::ranges::copy_if(base64_encode(bytes), std::back_inserter(text),
                         [](unsigned char each) { return std::isalnum(each) != 0; });
  }
  text.resize(length);
  return text;
}

/// The annotation `generated_annotation` has, by key, a list with `{rotation}` for each generated part. A part that is
/// not the whole value also has `{at, length, digest}`, by which it is found again and known to be intact.
class SecretFiller {
 public:
  SecretFiller(const Json& live, const LiveSecrets& sources, bool had_values)
      : live_(live),
        sources_(sources),
        had_values_(had_values),
        stored_layout_(parse_json(kube::annotation_of(live, generated_annotation)).value_or(Json())),
        digest_key_(kube::annotation_of(live, checksum_key_annotation)) {
    if (!stored_layout_.is_object()) stored_layout_ = Json();
    if (digest_key_.empty()) digest_key_ = random_hex(16);
  }

  Result<FilledSecret> fill(const Node& node) && {
    filled_.object = node.object;
    for (const auto& [key, parts] : node.secret_values) {
      if (!stored_layout_.is_object()) find_parts(key, parts);
      TRY(const std::string value, join_parts(key, parts));
      filled_.object["data"][key] = base64_encode(value);
      filled_.values.push_back(base64_encode(value));
    }
    for (const auto& [key, noted] : stored_layout_.items()) {
      if (noted.size() > at(layout_, key).size() && at(live_, "data").contains(key)) filled_.lost_key = key;
    }
    if (node.secret_values.empty()) return std::move(filled_);
    Json& annotations = filled_.object["metadata"]["annotations"];
    annotations[checksum_key_annotation] = digest_key_;
    annotations[generated_annotation] = to_text(layout_);
    return std::move(filled_);
  }

 private:
  /// For a Secret that does not say where its generated parts are, as after `kubectl replace`.
  void find_parts(const std::string& key, const std::vector<SecretPart>& parts) {
    const std::string whole = kube::secret_value(live_, key).value_or("");
    std::string_view rest = whole;
    Strings found;
    bool fits = !whole.empty();
    for (const SecretPart& part : parts) {
      if (const auto* generate = std::get_if<Generate>(&part)) {
        found.emplace_back(parts.size() == 1 ? rest : rest.substr(0, generate->length));
        fits &= parts.size() == 1 || found.back().size() == generate->length;
        rest.remove_prefix(found.back().size());
      } else {
        const std::string piece = piece_for(key, part).value_or("");
        fits &= rest.starts_with(piece);
        rest.remove_prefix(std::min(rest.size(), piece.size()));
      }
    }
    if (fits && rest.empty()) {
      found_[key] = std::move(found);
    } else if (had_values_ && !live_.is_null() && !found.empty()) {
      filled_.lost_key = key;
    }
  }

  Result<std::string> join_parts(const std::string& key, const std::vector<SecretPart>& parts) {
    std::string value;
    for (const SecretPart& part : parts) {
      TRY(const std::string piece, piece_for(key, part));
      if (const auto* generate = std::get_if<Generate>(&part)) {
        Json& noted = layout_[key].emplace_back(Json{{"rotation", generate->rotation}});
        if (parts.size() > 1)
          noted.update({{"at", value.size()}, {"length", piece.size()}, {"digest", keyed_digest(digest_key_, piece)}});
      }
      if (!std::holds_alternative<std::string>(part)) filled_.values.push_back(piece);
      size_ += piece.size();
      if (size_ > max_secret_bytes) return invalid("secretValues come to more than a Secret's 1 MiB");
      value += piece;
    }
    return value;
  }

  Result<std::string> piece_for(const std::string& key, const SecretPart& part) {
    if (const auto* from = std::get_if<CopyFrom>(&part)) return copied(*from);
    const auto* generate = std::get_if<Generate>(&part);
    if (generate == nullptr) return std::get<std::string>(part);
    TRY(auto earlier, generated_before(key, *generate));
    if (earlier) return *std::move(earlier);
    filled_.has_new_values = true;
    return random_letters_and_digits(generate->length);
  }

  Result<std::string> copied(const CopyFrom& from) const {
    const auto source = sources_.find(from.node_id);
    if (source != sources_.end()) {
      if (auto value = kube::secret_value(source->second, from.key)) return *std::move(value);
    }
    return terminal_error(reasons::awaiting_secret_value,
                          fmt::format("the Secret of node {} has no key {} yet", from.node_id, from.key));
  }

  /// Nothing if the next generated part of that key is due to be made.
  Result<std::optional<std::string>> generated_before(const std::string& key, const Generate& generate) {
    std::optional<std::string> value = kube::secret_value(live_, key);

    const Json& stored = at(stored_layout_, key);
    const std::size_t index = at(layout_, key).size();
    if (const auto found = found_.find(key); found != found_.end()) return std::optional(found->second.at(index));
    if (!stored.is_array() || index >= stored.size()) return std::nullopt;
    const Json& noted = stored[index];
    if (text_at(noted, "rotation") != generate.rotation) return std::nullopt;
    if (value && !noted.contains("at")) return value;
    const auto start = static_cast<std::size_t>(integer_at(noted, "at"));
    if (value && start <= value->size()) {
      std::string piece = value->substr(start, static_cast<std::size_t>(integer_at(noted, "length")));
      if (keyed_digest(digest_key_, piece) == text_at(noted, "digest")) return std::optional(std::move(piece));
    }
    return terminal_error("GeneratedValueLost", fmt::format("the generated value under the key {} has been removed or "
                                                            "overwritten; put it back, or change its rotation",
                                                            key));
  }

  const Json& live_;
  const LiveSecrets& sources_;
  bool had_values_;
  Json stored_layout_;
  std::map<std::string, Strings> found_;
  Json layout_ = Json::object();
  std::string digest_key_;
  std::size_t size_ = 0;
  FilledSecret filled_;
};

}  // namespace

Result<FilledSecret> fill_secret(const Node& node, const Json& live, const LiveSecrets& sources, bool had_values) {
  return SecretFiller(live, sources, had_values).fill(node);
}

Error redacted(Error error, const Strings& values) {
  // The whole message goes, since a gap in a known text would tell the value too.
  const auto is_quoted = [&](const std::string& value) { return value.size() > 3 && error.message.contains(value); };
  if (error.http_status != 0 && std::ranges::any_of(values, is_quoted)) {
    error.message = fmt::format("the API server has refused the object ({} {}) in words that quote a secret value",
                                error.http_status, error.reason);
    error.fields.clear();
  }
  return error;
}

}  // namespace trimtab::platform
