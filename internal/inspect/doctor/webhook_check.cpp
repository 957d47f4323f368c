#include <openssl/x509.h>

#include <algorithm>
#include <array>

#include "base/hash.hpp"
#include "base/openssl.hpp"
#include "base/yaml.hpp"
#include "daemon/operator.hpp"
#include "inspect/doctor/examination.hpp"
#include "kube/builtin.hpp"

namespace trimtab::inspect {
namespace {

constexpr const char* call_failed = "failed calling webhook";

kube::Ref configuration_of(const Installation& installation) {
  return {kube::builtin::validating_webhooks, {.name = installation.profile->webhook_configuration}};
}

/// Where an entry sends its reviews, without the path of its check.
admission::Endpoint endpoint_of(const Json& entry) {
  const std::string url = text_at(entry, "clientConfig", "url");
  const Json& service = at(entry, "clientConfig", "service");
  return {{text_at(service, "namespace"), text_at(service, "name")}, url.substr(0, url.rfind(admission::path_prefix))};
}

Fix register_webhook(const Examination& exam, const Installation& installation, const Json& stored) {
  if (!installation.release().empty()) return {"Restore the release", installation.restore_release(exam.shell)};
  const daemon::Profile& profile = *installation.profile;
  const std::string& address = profile.webhook_address;
  const bool names_host = !address.starts_with(':') && !address.starts_with("0.0.0.0") && !address.starts_with("[::]");
  admission::Endpoint endpoint;
  if (installation.deployment != nullptr) endpoint.service = installation.ref().key;
  if (installation.deployment == nullptr && names_host) endpoint.url = "https://" + address;
  if (!at(stored, "webhooks").empty()) endpoint = endpoint_of(at(stored, "webhooks").front());

  Strings words{"webhook", "--webhook-configuration", profile.webhook_configuration};
  words.append_range(installation.identity_flags(profile.families));
  if (profile.outside_certificate) words.emplace_back("--outside-certificate");
  if (!endpoint.url.empty()) words.append_range(Strings{"--url", endpoint.url});
  if (!endpoint.service.name.empty()) words.append_range(Strings{"--service", endpoint.service.name});
  const std::string apply = " | " + exam.shell.kubectl({"apply", "-f", "-"});
  if (!endpoint.url.empty() || !endpoint.service.name.empty())
    return {"Register it as trimtab declares it", exam.shell.trimtab(words) + apply};
  return {"Register it, with the address at which the API server reaches it in URL",
          exam.shell.trimtab(words) + R"( --url "${URL:?}")" + apply};
}

std::vector<Fix> certificate_fixes(const Examination& exam, const Installation& installation, const Json& stored) {
  const Shell& shell = exam.shell;
  const kube::Ref configuration = configuration_of(installation);
  const auto delete_secret = [&](const std::string& name) {
    return shell.kubectl("delete", {kube::builtin::secrets, {installation.key.ns, name}}, {"--ignore-not-found"});
  };
  if (!installation.profile->outside_certificate)
    return {{"Have trimtab make and publish a new one", delete_secret(admission::secret_name(configuration.key.name))}};
  if (!kube::annotation_of(stored, "cert-manager.io/inject-ca-from").empty())
    return {{"Have cert-manager issue a new one", delete_secret(configuration.key.name + "-cert-manager-tls")}};
  Strings operations;
  for (std::size_t index = 0; index < at(stored, "webhooks").size(); ++index)
    operations.push_back(fmt::format("{{op: add, path: /webhooks/{}/clientConfig/caBundle, value: $ca}}", index));
  return {{"Renew the certificate in --webhook-cert-dir if it is wrong or has expired, and publish its CA from ca.crt",
           fmt::format(R"(ca=$(base64 <ca.crt | tr -d '\n') && {} -p "[{}]")",
                       shell.kubectl("patch", configuration, {"--type", "json"}), join(operations, ", "))}};
}

/// Why no certificate could be trusted under this bundle; empty if one could. None means the system's roots.
std::string bundle_defect(const std::string& bundle) {
  if (bundle.empty()) return "";
  const auto authorities = parse_certificates(base64_decode(bundle).value_or(""));
  if (!authorities) return "its caBundle holds no certificate";
  const bool has_valid = std::ranges::any_of(*authorities, [](const Certificate& authority) {
    return X509_cmp_current_time(X509_get0_notAfter(authority.get())) > 0;
  });
  return has_valid ? "" : "every CA in its caBundle has expired";
}

/// A trimtab that is down, or may not keep its certificate, is behind whatever else ails its webhook.
void report_unserved(Examination& exam, Installation& installation, Finding finding) {
  Finding*& cause = installation.halted_by != nullptr ? installation.halted_by : installation.blocked_by[webhook_part];
  if (cause == nullptr) {
    cause = &exam.report.add(std::move(finding));
  } else if (cause->topic != Topic::Webhook) {
    cause->details.push_back("meanwhile writes to trimtab's kinds are refused: " + finding.cause);
  }
  exam.symptoms.emplace_back(Strings{call_failed, ".trimtab.dev"}, cause);
}

Strings unselected_namespaces(Examination& exam, const Installation& installation, const Json& entry) {
  const auto selector = kube::LabelSelector::from_json(at(entry, "namespaceSelector"));
  if (!selector || selector->empty()) return {};
  std::set<std::string> homes;
  for (const Node& tree : exam.trees) homes.insert(tree.object.ref().key.ns);
  homes.insert({installation.key.ns, exam.report.ns});
  Strings unselected;
  for (const std::string& home : homes) {
    if (home.empty() || !installation.watches(home)) continue;
    const Json* ns = read_namespace(exam, home);
    if (ns != nullptr && !ns->is_null() && !selector->matches(kube::FlatLabels(*ns))) unselected.push_back(home);
  }
  return unselected;
}

void compare_entries(Examination& exam, const Patient& patient, const Json& stored) {
  const kube::Ref ref = configuration_of(patient.installation);
  const Json& entries = at(stored, "webhooks");
  const Json declared = admission::webhook_configuration("", daemon::checks_of(patient.declarations), {});
  const bool has_own_rules = patient.installation.awaits_upgrade();
  Strings absent;
  Strings loose;
  Json tightening = Json::array();
  for (const Json& wanted : at(declared, "webhooks")) {
    const std::string name = text_at(wanted, "name");
    const auto entry = std::ranges::find(entries, name, [](const Json& each) { return text_at(each, "name"); });
    if (entry == entries.end()) {
      if (!has_own_rules) absent.push_back(name + " is missing");
      continue;
    }
    const auto tighten = [&](const char* field, const Json& value, const std::string& flaw) {
      loose.push_back(fmt::format("{} {}", name, flaw));
      Json& operation = tightening.emplace_back(
          TextMap{{"op", "add"}, {"path", fmt::format("/webhooks/{}/{}", entry - entries.begin(), field)}});
      operation["value"] = value.is_null() ? Json::object() : value;
    };
    if (text_at(*entry, "failurePolicy") != "Fail")
      tighten("failurePolicy", at(wanted, "failurePolicy"), "lets writes through when it cannot be reached");
    if (!has_own_rules && at(*entry, "rules") != at(wanted, "rules"))
      tighten("rules", at(wanted, "rules"), "has other rules than trimtab declares");
    if (!at(*entry, "objectSelector").empty() && at(*entry, "objectSelector") != at(wanted, "objectSelector"))
      tighten("objectSelector", at(wanted, "objectSelector"), "selects only some objects");
    if (const Strings left_out = unselected_namespaces(exam, patient.installation, *entry); !left_out.empty())
      tighten("namespaceSelector", {}, "leaves out the namespace " + join(left_out, ", "));
  }
  if (!absent.empty()) {
    exam.report.add({Topic::Webhook,
                     "WebhookNotRegistered",
                     ref.text(),
                     "some of trimtab's kinds are not checked at all",
                     {register_webhook(exam, patient.installation, stored)},
                     absent});
  }
  if (!loose.empty()) {
    exam.report.add({Topic::Webhook,
                     "WebhookFailsOpen",
                     ref.text(),
                     "an object can get in unchecked, and then use trimtab's rights",
                     {{"Close it", exam.shell.json_patch(ref, tightening)}},
                     loose});
  }
}

/// Whether the configuration that has an installation's name for it, which may be only the default, is another's.
bool is_anothers(Examination& exam, const Installation& installation, const Json& stored) {
  const auto serves_it = [&](const Installation& other) {
    return other.profile && !other.profile->webhook_address.empty() &&
           other.profile->webhook_configuration == kube::key_of(stored).name;
  };
  const auto could_call_this_one = [&](const Json& entry) {
    const std::string ns = endpoint_of(entry).service.ns;
    return (ns.empty() || ns == installation.key.ns) &&
           std::ranges::any_of(installation.profile->families, [&](const std::string& family) {
             return text_at(entry, "name").ends_with(fmt::format(".{}.trimtab.dev", family));
           });
  };
  if (std::ranges::any_of(exam.installations, serves_it)) return true;
  if (std::ranges::none_of(at(stored, "webhooks"), could_call_this_one)) return true;
  std::set<std::string> homes = other_homes(exam.reader, {}, serves_it);
  homes.erase(installation.key.ns);
  return !homes.empty();
}

bool is_webhook_fault(const Error& error) { return error.http_status == 500 && error.message.contains(".trimtab.dev"); }

/// Nothing once the webhook has given a verdict, whichever.
Result<> probe(const kube::Client& client, const kube::Resource& resource, const Json& spec, const std::string& ns) {
  Json object = kube::new_object(resource, {ns, "trimtab-doctor"});
  object["spec"] = spec;
  const auto reply = client.send({.method = "POST",
                                  .target = kube::path_of({resource, {ns}}) + "?dryRun=All",
                                  .headers = {{"Content-Type", "application/json"}},
                                  .body = to_text(object)});
  if (reply || reply.error().is(kube::reasons::already_exists)) return {};
  const std::string& message = reply.error().message;
  const bool refused = message.contains(".trimtab.dev\" denied the request") && !is_webhook_fault(reply.error());
  return refused ? Result<>() : reply.error();
}

void report_failed_call(Examination& exam, Installation& installation, const std::string& message) {
  if (!message.contains(call_failed)) {
    // It was reached, and could not judge.
    Finding* cause = cause_behind(exam, message);
    if (cause == nullptr) {
      cause = &exam.report.add(
          {Topic::Webhook, "WebhookFailing", installation.ref().text(), message, restart_remedies(exam, installation)});
    }
    cause->affects.insert("the webhook");
    return;
  }
  Finding finding{Topic::Webhook, "WebhookUnreachable", "the webhook", message};
  const Json* stored = installation.profile ? exam.reader.get(configuration_of(installation), "") : nullptr;
  if (stored == nullptr || at(*stored, "webhooks").empty()) {
    finding.fixes = {{"Ask an administrator to run", exam.shell.doctor({"--operator-namespace", installation.key.ns})}};
    report_unserved(exam, installation, std::move(finding));
    return;
  }
  finding.object = configuration_of(installation).text();
  if (message.contains("x509:") || message.contains("root certificates")) {
    finding.reason = "CertificateInvalid";
    finding.fixes = certificate_fixes(exam, installation, *stored);
  } else if (const kube::Key service = endpoint_of(at(*stored, "webhooks").front()).service; service.name.empty()) {
    finding.fixes = {register_webhook(exam, installation, {})};
  } else {
    finding.details = {fmt::format("the API server must reach port {} of the pods, past any firewall or NetworkPolicy",
                                   split(installation.profile->webhook_address, ':').back())};
    finding.fixes = {
        {"See whether its Service has ready pods", exam.shell.kubectl("describe", {kube::builtin::services, service})},
        installation.release().empty()
            ? Fix{"Restore the manifests, in the folder of your overlay", exam.shell.kubectl({"apply", "-k", "."})}
            : register_webhook(exam, installation, {})};
  }
  report_unserved(exam, installation, std::move(finding));
}

}  // namespace

void check_registration(Examination& exam, const Patient& patient) {
  Installation& installation = patient.installation;
  constexpr const char* purpose = "how the webhook is registered";
  if (!installation.profile) {
    exam.reader.skip(purpose, invalid("neither a lease nor a Deployment could tell its name"));
    return;
  }
  const kube::Ref ref = configuration_of(installation);
  const Json* stored = exam.reader.get(ref, purpose);
  if (installation.profile->webhook_address.empty()) {
    const bool is_stored = stored != nullptr && !stored->is_null();
    const bool is_left_over = is_stored && !is_anothers(exam, installation, *stored);
    Installation switched_on = installation;
    if (is_stored && !is_left_over && installation.deployment == nullptr) {
      // Under the same name it would publish its own CA there, and the other's webhook would no longer be trusted.
      switched_on.profile->webhook_address = ":9443";
      switched_on.profile->webhook_configuration = installation.key.ns + "-" + installation.key.name;
    }
    Finding finding{Topic::Webhook,
                    "WebhookOff",
                    installation.ref().text(),
                    "it serves no webhook, so whoever may create an object of its kinds can use trimtab's rights",
                    {switched_on.reconfigure(exam.shell, "Switch it on", "--webhook-bind-address", {":9443"},
                                             "webhook.enabled=true")}};
    finding.is_problem = is_left_over;
    if (is_left_over) {
      finding.cause = "it serves no webhook, but the API server still calls one, by " + ref.text();
      finding.fixes.push_back({"Or do without", exam.shell.kubectl("delete", ref)});
    }
    Finding& added = exam.report.add(std::move(finding));
    if (is_left_over) exam.symptoms.emplace_back(Strings{call_failed, ".trimtab.dev"}, &added);
    return;
  }
  if (stored == nullptr) return;
  if (!stored->is_null()) {
    compare_entries(exam, patient, *stored);
    return;
  }
  Finding& finding =
      exam.report.add({Topic::Webhook,
                       "WebhookNotRegistered",
                       ref.text(),
                       "it does not exist, so no write is checked, and a trimtab that starts waits for it",
                       {register_webhook(exam, installation, {})}});
  if (installation.running == false) installation.halted_by = &finding;
}

void check_reachability(Examination& exam, const Patient& patient, const Strings& namespaces) {
  Installation& installation = patient.installation;
  if (installation.profile) {
    if (installation.profile->webhook_address.empty()) return;
    const kube::Ref ref = configuration_of(installation);
    const Json* stored = exam.reader.get(ref, "");
    if (stored != nullptr && stored->is_null()) return;
    for (const Json& entry : stored != nullptr ? at(*stored, "webhooks") : Json::array()) {
      const std::string defect = bundle_defect(text_at(entry, "clientConfig", "caBundle"));
      if (defect.empty()) continue;
      report_unserved(
          exam, installation,
          {Topic::Webhook, "CertificateInvalid", ref.text(), defect, certificate_fixes(exam, installation, *stored)});
      return;
    }
  }

  // The API server is the judge of both the way there and the certificate, so the trial goes through it.
  for (const auto& [name, kind] : exam.kinds.all()) {
    if (kind.probe_spec.empty() || !patient.declarations.contains(kind.family) || !exam.catalog.find(name)) continue;
    const Json spec = parse_yaml(kind.probe_spec).value();
    Result<> tried = invalid("there is no namespace to try it in");
    for (const std::string& ns : namespaces) {
      if (!installation.watches(ns)) continue;
      tried = probe(exam.reader.client(), kind.resource, spec, ns);
      if (tried || is_webhook_fault(tried.error())) break;
    }
    if (tried) continue;
    if (is_webhook_fault(tried.error())) {
      report_failed_call(exam, installation, tried.error().message);
      return;
    }
    exam.reader.skip("whether the webhook answers, with a trusted certificate", tried.error());
  }
}

}  // namespace trimtab::inspect
