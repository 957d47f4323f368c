#include "inspect/doctor/installation.hpp"

#include <algorithm>
#include <thread>

#include "daemon/command_line.hpp"
#include "daemon/operator.hpp"
#include "kube/builtin.hpp"

namespace trimtab::inspect {
namespace {

/// The index of the container that runs `trimtab run`.
std::optional<std::size_t> operator_container(const Json& deployment) {
  for (std::size_t index = 0; const Json& container : at(deployment, "spec", "template", "spec", "containers")) {
    Strings words = strings_of(at(container, "command"));
    words.append_range(strings_of(at(container, "args")));
    const std::string names = text_at(container, "name") + text_at(container, "image") + join(words, "");
    if (names.contains("trimtab") && std::ranges::contains(words, "run")) return index;
    ++index;
  }
  return std::nullopt;
}

Strings arguments_of(const Json& deployment) {
  return strings_of(
      at(at(deployment, "spec", "template", "spec", "containers").at(*operator_container(deployment)), "args"));
}

/// Each value that the flag is given, as `--flag=value` or `--flag value`.
Strings values_of(const Strings& arguments, const std::string& flag) {
  Strings values;
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    if (arguments[index].starts_with(flag + "=")) values.push_back(arguments[index].substr(flag.size() + 1));
    if (arguments[index] == flag && index + 1 < arguments.size()) values.push_back(arguments[index + 1]);
  }
  return values;
}

std::string value_of(const Strings& arguments, const std::string& flag, const std::string& fallback) {
  const Strings values = values_of(arguments, flag);
  return values.empty() ? fallback : values.back();
}

Strings list_of(const Strings& arguments, const std::string& flag) {
  Strings items = split(join(values_of(arguments, flag), ","), ',');
  std::erase(items, "");
  return items;
}

/// Our clock may be wrong, and a standby may be taking over. So a lease that does not look fresh is read once more,
/// after a time in which a leader would have renewed it.
bool is_held(const kube::Client& client, const Json& lease) {
  const Json& spec = at(lease, "spec");
  const Duration length = std::clamp<std::int64_t>(integer_at(spec, "leaseDurationSeconds"), 1, 3600) * 1s;
  const Duration off = std::chrono::abs(time_until(parse_time(text_at(spec, "renewTime")).value_or(Timestamp())));
  if (!text_at(spec, "holderIdentity").empty() && off < length) return true;
  std::this_thread::sleep_for(std::min<Duration>(length / 5, 10s));
  const Json later = client.get({kube::builtin::leases, kube::key_of(lease)}).value_or(std::nullopt).value_or(lease);
  return !text_at(later, "spec", "holderIdentity").empty() && at(later, "spec") != spec;
}

}  // namespace

daemon::Profile profile_of_deployment(const Json& deployment, const Strings& all_families) {
  const Strings arguments = arguments_of(deployment);
  const std::string ns = kube::key_of(deployment).ns;
  const std::string account = text_at(deployment, "spec", "template", "spec", "serviceAccountName");
  daemon::Profile profile{.families = list_of(arguments, "--controllers"),
                          .namespaces = list_of(arguments, "--watch-namespaces"),
                          .user = fmt::format("system:serviceaccount:{}:{}", ns, account.empty() ? "default" : account),
                          .groups = {"system:serviceaccounts", "system:serviceaccounts:" + ns, "system:authenticated"},
                          .webhook_address = value_of(arguments, "--webhook-bind-address", "0"),
                          .webhook_configuration = value_of(arguments, "--webhook-configuration",
                                                            admission::WebhookSettings().configuration),
                          .outside_certificate = !value_of(arguments, "--webhook-cert-dir", "").empty(),
                          .version = kube::label_of(at(deployment, "spec", "template"), "app.kubernetes.io/version")};
  if (profile.families.empty()) profile.families = all_families;
  if (profile.webhook_address == "0") profile.webhook_address.clear();
  for (const std::string& argument : arguments) {
    if (argument.starts_with("--") && (!argument.contains('=') || argument.ends_with("=true")))
      profile.switches.push_back(argument.substr(0, argument.find('=')));
  }
  return profile;
}

std::vector<Installation> find_installations(Reader& reader, const std::string& ns, const Strings& all_families) {
  const std::string usual_lease = daemon::OperatorSettings().election.lease.name;
  const Listing& leases = reader.list({kube::builtin::leases, ns}, "whether an operator holds its lease");
  const Listing& deployments = reader.list({kube::builtin::deployments, ns}, "the operator's Deployment");

  std::map<std::string, Installation> by_lease;
  for (const Json& deployment : deployments.objects) {
    if (!operator_container(deployment)) continue;
    const Strings arguments = arguments_of(deployment);
    const bool elects = !std::ranges::contains(arguments, "--leader-elect=false");
    Installation& found =
        by_lease[elects ? value_of(arguments, "--leader-election-id", usual_lease) : kube::key_of(deployment).name];
    found.deployment = &deployment;
    found.profile = profile_of_deployment(deployment, all_families);
    if (!elects) found.running = integer_at(deployment, "status", "availableReplicas") > 0;
    if (elects && !leases.failure) found.running = false;
  }
  for (const Json& lease : leases.objects) {
    const std::string name = kube::key_of(lease).name;
    auto published = daemon::Profile::of(lease);
    if (!published && name != usual_lease && !by_lease.contains(name)) continue;
    Installation& found = by_lease[name];
    if (found.running == true) continue;
    found.lease = &lease;
    found.running = is_held(reader.client(), lease);
    // A leader tells what runs, and a Deployment what will.
    if (published && (!found.profile || (*found.running && !published->user.empty())))
      found.profile = std::move(published);
  }

  // Uninstalling leaves the Lease. That is no outage once something else has taken its place.
  const auto is_remnant = [](const auto& entry) {
    return entry.second.deployment == nullptr && !*entry.second.running;
  };
  if (!std::ranges::all_of(by_lease, is_remnant)) std::erase_if(by_lease, is_remnant);
  if (by_lease.empty() && leases.failure) by_lease[usual_lease];
  std::vector<Installation> all;
  for (auto& [name, installation] : by_lease) all.emplace_back(std::move(installation)).key = {ns, name};
  return all;
}

std::set<std::string> other_homes(Reader& reader, const Strings& all_families,
                                  const std::function<bool(const Installation&)>& wanted) {
  std::set<std::string> homes;
  const auto consider = [&](const Json& object, std::optional<daemon::Profile> profile) {
    if (profile && wanted({.profile = std::move(profile)})) homes.insert(kube::key_of(object).ns);
  };
  const auto ours = kube::LabelSelector::equals("app.kubernetes.io/name", "trimtab");
  for (const Json& deployment : reader.list({.resource = kube::builtin::deployments, .labels = ours}, "").objects) {
    if (operator_container(deployment)) consider(deployment, profile_of_deployment(deployment, all_families));
  }
  for (const Json& lease : reader.list({.resource = kube::builtin::leases, .metadata_only = true}, "").objects)
    consider(lease, daemon::Profile::of(lease));
  return homes;
}

kube::Ref Installation::ref() const {
  if (deployment != nullptr) return {kube::builtin::deployments, kube::key_of(*deployment)};
  return {kube::builtin::leases, key};
}

bool Installation::awaits_upgrade() const { return profile && profile->predates(daemon::version()); }

bool Installation::runs(const std::string& family) const {
  return profile && std::ranges::contains(profile->families, family);
}

bool Installation::watches(const std::string& ns) const {
  return !profile || ns.empty() || profile->namespaces.empty() || std::ranges::contains(profile->namespaces, ns);
}

std::optional<std::string> Installation::flag(const std::string& name) const {
  if (has_switch(name)) return "true";
  const Strings values = deployment == nullptr ? Strings() : values_of(arguments_of(*deployment), name);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

bool Installation::has_switch(const std::string& name) const {
  return profile && std::ranges::contains(profile->switches, name);
}

std::string Installation::release() const {
  return deployment == nullptr ? "" : kube::annotation_of(*deployment, "meta.helm.sh/release-name");
}

std::string Installation::user() const {
  return profile ? profile->user : fmt::format("system:serviceaccount:{}:trimtab", key.ns);
}

Strings Installation::identity_flags(const Strings& families) const {
  return {"--namespace",      key.ns, "--service-account", account().value_or(key).name, "--controllers",
          join(families, ",")};
}

Fix Installation::reconfigure(const Shell& shell, const std::string& purpose, const std::string& flag,
                              const Strings& values, const std::string& setting) const {
  if (!release().empty()) {
    return {purpose + ", with the chart that you installed",
            shell.helm({"upgrade", release(), "charts/trimtab", "-n", key.ns, "--reuse-values", "--set", setting})};
  }
  Strings arguments;
  for (bool is_value = false;
       const std::string& word : deployment != nullptr ? arguments_of(*deployment) : run_arguments()) {
    if (!std::exchange(is_value, word == flag) && word != flag && !word.starts_with(flag + "="))
      arguments.push_back(word);
  }
  arguments.push_back(flag + "=" + join(values, ","));
  if (deployment == nullptr)
    return {purpose + ": start trimtab again, with its own kubeconfig and other flags", shell.trimtab(arguments)};
  Json change =
      TextMap{{"op", "replace"},
              {"path", fmt::format("/spec/template/spec/containers/{}/args", *operator_container(*deployment))}};
  change["value"] = arguments;
  return {purpose + ", and then run doctor again for what else that needs",
          shell.json_patch(ref(), Json::array({change}))};
}

std::string Installation::restore_release(const Shell& shell) const {
  return shell.helm({"get", "manifest", release(), "-n", key.ns}) + " | " + shell.kubectl({"apply", "-f", "-"});
}

Strings Installation::run_arguments() const {
  Strings words{"run", "--kubeconfig=trimtab.kubeconfig", "--namespace=" + key.ns, "--leader-election-id=" + key.name};
  if (!profile) return words;
  words.push_back("--controllers=" + join(profile->families, ","));
  if (!profile->namespaces.empty()) words.push_back("--watch-namespaces=" + join(profile->namespaces, ","));
  if (!profile->webhook_address.empty()) {
    words.push_back("--webhook-bind-address=" + profile->webhook_address);
    words.push_back("--webhook-configuration=" + profile->webhook_configuration);
  }
  words.append_range(profile->switches);
  return words;
}

}  // namespace trimtab::inspect
