#include "families/spawner/controller/task/redaction.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/hash.hpp"
#include "families/spawner/api/pattern.hpp"
#include "families/spawner/api/repository.hpp"
#include "kube/builtin.hpp"
#include "kube/secret.hpp"
#include "net/url.hpp"

namespace trimtab::spawner {
namespace {

constexpr std::string_view hidden_mark = "(hidden)";
/// Anything shorter would be found in ordinary words.
constexpr std::size_t shortest_secret = 8;

/// By the Secret's name. The empty key stands for all.
std::map<std::string, std::set<std::string>> secret_keys_of(const Json& pod_spec) {
  std::map<std::string, std::set<std::string>> used;
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json& container : at(pod_spec, list)) {
      for (const Json& variable : at(container, "env")) {
        const Json& reference = at(variable, "valueFrom", "secretKeyRef");
        used[text_at(reference, "name")].insert(text_at(reference, "key"));
      }
      for (const Json& source : at(container, "envFrom")) used[text_at(source, "secretRef", "name")].emplace();
    }
  }
  const auto add_mounted = [&](const Json& source, const char* name_member) {
    std::set<std::string>& keys = used[text_at(source, name_member)];
    if (at(source, "items").empty()) keys.emplace();
    for (const Json& item : at(source, "items")) keys.insert(text_at(item, "key"));
  };
  for (const Json& volume : at(pod_spec, "volumes")) {
    add_mounted(at(volume, "secret"), "secretName");
    for (const Json& source : at(volume, "projected", "sources")) add_mounted(at(source, "secret"), "name");
  }
  used.erase("");
  return used;
}

/// A value, its lines, and what it may wrap: the strings of a JSON document, the token of "Bearer …", a URL's password
/// as it is written and as it is sent.
void add_parts(std::string_view value, std::set<std::string>& parts) {
  value = trim(value);
  if (value.size() < shortest_secret || !parts.emplace(value).second) return;
  if (const Json document = parse_json(value).value_or(Json()); document.is_structured()) {
    for (const Json& leaf : document.flatten()) {
      if (!text_of(leaf).contains("://") || !login_in(text_of(leaf)).empty()) add_parts(text_of(leaf), parts);
    }
  } else if (value.contains('\n')) {
    for (const std::string& line : split(value, '\n')) add_parts(line, parts);
  } else if (const auto url = value.find("http"); url != std::string::npos && !login_in(value.substr(url)).empty()) {
    const std::string_view login = login_in(value.substr(url));
    const std::string_view password = login.substr(login.find(':') + 1);
    add_parts(password, parts);
    add_parts(url_unescape(password), parts);
  } else if (std::ranges::count(value, ' ') == 1) {
    add_parts(value.substr(value.find(' ')), parts);
  }
}

std::string without_secrets(std::string text, const Strings& secrets) {
  static const Pattern tokens =
      Pattern::regex(R"(\b(?:gh[pousr]_[\w.-]{20,}|github_pat_\w{20,}|sk-(?:ant|proj|svcacct)-[\w-]{20,})"
                     R"(|sk-[A-Za-z0-9]{32,}|AIza[\w-]{35}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+))")
          .value();
  static const Pattern passwords = Pattern::regex(R"((://[^\s/:@]*:)[^\s/]+@)").value();
  for (const std::string& secret : secrets) text = replace_all(text, secret, hidden_mark);
  return passwords.replaced_in(tokens.replaced_in(std::move(text), hidden_mark), fmt::format("\\1{}@", hidden_mark));
}

}  // namespace

Result<Strings> secret_values_of(const kube::Client& client, const std::string& ns, const Json& pod_spec) {
  Strings values;
  for (const auto& [name, keys] : secret_keys_of(pod_spec)) {
    TRY(const auto secret, client.get({kube::builtin::secrets, {ns, name}}));
    for (const auto& [key, value] : kube::secret_data(secret.value_or(Json()))) {
      if (keys.contains("") || keys.contains(key)) values.push_back(value);
    }
  }
  return values;
}

Strings redacted(Strings lines, const Strings& values) {
  std::set<std::string> parts;
  for (const std::string& value : values) add_parts(value, parts);
  Strings secrets(parts.begin(), parts.end());
  std::ranges::stable_sort(secrets, std::greater(), &std::string::size);  // a whole goes before its parts

  for (std::string& line : lines) {
    line = without_secrets(std::move(line), secrets);
    const auto colon = line.find(": ");
    const std::size_t start = colon == std::string::npos ? 0 : colon + 2;
    const std::string decoded = base64_decode(line.substr(start)).value_or("");
    if (const std::string plain = without_secrets(decoded, secrets); plain != decoded)
      line.replace(start, std::string::npos, base64_encode(plain));
  }
  return lines;
}

}  // namespace trimtab::spawner
