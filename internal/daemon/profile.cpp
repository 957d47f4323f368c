#include "daemon/profile.hpp"

#include <charconv>

#include "kube/object.hpp"

namespace trimtab::daemon {
namespace {

constexpr const char* profile_annotation = "trimtab.dev/profile";
/// The last release that did not write its version.
constexpr const char* unnamed_version = "0.2.0";

std::vector<int> numbers_of(std::string_view version) {
  std::vector<int> numbers;
  for (const std::string& part : split(version, '.'))
    std::from_chars(part.data(), part.data() + part.size(), numbers.emplace_back());
  return numbers;
}

}  // namespace

bool Profile::predates(std::string_view release) const {
  return version.contains('.') && numbers_of(version) < numbers_of(release);
}

TextMap Profile::annotations() const {
  Json stored;
  stored["families"] = families;
  stored["namespaces"] = namespaces;
  stored["switches"] = switches;
  stored["user"] = user;
  stored["groups"] = groups;
  stored["webhookAddress"] = webhook_address;
  stored["webhookConfiguration"] = webhook_configuration;
  stored["outsideCertificate"] = outside_certificate;
  stored["version"] = version;
  return {{profile_annotation, to_text(stored)}};
}

std::optional<Profile> Profile::of(const Json& lease) {
  const Json stored = parse_json(kube::annotation_of(lease, profile_annotation)).value_or(Json());
  if (!at(stored, "families").is_array()) return std::nullopt;
  return Profile{.families = strings_of(at(stored, "families")),
                 .namespaces = strings_of(at(stored, "namespaces")),
                 .switches = strings_of(at(stored, "switches")),
                 .user = text_at(stored, "user"),
                 .groups = strings_of(at(stored, "groups")),
                 .webhook_address = text_at(stored, "webhookAddress"),
                 .webhook_configuration = text_at(stored, "webhookConfiguration"),
                 .outside_certificate = true_at(stored, "outsideCertificate"),
                 .version = stored.contains("version") ? text_at(stored, "version") : unnamed_version};
}

}  // namespace trimtab::daemon
