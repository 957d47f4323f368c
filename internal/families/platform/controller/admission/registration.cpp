#include "families/platform/controller/admission/registration.hpp"

#include "admission/registration.hpp"
#include "families/platform/api/deprecations.hpp"
#include "families/platform/api/names.hpp"
#include "families/platform/controller/admission/deletion.hpp"
#include "families/platform/controller/admission/preview.hpp"
#include "kube/builtin.hpp"

namespace trimtab::platform {
namespace {

using admission::Operation;

constexpr const char* admission_condition = "AdmissionConfigured";
constexpr Reason not_registered{"NotRegistered"};

Result<Json> webhook_configuration_named(runtime::Context& context, const std::string& name) {
  auto found = context.get({.resource = kube::builtin::validating_webhooks, .name = name}, {.name = name});
  if (!found && !found.error().terminal && !kube::is_blocked(found.error())) return found.error();
  if (found && *found) return **std::move(found);
  return terminal_error(
      not_registered,
      fmt::format("{}, so instances get no plan and their deletes are held, not refused; set the chart's value "
                  "webhook.plans, or apply the output of `trimtab webhook --plans`",
                  found ? "there is no ValidatingWebhookConfiguration " + name : found.error().message));
}

/// Null removes an entry.
Result<> set_entries(runtime::Context& context, const Settings& settings, const kube::Resource& kind, Json plans,
                     Json deletes) {
  TRY(const Json configuration,
      webhook_configuration_named(context, admission::plans_configuration(settings.webhook_configuration)));
  std::map<std::string, Json> entries;
  for (const Json& each : at(configuration, "webhooks")) entries[text_at(each, "name")] = each;
  Json& stored_plans = entries[admission::advisory_name(kind, Operation::Create)];
  Json& stored_deletes = entries[admission::advisory_name(kind, Operation::Delete)];
  if (stored_plans == plans && stored_deletes == deletes) return {};
  stored_plans = std::move(plans);
  stored_deletes = std::move(deletes);
  Json webhooks = Json::array();
  for (auto& [name, each] : entries) {
    if (!each.is_null()) webhooks.push_back(std::move(each));
  }
  TRY_VOID(context.patch({kube::builtin::validating_webhooks, kube::key_of(configuration)}, configuration,
                         {{"webhooks", std::move(webhooks)}}, "the checks of its instances"));
  return {};
}

Result<> add_entries(runtime::Context& context, const Settings& settings, const Transform& transform, bool warns) {
  if (!settings.webhook_enabled) return terminal_error(not_registered, "the webhook is off, so instances get no plan");
  TRY(const Json first, webhook_configuration_named(context, settings.webhook_configuration));
  const auto entry_name = [](const Json& webhook) { return text_at(webhook, "name"); };
  const Json& webhooks = at(first, "webhooks");
  const auto model = std::ranges::find(webhooks, admission::check_name("platform", transforms.plural), entry_name);
  if (model == webhooks.end())
    return terminal_error(not_registered, "the webhook's configuration has no entry for Transforms");
  const auto entry = [&](const kube::Resource& check, Operation operation) {
    return admission::advisory_webhook(transform.instances, admission::check_name("platform", check.plural), *model,
                                       operation);
  };
  return set_entries(context, settings, transform.instances, warns ? entry(any_instance, Operation::Create) : Json(),
                     entry(any_deletion, Operation::Delete));
}

}  // namespace

Result<> register_checks(runtime::Context& context, const Settings& settings, const Transform& transform,
                         const Json& crd) {
  if (transform.admission == Admission::Off && !settings.webhook_enabled)
    return unregister_checks(context, settings, transform);
  const bool warns =
      transform.admission != Admission::Off || !kube::annotation_of(crd, deprecations_annotation).empty();
  Result<> added = add_entries(context, settings, transform, warns);
  if (!added && !added.error().is(not_registered) && !kube::is_blocked(added.error())) return added;
  std::ignore = note_step(context, admission_condition, "Registered", std::move(added));
  return {};
}

Result<> unregister_checks(runtime::Context& context, const Settings& settings, const Transform& transform) {
  if (settings.webhook_enabled || kube::condition_holds(context.status(), admission_condition)) {
    Result<> removed = set_entries(context, settings, transform.instances, Json(), Json());
    if (!removed && !removed.error().is(not_registered) && !kube::is_blocked(removed.error())) return removed;
  }
  kube::remove_condition(context.status(), admission_condition);
  return {};
}

}  // namespace trimtab::platform
