#include "families/spawner/api/task.hpp"

#include <algorithm>
#include <set>

#include "families/spawner/api/repository.hpp"

namespace trimtab::spawner {
namespace {

/// The pod has volumes and containers of trimtab's own, and a second of one name would take the place of the first.
void check_added_names(const Field& overrides) {
  std::set<std::string> volumes;
  for (const Field& volume : overrides["volumes"].items()) {
    const std::string name = volume["name"].text();
    if (name == "workspace" || name.starts_with("kelos-")) volume["name"].refuse("workspace and kelos-* are trimtab's");
    if (!volumes.insert(name).second) volume["name"].refuse("must be unique");
  }
  std::set<std::string> containers;
  for (const char* list : {"extraContainers", "extraInitContainers"}) {
    for (const Field& container : overrides[list].items()) {
      if (!containers.insert(container["name"].text()).second)
        container["name"].refuse("must be unique among extraContainers and extraInitContainers");
    }
  }
}

Strings decode_agent_configs(const Field& spec) {
  Strings names;
  for (const Field& reference : worker_field(spec, "agentConfigRefs").items())
    names.push_back(decode_reference(reference));
  if (names.empty() && spec["agentConfigRef"].present()) names.push_back(decode_reference(spec["agentConfigRef"]));
  return names;
}

}  // namespace

std::string decode_object_name(const Field& field) {
  std::string name = field.required().text();
  if (!name.empty() && !kube::is_dns_subdomain(name))
    field.refuse("must be the name of an object: lower-case letters, digits, - and .");
  return name;
}

std::string decode_reference(const Field& reference) {
  return reference.present() ? decode_object_name(reference["name"]) : "";
}

std::string decode_argument(const Field& field) {
  std::string text = field.text();
  if (text.size() > max_argument)
    field.refuse(fmt::format("has {} bytes, and a container takes at most {}", text.size(), max_argument));
  if (text.contains('\0')) field.refuse("must not hold a NUL character");
  return text;
}

std::string decode_git_source(const Field& field) {
  std::string source = decode_argument(field);
  const bool is_url = source.starts_with("https://") || source.starts_with("http://") || source.starts_with("git://");
  if (is_url && (without_login(source).contains('@') || login_in(source).find_first_of("?#") != std::string::npos))
    field.refuse("may have @ only after the login of an http(s) URL; in a login write /, ? and # as %2F, %3F and %23");
  return source;
}

std::string decode_git_name(const Field& field) {
  std::string name = decode_argument(field);
  const auto is_special = [](unsigned char c) {
    return c <= ' ' || std::string_view("~^:?*[\\\x7F").contains(static_cast<char>(c));
  };
  if (name.starts_with('-') || name.contains("..") || name.contains("@{") || std::ranges::any_of(name, is_special))
    field.refuse("must be a name that git accepts: no leading -, white space, .., @{ or any of ~^:?*[\\");
  return name;
}

Credentials decode_credentials(const Field& field) {
  Credentials credentials{.type = field["type"].required().one_of({"api-key", "oauth", "none"}, "none")};
  if (credentials.type != "none") credentials.secret = decode_reference(field["secretRef"].required());
  return credentials;
}

Field worker_field(const Field& spec, std::string_view name) {
  const Field grouped = spec["worker"][name];
  return grouped.json().empty() || grouped.json() == Json("") ? spec[name] : grouped;
}

std::string agent_type_of(const Json& task) {
  Problems ignored;
  return worker_field(Field(at(task, "spec"), ignored), "type").text();
}

Agent decode_agent(const Field& spec, bool needs_credentials) {
  if (const Field pool = spec["workerPoolRef"]; pool.present()) {
    pool.refuse("trimtab has no worker pools; use worker");
    return {};
  }
  const Field overrides = worker_field(spec, "podOverrides");
  check_added_names(overrides);
  const Credentials credentials =
      needs_credentials ? decode_credentials(worker_field(spec, "credentials").required()) : Credentials();
  Agent agent{.type = worker_field(spec, "type").required().one_of(agent_types),
              .credential_type = credentials.type,
              .credential_secret = credentials.secret,
              .model = decode_argument(worker_field(spec, "model")),
              .effort = decode_argument(worker_field(spec, "effort")),
              .image = worker_field(spec, "image").text(),
              .upstream_repo = decode_git_source(spec["upstreamRepo"]),
              .workspace = decode_reference(worker_field(spec, "workspaceRef")),
              .agent_configs = decode_agent_configs(spec),
              .pod_overrides = overrides.json(),
              .pod_failure_policy = spec["podFailurePolicy"].json()};
  for (const Field& name : spec["dependsOn"].items()) agent.depends_on.push_back(decode_object_name(name));
  if (const auto seconds = spec["ttlSecondsAfterFinished"].integer(0, std::numeric_limits<std::int32_t>::max()))
    agent.time_to_live = std::chrono::seconds(*seconds);
  return agent;
}

Task decode_task(const Field& object) {
  const Field spec = object["spec"].required();
  return {.key = kube::key_of(object.json()),
          .spawner = kube::label_of(object.json(), spawner_label),
          .agent = decode_agent(spec),
          .prompt = decode_argument(spec["prompt"]),
          .branch = decode_git_name(spec["branch"])};
}

}  // namespace trimtab::spawner
