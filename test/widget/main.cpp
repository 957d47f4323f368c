// The real daemon with one family, whose objects say what their reconciler should do. A Widget's spec has:
//   children   objects to apply; one that leaves the list is removed
//   adopt      take over existing objects of those names
//   throw      throw an exception with this text
//   replace    make a child anew when its immutable fields are in the way
//   createOnly leave a child as it is once it exists
//   observe    report the value of the ConfigMap of this name
//   block      keep the worker for this long
//   async      work off the worker for this long first
//   passing    mark the status during that work as passing
//   summarise  report the value of each owned ConfigMap, with the number of the look that found it
//   extract    the same for the owned ConfigMap of this name, by a look that all widgets share

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "kube/builtin.hpp"
#include "kube/names.hpp"
#include "subcommands.hpp"

namespace trimtab::widget {
namespace {

using runtime::Context;
using runtime::Outcome;

const kube::Resource widgets{"test.trimtab.dev", "v1", "Widget", "widgets"};
const kube::Resource gadgets{"absent.trimtab.dev", "v1", "Gadget", "gadgets"};
const kube::Resource network_policies{"networking.k8s.io", "v1", "NetworkPolicy", "networkpolicies"};
constexpr const char* inventory_record = "test.trimtab.dev/inventory";

struct Widget {
  std::vector<Json> children;
  std::string exception;
  std::optional<Duration> block;
  std::optional<Duration> async;
};

Widget decode_widget(const Field& object) {
  const Field spec = object["spec"];
  Widget widget{{}, spec["throw"].text(), spec["block"].duration(), spec["async"].duration()};
  for (const Field& child : spec["children"].items()) {
    widget.children.push_back(child.json());
    widget.children.back()["metadata"].emplace("namespace", kube::key_of(object.json()).ns);
  }
  return widget;
}

std::string entry_of(const Json& child) {
  return join({text_at(child, "apiVersion"), text_at(child, "kind"), kube::key_of(child).ns, kube::key_of(child).name},
              " ");
}

Strings inventory_of(const Context& context) {
  return split(kube::annotation_of(context.object(), inventory_record), ',');
}

Result<runtime::Removal> remove_entry(Context& context, const std::string& entry) {
  const Strings parts = split(entry, ' ');
  TRY(const auto resource, context.discovery().resolve(parts.at(0), parts.at(1)));
  return context.delete_child({resource, {parts.at(2), parts.at(3)}});
}

std::string look_at(const Json& config_map) {
  static std::atomic<int> looks = 0;
  return fmt::format("{}@{}", text_at(config_map, "data", "value"), ++looks);
}

runtime::ChildPolicy policy_of(const Context& context) {
  const Json& spec = at(context.object(), "spec");
  runtime::ChildPolicy policy{.create_only = true_at(spec, "createOnly")};
  if (true_at(spec, "adopt")) policy.may_adopt = [](const Json& /*existing*/) { return true; };
  return policy;
}

Result<runtime::Applied> apply_or_replace(Context& context, const kube::Resource& resource, const Json& child) {
  auto applied = context.apply(resource, child, policy_of(context));
  if (applied || !applied.error().is(runtime::reasons::immutable_field) ||
      !true_at(context.object(), "spec", "replace"))
    return applied;
  TRY_VOID(context.delete_child({resource, kube::key_of(child)}));
  return context.apply(resource, child, policy_of(context));
}

Result<Outcome> reconcile(Context& context) {
  if (const kube::Key key{context.self().key.ns, text_at(context.object(), "spec", "observe")}; !key.name.empty()) {
    TRY(const auto observed, context.get({kube::builtin::config_maps, key.ns, key.name}, key));
    context.status()["observed"] = text_at(observed.value_or(Json()), "data", "value");
  }
  if (true_at(context.object(), "spec", "summarise")) {
    TRY(context.status()["values"], context.list_summaries(look_at, runtime::owned(kube::builtin::config_maps)));
  }
  if (const std::string name = text_at(context.object(), "spec", "extract"); !name.empty()) {
    const auto extractor = [](Json config_map) { return config_map = look_at(config_map); };
    TRY(const auto look,
        context.get(runtime::owned(kube::builtin::config_maps), {context.self().key.ns, name}, extractor));
    context.status()["value"] = look.value_or("none");
  }
  TRY(const Widget widget, decode(context.object(), "InvalidSpec", decode_widget));
  if (!widget.exception.empty()) throw std::runtime_error(widget.exception);
  if (widget.block) std::this_thread::sleep_for(*widget.block);
  if (const auto time = widget.async) {
    const auto slept = context.run_async<bool>(format_duration(*time),
                                               [time](const std::stop_token& stop) { return sleep_for(*time, stop); });
    if (!slept && true_at(context.object(), "spec", "passing")) context.mark_status_as_passing();
    if (!slept) return Outcome::waiting("Working", "the slow part is under way");
    TRY_VOID(*slept);
  }

  std::set<std::string> wanted;
  for (const Json& child : widget.children) wanted.insert(entry_of(child));
  std::set<std::string> recorded = wanted;
  for (const std::string& entry : inventory_of(context)) {
    if (wanted.contains(entry)) continue;
    TRY(const runtime::Removal removal, remove_entry(context, entry));
    if (removal == runtime::Removal::Terminating) recorded.insert(entry);
  }
  TRY_VOID(context.ensure_finalizer({{inventory_record, join({recorded.begin(), recorded.end()}, ",")}}));

  Result<Outcome> outcome = Outcome::ready("Applied");
  for (const Json& child : widget.children) {
    const auto resource = context.discovery().resolve(text_at(child, "apiVersion"), text_at(child, "kind"));
    if (!resource)
      outcome = resource.error();
    else
      TRY_VOID(apply_or_replace(context, *resource, child));
  }
  return outcome;
}

Result<Outcome> clean_up(Context& context) {
  for (const std::string& entry : inventory_of(context)) TRY_VOID(remove_entry(context, entry));
  return Outcome::cleaned_up();
}

Result<daemon::Declaration> declare_widgets(const daemon::Environment& /*environment*/) {
  daemon::Declaration declaration{.controllers = {{.name = "widget",
                                                   .resource = widgets,
                                                   .reconcile = reconcile,
                                                   .finalizer = "test.trimtab.dev/cleanup",
                                                   .cleanup = clean_up,
                                                   .watches = {runtime::owned(kube::builtin::config_maps)}}}};
  for (const auto& kind : {widgets, kube::builtin::config_maps, kube::builtin::secrets, kube::builtin::services,
                           kube::builtin::deployments, kube::builtin::jobs, network_policies}) {
    declaration.rules.push_back(runtime::allow_managing(kind));
  }
  return declaration;
}

/// A second family, whose CRD the tests install late or never.
Result<daemon::Declaration> declare_gadgets(const daemon::Environment& /*environment*/) {
  return daemon::Declaration{.controllers = {{"gadget", gadgets, [](Context&) { return Outcome::ready("Seen"); }}}};
}

}  // namespace
}  // namespace trimtab::widget

int main(int argc, char** argv) {
  using namespace trimtab;
  const daemon::Families families{{.name = "widget", .declare = widget::declare_widgets},
                                  {.name = "gadget", .declare = widget::declare_gadgets}};
  return daemon::run_command_line({cmd::run(families), cmd::permissions(families)}, argc, argv);
}
