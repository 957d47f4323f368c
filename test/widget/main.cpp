// The real daemon with one family, whose objects say what their reconciler should do. A Widget's spec has:
//   children   objects to apply; one that leaves the list is removed
//   adopt      take over existing objects of those names
//   throw      throw an exception with this text
//   hold       keep the worker for this long
//   aside      work aside from the worker for this long first
//   survey     report the value of each marked ConfigMap, with the number of the look that found it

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
constexpr const char* inventory_record = "test.trimtab.dev/inventory";

struct Widget {
  std::vector<Json> children;
  bool adopts = false;
  std::string exception;
  std::optional<Duration> hold;
  std::optional<Duration> aside;
};

Widget decode_widget(const Field& object) {
  const Field spec = object["spec"];
  Widget widget{{}, spec["adopt"].boolean(), spec["throw"].text(), spec["hold"].duration(), spec["aside"].duration()};
  for (const Field& child : spec["children"].items()) {
    widget.children.push_back(child.json());
    widget.children.back()["metadata"]["namespace"] = kube::key_of(object.json()).ns;
  }
  return widget;
}

std::string entry_of(const Json& child) {
  return join({text_at(child, "apiVersion"), text_at(child, "kind"), kube::key_of(child).name}, " ");
}

Strings inventory_of(const Context& context) {
  return split(kube::annotation_of(context.object(), inventory_record), ',');
}

Result<runtime::Removal> remove_entry(Context& context, const std::string& entry) {
  const Strings parts = split(entry, ' ');
  TRY(const auto resource, context.services().discovery.resolve(parts.at(0), parts.at(1)));
  return context.remove({resource, {context.self().key.ns, parts.at(2)}});
}

std::string look_at(const Json& config_map) {
  static std::atomic<int> looks = 0;
  return fmt::format("{}@{}", text_at(config_map, "data", "value"), ++looks);
}

Result<Outcome> reconcile(Context& context) {
  if (true_at(context.object(), "spec", "survey")) {
    TRY(context.status()["values"], context.survey(look_at, runtime::marked(kube::builtin::config_maps)));
  }
  TRY(const Widget widget, decode(context.object(), "InvalidSpec", decode_widget));
  if (!widget.exception.empty()) throw std::runtime_error(widget.exception);
  if (widget.hold) std::this_thread::sleep_for(*widget.hold);
  if (const auto time = widget.aside) {
    const auto slept = context.aside<bool>(format_duration(*time),
                                           [time](const std::stop_token& stop) { return sleep_for(*time, stop); });
    if (!slept) return Outcome::waiting("Working", "the slow part is under way");
  }

  std::set<std::string> wanted;
  for (const Json& child : widget.children) wanted.insert(entry_of(child));
  std::set<std::string> recorded = wanted;
  for (const std::string& entry : inventory_of(context)) {
    if (wanted.contains(entry)) continue;
    TRY(const runtime::Removal removal, remove_entry(context, entry));
    if (removal == runtime::Removal::Terminating) recorded.insert(entry);
  }
  TRY_VOID(context.hold({{inventory_record, join({recorded.begin(), recorded.end()}, ",")}}));

  Result<Outcome> outcome = Outcome::ready("Applied");
  for (const Json& child : widget.children) {
    const auto resource = context.services().discovery.resolve(text_at(child, "apiVersion"), text_at(child, "kind"));
    if (!resource)
      outcome = resource.error();
    else
      TRY_VOID(context.apply(*resource, child, {.may_adopt = [&](const Json&) { return widget.adopts; }}));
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
                                                   .watches = {runtime::marked(kube::builtin::config_maps)}}}};
  for (const auto& kind : {widgets, kube::builtin::config_maps, kube::builtin::secrets, kube::builtin::services,
                           kube::builtin::deployments}) {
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
