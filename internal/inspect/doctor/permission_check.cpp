#include <algorithm>
#include <atomic>
#include <ranges>
#include <thread>

#include "admission/registration.hpp"
#include "inspect/doctor/examination.hpp"
#include "kube/builtin.hpp"

namespace trimtab::inspect {
namespace {

constexpr std::size_t reviews_at_once = 8;

struct Right {
  std::string group;
  std::string resource;
  std::string name;
  std::string ns;  ///< Empty for everywhere.
  std::string verb;

  std::string full_name() const { return group.empty() ? resource : resource + "." + group; }
  auto operator<=>(const Right&) const = default;
};

using Rights = std::set<Right>;

/// Asks the API server what an operator's account may do, and about each right only once.
class Reviewer {
 public:
  Reviewer(Examination& exam, const daemon::Profile& profile) : exam_(exam), profile_(profile) {}

  /// What the account lacks of `rules`. An operator that is confined to some namespaces needs a right only in those
  /// and in `targets`.
  Result<Rights> lacking(const runtime::Rules& rules, const std::set<std::string>& targets,
                         const std::string& only_in = "") {
    Rights wanted;
    for (const runtime::Rule& rule : rules) {
      for (const std::string& name : rule.names.empty() ? Strings{""} : rule.names) {
        for (const std::string& verb : rule.verbs)
          wanted.insert(
              {rule.group, rule.resource, name, rule.own_namespace ? exam_.operator_namespace : only_in, verb});
      }
    }
    TRY(Rights refused, refused_among(wanted));
    if (profile_.namespaces.empty()) return refused;

    std::set<std::string> places = targets;
    places.insert(profile_.namespaces.begin(), profile_.namespaces.end());
    wanted.clear();
    for (Right right : refused) {
      const auto served =
          exam_.catalog.find(Right{right.group, right.resource.substr(0, right.resource.find('/'))}.full_name());
      const bool divisible = right.ns.empty() && served && served->namespaced;
      for (const std::string& ns : divisible ? places : std::set{right.ns}) {
        right.ns = ns;
        wanted.insert(right);
      }
    }
    return refused_among(wanted);
  }

 private:
  Result<bool> allows(const Right& right) const {
    const Strings parts = split(right.resource + "/", '/');
    Json question;
    question["spec"]["user"] = profile_.user;
    question["spec"]["groups"] = profile_.groups;
    question["spec"]["resourceAttributes"] =
        TextMap{{"verb", right.verb},      {"group", right.group}, {"resource", parts[0]},
                {"subresource", parts[1]}, {"name", right.name},   {"namespace", right.ns}};
    TRY(const Json answer, exam_.reader.client().create(kube::builtin::subject_access_reviews, question));
    return true_at(answer, "status", "allowed");
  }

  Result<Rights> refused_among(const Rights& rights) {
    std::vector<Right> open;
    std::ranges::copy_if(rights, std::back_inserter(open), [&](const Right& each) { return !allowed_.contains(each); });
    std::vector<Result<bool>> answers(open.size());
    std::atomic<std::size_t> next = 0;
    const auto ask = [&] {
      for (std::size_t index = next++; index < open.size(); index = next++) {
        answers[index] = allows(open[index]);
        if (!answers[index]) next = open.size();
      }
    };
    std::vector<std::jthread> askers;
    while (askers.size() < std::min(open.size(), reviews_at_once)) askers.emplace_back(ask);
    askers.clear();
    for (std::size_t index = 0; index < open.size(); ++index) {
      if (!answers[index]) return answers[index].error();
      allowed_[open[index]] = *answers[index];
    }
    Rights refused = rights;
    std::erase_if(refused, [&](const Right& right) { return allowed_[right]; });
    return refused;
  }

  Examination& exam_;
  const daemon::Profile& profile_;
  std::map<Right, bool> allowed_;
};

/// A line for each resource and place, such as "get, list on pods in shop".
Strings rights_text(const Rights& rights) {
  std::map<std::string, Strings> verbs;
  for (const Right& right : rights) {
    verbs[fmt::format("{}{} {}", right.full_name(), right.name.empty() ? "" : " named " + right.name,
                      right.ns.empty() ? "cluster-wide" : "in " + right.ns)]
        .push_back(right.verb);
  }
  Strings lines;
  for (const auto& [target, list] : verbs) lines.push_back(join(list, ", ") + " on " + target);
  return lines;
}

void note_refusals(Examination& exam, const Rights& rights, Finding& finding) {
  for (const Right& right : rights)
    exam.symptoms.emplace_back(Strings{"is forbidden", fmt::format("{} resource \"{}\"", right.verb, right.resource)},
                               &finding);
}

Finding& report_lack(Examination& exam, const std::string& object, std::string cause, const Rights& rights, Fix fix) {
  Finding& finding = exam.report.add(
      {Topic::Permissions, "PermissionMissing", object, std::move(cause), {std::move(fix)}, rights_text(rights)});
  note_refusals(exam, rights, finding);
  return finding;
}

/// An earlier release may do without them. If an object has failed for lack of one, that makes it a problem.
void report_new_rights(Examination& exam, const std::string& object, const Rights& rights, Fix fix) {
  constexpr daemon::Change new_rights{"NewRights",
                                      "the new release needs these rights, and helm upgrade grants its own",
                                      "Without Helm, and for a Transform, grant them before you start it"};
  Finding& finding = report_impact(exam, object, {new_rights, join(rights_text(rights), "; ")});
  fix.description = "For " + object;
  finding.fixes.push_back(std::move(fix));
  note_refusals(exam, rights, finding);
}

/// `kubectl auth reconcile` only adds, so it suits a role that Helm or the plain manifests have filled with more.
Fix grant_declared(const Examination& exam, const Patient& patient, const Strings& switches, bool own, bool webhook) {
  const Shell& shell = exam.shell;
  const Installation& installation = patient.installation;
  const daemon::Profile& profile = *installation.profile;
  Strings steps;
  std::vector<kube::Key> roles;
  const auto add_step = [&](const char* subcommand, const Strings& more) {
    Strings words{subcommand};
    words.append_range(installation.identity_flags(patient.families()));
    words.append_range(more);
    steps.push_back(shell.trimtab(words) + " | " + shell.kubectl({"auth", "reconcile", "-f", "-"}));
  };
  const kube::Key account = installation.account().value_or(installation.key);
  if (own) {
    add_step("permissions", switches);
    roles = {{"", account.name}, {installation.key.ns, account.name}};
  }
  if (webhook) {
    const std::string& name = profile.webhook_configuration;
    Strings more{"--webhook-configuration", name};
    if (profile.outside_certificate) more.emplace_back("--outside-certificate");
    add_step("webhook", more);
    roles.push_back({"", name + "-webhook"});
    if (!profile.outside_certificate)
      roles.append_range(
          std::vector<kube::Key>{{"", name + "-certificate"}, {installation.key.ns, name + "-certificate"}});
  }
  // Those commands bind the roles to an account in trimtab's own namespace.
  if (!installation.account() || account.ns != installation.key.ns) {
    for (const kube::Key& role : roles)
      steps.push_back(shell.bind(role, role.name + ":" + installation.key.ns, profile.user));
  }
  return {"Grant what it declares", join(steps, " && ")};
}

Result<> review_installation(Examination& exam, const Patient& patient) {
  Installation& installation = patient.installation;
  const daemon::Profile& profile = *installation.profile;
  Reviewer reviewer(exam, profile);
  TRY(const Rights core, reviewer.lacking(daemon::core_rules(), {}));
  Rights all = core;
  Strings blocked;
  for (const auto& [family, declaration] : patient.declarations) {
    TRY(const Rights lacking, reviewer.lacking(daemon::rules_of(declaration), exam.targets[family]));
    if (!lacking.empty()) blocked.push_back(family);
    all.insert(lacking.begin(), lacking.end());
  }
  const bool own = !all.empty();
  runtime::Rules serving;
  if (!profile.webhook_address.empty()) serving = admission::serving_rules(profile.webhook_configuration);
  if (!serving.empty() && !profile.outside_certificate)
    serving.append_range(admission::certificate_rules(profile.webhook_configuration));
  TRY(const Rights for_webhook, reviewer.lacking(serving, {}));
  all.insert(for_webhook.begin(), for_webhook.end());
  if (all.empty()) return {};

  const auto account = installation.account();
  const std::string user = account ? "ServiceAccount " + account->text() : "User " + profile.user;
  const Fix grant = grant_declared(exam, patient, profile.switches, own, !for_webhook.empty());
  if (installation.awaits_upgrade() && installation.running == true) {
    report_new_rights(exam, user, all, grant);
    return {};
  }
  Finding& finding =
      report_lack(exam, user, "the operator's account lacks permissions that trimtab declares", all, grant);
  for (const std::string& family : blocked) installation.blocked_by.try_emplace(family, &finding);
  exam.symptoms.emplace_back(Strings{"attempting to grant RBAC permissions not currently held", profile.user},
                             &finding);
  const bool lacks_lease = std::ranges::contains(core, kube::builtin::leases.plural, &Right::resource);
  if (installation.running == false && (lacks_lease || !for_webhook.empty())) installation.halted_by = &finding;
  if (!for_webhook.empty()) installation.blocked_by.try_emplace(webhook_part, &finding);
  return {};
}

Result<> review_generator(Examination& exam, const Node& node, const Installation& installation) {
  const daemon::Generator& generator = *node.kind->generator;
  const Json& object = *node.object.json;
  Reviewer reviewer(exam, *installation.profile);
  Rights lacking;
  for (const daemon::Need& need : generator.needs(object)) {
    TRY(Rights refused, reviewer.lacking(need.rules, {}, need.ns));
    lacking.merge(refused);
  }
  if (lacking.empty()) return {};
  const daemon::Case each = case_of(exam, node);
  if (installation.awaits_upgrade() && !each.ready.is(generator.lacks_rights)) {
    report_new_rights(exam, each.ref.text(), lacking, generator.grant(each));
    return {};
  }
  Finding& finding = report_lack(exam, each.ref.text(), "the operator's account lacks what serving it needs", lacking,
                                 generator.grant(each));
  exam.blocked_kinds[generator.crd(object)] = &finding;
  if (each.ready.is(generator.lacks_rights)) exam.explained[kube::uid_of(object)] = &finding;
  return {};
}

constexpr const char* permissions_purpose = "the operator's permissions";

}  // namespace

void check_permissions(Examination& exam, const Patient& patient) {
  const auto& profile = patient.installation.profile;
  const Result<> reviewed = profile && !profile->user.empty()
                                ? review_installation(exam, patient)
                                : invalid("neither a lease nor a Deployment could tell its account");
  if (!reviewed) exam.reader.skip(permissions_purpose, reviewed.error());
}

void check_generator_permissions(Examination& exam, const Node& generator) {
  const Installation* installation = installation_for(exam, generator.kind->family, generator.object.ref().key.ns);
  if (installation == nullptr || !installation->profile || exam.reader.skipped().contains(permissions_purpose)) return;
  if (const Result<> reviewed = review_generator(exam, generator, *installation); !reviewed)
    exam.reader.skip(permissions_purpose, reviewed.error());
}

}  // namespace trimtab::inspect
