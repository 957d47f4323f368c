#include "families/vm/controller/app.hpp"

#include "families/vm/api/names.hpp"
#include "families/vm/controller/guest_probes.hpp"
#include "families/vm/controller/owned.hpp"
#include "families/vm/controller/template_copy.hpp"
#include "kube/builtin.hpp"

namespace trimtab::vm {
namespace {

using kube::Truth;
using runtime::Context;
using runtime::Outcome;

Json build_vm(const App& app) {
  Json vm = kube::new_object(lima_vms, app.machine);
  vm["metadata"]["finalizers"].push_back(owned_by(apps));
  vm["spec"] = {{"templateRef", {{"name", app.machine.name}, {"namespace", app.machine.ns}}}, {"running", app.running}};
  return vm;
}

/// It is not the App's child, and stays when the App goes: others may have put things into it.
Result<> ensure_namespace(Context& context, const std::string& name) {
  const kube::Ref ref{kube::builtin::namespaces, {.name = name}};
  TRY(const auto found, context.get_live(ref));
  if (found) return {};
  return context.create_if_absent(ref.resource, kube::new_object(ref.resource, ref.key), "missing");
}

Result<> ensure_input(Context& context, const App& app, const HostSettings& settings) {
  TRY_VOID(ensure_namespace(context, app.machine.ns));
  const auto text = settings.first_template(app).during("--app-template");
  if (!text) return Error{template_invalid, text.error().message};  // retried, because nothing watches the file
  Json input = kube::new_object(kube::builtin::config_maps, app.machine);
  input["data"][template_key] = *text;
  TRY_VOID(context.apply(kube::builtin::config_maps, input));
  return {};
}

bool has_copied_template(const Json& vm) { return !text_at(vm, "status", "templateConfigMap").empty(); }

/// A LimaVM from a backup has no status yet, but it has its copy.
Result<bool> lacks_template(Context& context, const App& app, const Json& vm) {
  if (has_copied_template(vm)) return false;
  TRY(const auto copy, context.get(runtime::owned(kube::builtin::config_maps), copy_of(app.machine)));
  return !copy || kube::is_deleting(*copy);
}

/// Keeps the App's engine and Kubernetes in the LimaVM's copy of its template. Tells whether the LimaVM has that copy
/// in force.
Result<bool> update_template(Context& context, const App& app, const HostSettings& settings, const Json& vm) {
  const kube::Ref ref{kube::builtin::config_maps, copy_of(app.machine)};
  TRY(const auto copy, context.get(runtime::owned(ref.resource), ref.key));
  if (!copy || runtime::ownership_of(*copy, {{lima_vms, app.machine}, kube::uid_of(vm)}) != runtime::Ownership::Ours)
    return false;
  const std::string text = text_at(*copy, "data", template_key);
  const auto wanted = with_features(text, app, settings.kubernetes_port);
  if (!wanted) return false;  // the LimaVM says why it cannot be read
  if (*wanted == text) return text_at(vm, "status", "observedTemplateResourceVersion") == kube::version_of(*copy);
  TRY_VOID(context.patch(ref, *copy, {{"data", {{template_key, *wanted}}}}, "the App asks for other features"));
  return false;
}

Result<Json> ensure_vm(Context& context, const App& app, const HostSettings& settings, bool needs_input) {
  if (needs_input) TRY_VOID(ensure_input(context, app, settings));
  auto applied = context.apply(lima_vms, build_vm(app));
  if (applied) return std::move(applied->object);
  // A refusal by admission may be about another object, which nothing here watches.
  if (applied.error().http_status != 0) applied.error().terminal = false;
  return applied.error();
}

void show_pending(Context& context) {
  context.set_condition({"Created", Truth::Unknown, "Pending", "Creating the LimaVM"});
}

/// All but those that the outcome of a reconcile sets.
void mirror_conditions(Context& context, const Json& vm) {
  for (const Json& entry : at(vm, "status", "conditions")) {
    if (!std::ranges::contains(Strings{"Ready", "Reconciling", "Stalled"}, text_at(entry, "type")))
      context.set_condition(kube::Condition::of(entry));
  }
  if (kube::find_condition(at(vm, "status"), host_access_dropped).is_null())
    kube::remove_condition(context.status(), host_access_dropped);
}

Outcome judge_app(Context& context, const App& app, const Driver& driver, const Json& vm, bool template_in_force) {
  std::optional<Outcome> obstacle;
  if (!template_in_force) obstacle = Outcome::waiting("ApplyingTemplate", "the LimaVM has yet to take up its template");
  if (template_in_force && app.running && kube::condition_holds(at(vm, "status"), "Running")) {
    obstacle = probe_guest(context, app, driver, vm);
  } else {
    show_unprobed(context, app);
  }

  const Json& readiness = kube::find_condition(at(vm, "status"), "Ready");
  if (integer_at(readiness, "observedGeneration") != kube::generation_of(vm))
    return Outcome::waiting("Pending", "waiting for the LimaVM to be reconciled");
  Outcome outcome = Outcome::of(at(vm, "status"));
  if (outcome.is_ready() && obstacle) return *obstacle;
  context.set_condition(kube::Condition::of(readiness));  // for its timestamp
  return outcome;
}

Result<Outcome> advance_app(Context& context, const App& app, const Host& host) {
  if (kube::find_condition(context.status(), "Created").is_null()) {
    show_pending(context);
    show_unprobed(context, app);
    context.checkpoint();
    return Outcome::waiting("Pending", "nothing has been created yet");
  }

  TRY(const auto found, find_child(context, {lima_vms, app.machine}));
  const bool has_vm = found && is_ours_or_inherited(context, *found);
  if (has_vm) mirror_conditions(context, *found);
  if (!has_vm || kube::is_deleting(*found)) show_unprobed(context, app);
  if (has_vm && kube::is_deleting(*found)) {
    // With its namespace, or past admission. Held any longer, it would only keep its successor out.
    TRY(const runtime::Removal removal, delete_owned_child(context, {lima_vms, app.machine}));
    if (removal == runtime::Removal::Gone) context.checkpoint();
    return Outcome::waiting("Replacing", "the LimaVM was deleted, and is made again once it is gone");
  }
  if (!has_vm && kube::condition_holds(context.status(), "Running"))
    context.set_condition({"Running", Truth::False, "Stopped", "There is no LimaVM"});

  // Before `running` is passed on, so that the guest does not boot twice.
  TRY(const bool in_force, has_vm ? update_template(context, app, host.settings, *found) : false);
  TRY(const bool needs_input, has_vm ? lacks_template(context, app, *found) : !found);
  const Result<Json> vm = ensure_vm(context, app, host.settings, needs_input);
  if (!vm) {
    if (!has_vm) context.set_condition({"Created", Truth::False, "CreateFailed", vm.error().message});
    return vm.error();
  }
  if (kube::find_condition(at(*vm, "status"), "Created").is_null()) show_pending(context);
  mirror_conditions(context, *vm);
  if (has_copied_template(*vm)) TRY_VOID(context.delete_child({kube::builtin::config_maps, app.machine}));
  return judge_app(context, app, host.driver, *vm, in_force);
}

}  // namespace

Result<Outcome> reconcile_app(Context& context, const Host& host) {
  TRY_VOID(context.ensure_finalizer());
  const Result<App> app = decode(context.object(), "InvalidSpec", decode_app);
  Result<Outcome> outcome = app ? advance_app(context, *app, host) : app.error();

  context.status().erase("kubernetesPort");
  if (app && app->kubernetes && host.settings.kubernetes_port != 0)
    context.status()["kubernetesPort"] = host.settings.kubernetes_port;
  if (!outcome) {
    context.set_condition({"Settled", Truth::False, outcome.error().reason, outcome.error().message});
  } else if (!outcome->is_ready()) {
    context.set_condition({"Settled", Truth::False, outcome->reason, outcome->message});
  } else {
    context.set_condition({"Settled", Truth::True, "Settled", "All has caught up with the spec"});
  }
  return outcome;
}

Result<Outcome> clean_up_app(Context& context) {
  Problems ignored;  // the namespace is all that is needed, and the CRD has checked that
  const kube::Key key = decode_app(Field(context.object(), ignored)).machine;
  context.set_condition({"Settled", Truth::False, "Deleting", "The App is being deleted"});
  TRY(const runtime::Removal removal, delete_owned_child(context, {lima_vms, key}));
  if (removal == runtime::Removal::Terminating) return Outcome::waiting("Deleting", "waiting for the LimaVM to go");
  TRY_VOID(context.delete_child({kube::builtin::config_maps, key}));
  return Outcome::cleaned_up();
}

}  // namespace trimtab::vm
