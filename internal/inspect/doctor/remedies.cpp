#include <algorithm>
#include <ranges>

#include "inspect/doctor/examination.hpp"
#include "kube/builtin.hpp"
#include "kube/names.hpp"

namespace trimtab::inspect {
namespace {

/// The word after `lead` in a message; empty if there is none.
std::string word_after(const std::string& message, std::string_view lead) {
  const std::size_t found = message.rfind(lead);
  if (found == std::string::npos) return "";
  const std::size_t start = found + lead.size();
  return message.substr(start, message.find_first_of(" \"", start) - start);
}

/// A patch that fails if the list has changed since it was read.
Fix drop_finalizer(const Shell& shell, const kube::Ref& ref, const std::string& name, std::size_t index, bool is_ours) {
  const std::string path = fmt::format("/metadata/finalizers/{}", index);
  const std::vector<TextMap> operations{{{"op", "test"}, {"path", path}, {"value", name}},
                                        {{"op", "remove"}, {"path", path}}};
  return {is_ours ? "As a last resort, skip trimtab's cleanup, which leaves the children behind"
                  : fmt::format("If the controller behind {} is gone for good, skip its cleanup", name),
          shell.json_patch(ref, operations)};
}

std::vector<Fix> operator_remedies(Examination& exam, const Node& node) {
  const Installation* serving = installation_for(exam, node.kind->family, node.object.ref().key.ns);
  return serving != nullptr ? restart_remedies(exam, *serving) : std::vector<Fix>();
}

std::vector<Fix> deletion_remedies(Examination& exam, const Node& node) {
  const Shell& shell = exam.shell;
  const Json& object = *node.object.json;
  const kube::Ref ref = node.object.ref();
  const Strings finalizers = strings_of(at(object, "metadata", "finalizers"));
  if (finalizers.empty())
    return {{"If its node is gone for good, let it go", shell.kubectl("delete", ref, {"--force", "--grace-period=0"})}};
  const auto ours = node.kind != nullptr ? std::ranges::find(finalizers, node.kind->finalizer) : finalizers.end();
  std::vector<Fix> fixes;
  if (ours != finalizers.end()) fixes = operator_remedies(exam, node);
  const auto index = static_cast<std::size_t>(ours != finalizers.end() ? ours - finalizers.begin() : 0);
  fixes.push_back(drop_finalizer(shell, ref, finalizers[index], index, ours != finalizers.end()));
  return fixes;
}

std::optional<Fix> secret_remedy(const Shell& shell, const Node& node) {
  const std::string& message = node.health.message;
  std::string name = word_after(message, "there is no Secret ");
  if (message.ends_with("\" not found")) name = word_after(message, "secret \"");
  name.erase(0, name.find('/') + 1);
  if (!kube::is_dns_subdomain(name)) return std::nullopt;
  const std::string key = word_after(message, " with the key ");
  return Fix{key.empty() ? "Make the Secret, from a file secret.env of KEY=value lines"
                         : "Make the Secret, from a file named " + key,
             shell.kubectl({"create", "secret", "generic", name, "-n", node.object.ref().key.ns,
                            key.empty() ? "--from-env-file=secret.env" : "--from-file=" + key})};
}

bool is_hidden_below(Examination& exam, const Node& node) {
  return std::ranges::any_of(
      exam.kinds.places_below(node.object, exam.operator_namespace),
      [&](const kube::Selection& place) { return exam.reader.list(place, "").failure.has_value(); });
}

}  // namespace

daemon::Case case_of(Examination& exam, const Node& node) {
  const kube::Ref ref = node.object.ref();
  const Installation* serving = installation_for(exam, node.kind->family, ref.key.ns);
  return {.ref = ref,
          .object = *node.object.json,
          .ready = kube::Condition::of(kube::find_condition(at(*node.object.json, "status"), "Ready")),
          .asked_about = exam.is_about_one_object,
          .shell = exam.shell,
          .operator_namespace = exam.operator_namespace,
          .operator_user = serving != nullptr ? serving->user() : Installation{{exam.operator_namespace}}.user(),
          .operator_flag =
              [serving](const std::string& name) { return serving != nullptr ? serving->flag(name) : std::nullopt; },
          .client = exam.reader.client().with({.read_only = true}),
          .read = [&exam](const kube::Ref& other) { return exam.reader.get(other, ""); },
          .children = std::ranges::to<std::vector>(
              node.children | std::views::transform([](const Node& child) { return child.object.json; })),
          .is_served = [&exam](const std::string& name) { return exam.catalog.find(name).has_value(); }};
}

std::vector<Fix> restart_remedies(const Examination& exam, const Installation& installation) {
  const Shell& shell = exam.shell;
  const kube::Ref ref = installation.ref();
  if (installation.deployment != nullptr) {
    return {{"Read the operator's log", shell.kubectl("logs", ref, {"--all-pods", "--tail=50"})},
            {"If it is stuck, restart it",
             shell.kubectl({"rollout", "restart", "deployment/" + ref.key.name, "-n", ref.key.ns})}};
  }
  if (installation.lease == nullptr)
    return {{"Ask an administrator to run", shell.doctor({"--operator-namespace", ref.key.ns})}};
  return {{"Read the operator's log. If it is stuck, start it again, with its own kubeconfig and other flags",
           shell.trimtab(installation.run_arguments())}};
}

std::vector<Fix> remedies_for(Examination& exam, const Node& node, const Node& author) {
  const Shell& shell = exam.shell;
  const auto& [state, reason, message, since] = node.health;
  const kube::Ref ref = node.object.ref();
  const kube::Ref written = author.object.ref();
  if (state == Health::State::Unseen) return operator_remedies(exam, node);
  std::vector<Fix> fixes;
  if (node.kind != nullptr && node.kind->remedies) fixes = node.kind->remedies(case_of(exam, node));
  if (state == Health::State::Deleting) return fixes.empty() ? deletion_remedies(exam, node) : fixes;
  if (node.kind != nullptr && node.kind->generator && reason == node.kind->generator->lacks_rights.name())
    return {node.kind->generator->grant(case_of(exam, node))};

  if (const auto secret = secret_remedy(shell, node)) fixes.push_back(*secret);
  if (reason == runtime::reasons::write_fight.name()) {
    const auto contested = std::ranges::find_if(
        node.children, [&](const Node& child) { return message.contains(child.object.ref().text() + ";"); });
    if (contested != node.children.end())
      fixes.push_back({"Stop the other writer. This shows who it is, and when it wrote",
                       shell.kubectl("get", contested->object.ref(), {"-o", "yaml", "--show-managed-fields"})});
    fixes.push_back(
        {"Or make " + written.text() + " ask for what the other writer wants", shell.kubectl("edit", written)});
    return fixes;
  }
  if (reason == "CrashLoopBackOff" || reason == "ContainerFailed") {
    Strings flags{"-c", word_after(message.substr(0, message.find(" exited")), "container "), "--tail=50"};
    if (reason == "CrashLoopBackOff") flags.emplace_back("--previous");
    fixes.push_back({"Read why it ended", shell.kubectl("logs", ref, flags)});
  } else if (node.kind == nullptr && fixes.empty()) {
    fixes.push_back({"See more", shell.kubectl("describe", ref)});
  }
  if (has_ended_in_failure(author.object, author.kind)) {
    fixes.push_back(
        {written.text() + " has ended and is not tried again. Once the cause is mended, delete it and make a new one",
         shell.kubectl("delete", written)});
  } else if (author.kind != nullptr && author.kind->runs_once) {
    fixes.push_back(
        {"If the cause is in a field of " + written.text() + " that cannot change, delete it and make a new one",
         shell.kubectl("delete", written)});
  } else {
    fixes.push_back(
        {"If the cause is in the spec of " + written.text() + ", correct it", shell.kubectl("edit", written)});
  }
  if (node.kind != nullptr && is_hidden_below(exam, node)) {
    Strings words{ref.resource.full_name() + "/" + ref.key.name};
    if (!ref.key.ns.empty()) words.append_range(Strings{"-n", ref.key.ns});
    fixes.push_back({"You may not read all that it has made. Ask someone who may to run", shell.doctor(words)});
  }
  return fixes;
}

}  // namespace trimtab::inspect
