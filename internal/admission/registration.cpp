#include "admission/registration.hpp"

#include <algorithm>
#include <set>

#include "kube/builtin.hpp"

namespace trimtab::admission {
namespace {

Json rule_for(const kube::Resource& resource, const Strings& resources, const std::set<std::string>& operations) {
  return {{"apiGroups", Strings{resource.group}},
          {"apiVersions", Strings{resource.version}},
          {"resources", resources},
          {"operations", operations},
          {"scope", resource.namespaced ? "Namespaced" : "Cluster"}};
}

Json rules_for(const Check& check) {
  std::set<std::string> guarded;
  for (const Operation operation : check.guarded_operations) guarded.insert(name_of(operation));
  std::set<std::string> operations = guarded;
  if (check.spec) operations.insert({name_of(Operation::Create), name_of(Operation::Update)});

  Json rules = Json::array({rule_for(check.resource, {check.resource.plural}, operations)});
  for (const std::string& subresource : check.guarded_subresources) {
    rules.push_back(rule_for(check.resource, {check.resource.plural + "/" + subresource}, guarded));
  }
  return rules;
}

Json selector_json(const kube::LabelSelector& selector) {
  Json expressions = Json::array();
  for (const auto& [name, values, negated] : selector.requirements) {
    if (values.empty()) {
      expressions.push_back({{"key", name}, {"operator", negated ? "DoesNotExist" : "Exists"}});
    } else {
      expressions.push_back({{"key", name}, {"operator", negated ? "NotIn" : "In"}, {"values", values}});
    }
  }
  return {{"matchExpressions", expressions}};
}

/// The API server itself lets through what the webhook would never refuse, so that this works while trimtab is down.
Json match_conditions_for(const Check& check) {
  Json conditions = Json::array();
  const bool has_generation = check.objects.empty();  // a custom resource of trimtab's own
  if (has_generation && !std::ranges::contains(check.guarded_operations, Operation::Update)) {
    conditions.push_back(
        {{"name", "changes-more-than-metadata"},
         {"expression",
          "request.operation != 'UPDATE' || object.metadata.generation != oldObject.metadata.generation"}});
  }
  if (std::ranges::contains(check.guarded_operations, Operation::Delete)) {
    conditions.push_back(
        {{"name", "not-emptying-a-namespace"},
         {"expression", "request.userInfo.username != 'system:serviceaccount:kube-system:namespace-controller'"}});
  }
  return conditions;
}

Json client_config_for(const Endpoint& endpoint, const std::string& path) {
  if (!endpoint.url.empty()) return {{"url", endpoint.url + path}};
  return {{"service", {{"namespace", endpoint.service.ns}, {"name", endpoint.service.name}, {"path", path}}}};
}

runtime::Rule only(runtime::Rule rule, const std::string& name) {
  rule.names = {name};
  return rule;
}

runtime::Rule at_home(runtime::Rule rule) {
  rule.own_namespace = true;
  return rule;
}

}  // namespace

void add_checks(Checks& all, const std::string& family, const std::vector<Check>& checks) {
  std::map<std::string, int> seen;
  for (const Check& check : checks) {
    const int count = ++seen[check.resource.plural];
    const std::string suffix = count == 1 ? "" : fmt::format("-{}", count);
    all.emplace(check_name(family, check.resource.plural + suffix), check);
  }
}

std::string name_of(Operation operation) {
  switch (operation) {
    case Operation::Create:
      return "CREATE";
    case Operation::Update:
      return "UPDATE";
    case Operation::Delete:
      return "DELETE";
  }
  std::unreachable();
}

Json webhook_configuration(const std::string& name, const Checks& checks, const Endpoint& endpoint) {
  Json configuration = kube::new_object(kube::builtin::validating_webhooks, {.name = name});
  configuration["webhooks"] = Json::array();
  for (const auto& [entry_name, check] : checks) {
    if (check.advisory) continue;
    Json webhook = {{"name", entry_name},
                    {"admissionReviewVersions", Strings{"v1"}},
                    {"clientConfig", client_config_for(endpoint, std::string(path_prefix) + entry_name)},
                    {"failurePolicy", "Fail"},
                    {"sideEffects", "None"},
                    {"timeoutSeconds", 10},
                    {"rules", rules_for(check)}};
    if (!check.objects.empty()) webhook["objectSelector"] = selector_json(check.objects);
    if (Json conditions = match_conditions_for(check); !conditions.empty()) {
      webhook["matchConditions"] = std::move(conditions);
    }
    configuration["webhooks"].push_back(std::move(webhook));
  }
  return configuration;
}

Json advisory_webhook(const kube::Resource& kind, const std::string& check, const Json& model, Operation operation) {
  const bool deletes = operation == Operation::Delete;
  Json client_config = at(model, "clientConfig");
  Json& address = client_config.contains("url") ? client_config["url"] : client_config["service"]["path"];
  const std::string models = text_of(address);
  address = models.substr(0, models.rfind('/') + 1) + check;
  return {
      {"name", advisory_name(kind, operation)},
      {"admissionReviewVersions", Strings{"v1"}},
      {"clientConfig", std::move(client_config)},
      {"failurePolicy", "Ignore"},
      {"matchPolicy", "Equivalent"},
      {"sideEffects", "None"},
      {"timeoutSeconds", 5},
      {"namespaceSelector", at(model, "namespaceSelector")},
      {"objectSelector", Json::object()},
      {"matchConditions", match_conditions_for({.guarded_operations = {operation}})},
      {"rules", Json::array({rule_for(kind, {kind.plural},
                                      deletes ? std::set{name_of(operation)}
                                              : std::set{name_of(Operation::Create), name_of(Operation::Update)})})}};
}

runtime::Rules serving_rules(const std::string& configuration) {
  using runtime::allow;
  return {allow(kube::builtin::subject_access_reviews, {"create"}), allow(kube::builtin::namespaces, {"get"}),
          only(runtime::allow_reading(kube::builtin::validating_webhooks), configuration),
          only(allow(kube::builtin::validating_webhooks, {"get", "list", "watch", "patch"}),
               plans_configuration(configuration))};
}

runtime::Rules certificate_rules(const std::string& configuration) {
  using runtime::allow;
  return {only(allow(kube::builtin::validating_webhooks, {"update"}), configuration),
          at_home(only(allow(kube::builtin::secrets, {"get", "update"}), secret_name(configuration))),
          at_home(allow(kube::builtin::secrets, {"create"}))};  // RBAC cannot limit a create by name
}

}  // namespace trimtab::admission
