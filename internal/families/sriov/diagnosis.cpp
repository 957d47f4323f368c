#include "families/sriov/diagnosis.hpp"

#include <algorithm>

#include "families/sriov/attachment.hpp"
#include "families/sriov/settings.hpp"
#include "families/sriov/upstream.hpp"
#include "kube/builtin.hpp"
#include "runtime/apply/ownership.hpp"

namespace trimtab::sriov {
namespace {

using daemon::Case;
using daemon::Symptom;

/// What is the same for every network.
struct Surroundings {
  Settings settings;  ///< trimtab's own.
  Result<std::optional<Upstream>> upstream;
  Result<std::set<std::string>> offered;
};

Surroundings look_around(const Case& subject) {
  Settings settings;
  settings.check_only = subject.operator_flag(check_only_flag) == "true";
  settings.resource_prefix = subject.operator_flag(resource_prefix_flag).value_or(settings.resource_prefix);
  settings.operator_namespace = subject.operator_flag(operator_namespace_flag).value_or("");
  if (settings.operator_namespace.empty()) settings.operator_namespace = subject.operator_namespace;
  return {settings, find_upstream(subject.client, settings.operator_namespace), offered_resources(subject.client)};
}

/// How an attachment differs from the one that its network asks for; empty if it does not.
std::string difference(const Json& found, const Json& wanted) {
  const std::string resource = kube::annotation_of(found, resource_name_annotation);
  if (const std::string right = kube::annotation_of(wanted, resource_name_annotation); resource != right)
    return fmt::format("it asks for the resource \"{}\", not {}", resource, right);
  const auto config = parse_json(text_at(found, "spec", "config"));
  if (!config) return "its spec.config is " + config.error().message;
  Strings paths;
  for (const Json& change : Json::diff(*config, parse_json(text_at(wanted, "spec", "config")).value_or(Json()))) {
    // Earlier releases of sriov-network-operator write an earlier version.
    if (text_at(change, "path") != "/cniVersion") paths.push_back(text_at(change, "path"));
  }
  return paths.empty() ? "" : "its spec.config differs at " + truncate(join(paths, ", "), 200);
}

bool bears_trimtabs_writes(const Json& network) {
  return std::ranges::any_of(at(network, "metadata", "managedFields"), [](const Json& entry) {
    return text_at(entry, "manager") == kube::default_field_manager;
  });
}

/// Of one network that sriov-network-operator is to reconcile.
class Diagnosis {
 public:
  Diagnosis(const Case& subject, const Surroundings& around)
      : subject_(subject), around_(around), upstream_(around.upstream.value_or(std::nullopt)) {}

  std::vector<Symptom> run() && {
    const Settings& settings = around_.settings;
    const bool is_upstreams = settings.check_only || (upstream_ && upstream_->scaled_up);
    Problems problems;
    const bool is_ready = subject_.ready.status == kube::Truth::True;
    std::string home = is_upstreams && upstream_ ? upstream_->deployment.ns : settings.operator_namespace;
    if (!is_upstreams && is_ready) home = subject_.ref.key.ns;  // whichever flag trimtab has, it has let this one be
    const Network network = decode_network(Field(subject_.object, problems), home);
    for (const std::string& doubt : problems.warnings)
      symptoms_.push_back({"DoubtfulNetwork", doubt, {edit_network()}});
    // Where trimtab alone reconciles, the network's own status says all but whether pods can use it.
    if (!is_upstreams) {
      if (is_ready && !problems.errors.empty()) {
        add("InvalidNetwork", "it is Ready, but this version of trimtab refuses it: " + join(problems.errors, "; "),
            {edit_network()});
      } else if (is_ready && !network.resource_name.empty()) {
        check_own_resource(network);
      }
      return std::move(symptoms_);
    }

    // That no check-only flag is to be seen proves nothing: trimtab may run out of sight, or not at all.
    if (!settings.check_only && bears_trimtabs_writes(subject_.object)) {
      add("TwoOperators",
          fmt::format(
              "trimtab and {} both reconcile it, and undo each other's writes; run trimtab with {} (the chart's "
              "controllers.sriov.checkOnly)",
              upstream_ref().text(), check_only_flag),
          {});
    }
    if (kube::is_deleting(subject_.object)) {
      if (!upstream_ || !upstream_->available) blame_upstream("DeletionStuck", "it is being deleted", network);
    } else if (!problems.errors.empty()) {
      add("InvalidNetwork", "no attachment can be made from it: " + join(problems.errors, "; "), {edit_network()});
    } else if (check_namespace(network.attachment.ns)) {
      const std::string prefix =
          upstream_ && !upstream_->resource_prefix.empty() ? upstream_->resource_prefix : settings.resource_prefix;
      check_attachment(network, build_attachment(network, runtime::owner_name(subject_.ref), prefix));
      if (!network.resource_name.empty()) {
        check_nodes(prefix + "/" + network.resource_name,
                    {"Compare resourceName with the node policies",
                     subject_.shell.kubectl({"get", "sriovnetworknodepolicies", "--all-namespaces", "-o", "yaml"})});
      }
    }
    return std::move(symptoms_);
  }

 private:
  void add(std::string reason, std::string cause, std::vector<daemon::Fix> fixes) {
    symptoms_.push_back({std::move(reason), std::move(cause), std::move(fixes), true});
  }

  daemon::Fix edit_network() const { return {"Correct the network", subject_.shell.kubectl("edit", subject_.ref)}; }
  kube::Ref upstream_ref() const { return {kube::builtin::deployments, upstream_.value_or(Upstream()).deployment}; }

  /// Whether an attachment can be in it, as far as can be seen.
  bool check_namespace(const std::string& name) {
    const Json* found = subject_.read({kube::builtin::namespaces, {.name = name}});
    if (found == nullptr || (!found->is_null() && !kube::is_deleting(*found))) return true;
    if (found->is_null()) {
      add("NamespaceNotFound", fmt::format("it has no attachment, because there is no namespace {}", name),
          {{"Create the namespace", subject_.shell.kubectl({"create", "namespace", name})}, edit_network()});
    } else {
      add("NamespaceTerminating", fmt::format("the namespace of its attachment, {}, is terminating", name),
          {edit_network()});
    }
    return false;
  }

  void check_attachment(const Network& network, const Json& wanted) {
    const kube::Ref ref{attachments, network.attachment};
    const Json* found = subject_.read(ref);
    if (found == nullptr) {
      symptoms_.push_back({"NotChecked", ref.text() + " cannot be read, so it was not compared with the network"});
      return;
    }
    const std::string owner = kube::annotation_of(*found, owner_annotation);
    if (found->is_null()) {
      blame_upstream("AttachmentMissing", ref.text() + " does not exist", network);
    } else if (!owner.empty() && owner != runtime::owner_name(subject_.ref)) {
      add("NameClash", fmt::format("{} belongs to {}; give one of the two networks another name", ref.text(), owner),
          {});
    } else if (const std::string wrong = difference(*found, wanted); !wrong.empty()) {
      blame_upstream("AttachmentWrong", fmt::format("{} is not as the network asks: {}", ref.text(), wrong), network);
    }
  }

  /// Adds to `what` the likeliest reason why sriov-network-operator has not done its work.
  void blame_upstream(const char* reason, const std::string& what, const Network& network) {
    const auto because = [&](const std::string& why, std::vector<daemon::Fix> fixes) {
      add(reason, fmt::format("{}; {}", what, why), std::move(fixes));
    };
    if (!upstream_) {
      because(around_.upstream
                  ? fmt::format("sriov-network-operator is not installed, and with {} trimtab writes nothing",
                                check_only_flag)
                  : "sriov-network-operator could not be looked for: " + around_.upstream.error().message,
              {});
      return;
    }
    if (!upstream_->available) {
      because(
          fmt::format("{} {}", upstream_ref().text(), upstream_->scaled_up ? "has no pod available" : "is scaled to 0"),
          {{"See why it does not run", subject_.shell.kubectl("describe", upstream_ref())}});
      return;
    }
    const auto missing = missing_rights(subject_.client, *upstream_, subject_.ref, network.attachment.ns);
    if (missing && !missing->empty()) {
      because(fmt::format("{} may not {}", upstream_->user, join(*missing, ", nor ")),
              {{"See what it may do", subject_.shell.kubectl({"auth", "can-i", "--list", "--as", upstream_->user, "-n",
                                                              network.attachment.ns})}});
      return;
    }
    because(other_cause(missing.has_value()), {{"Read its log", subject_.shell.kubectl("logs", upstream_ref())}});
  }

  std::string other_cause(bool has_rights) const {
    if (subject_.ready.status == kube::Truth::False && !subject_.ready.message.empty())
      return "its status says: " + subject_.ready.message;
    if (to_text(at(subject_.object, "spec")).contains('\''))
      return "sriov-network-operator cannot render a spec that holds an apostrophe";
    if (subject_.ref.key.ns != upstream_ref().key.ns)
      return "earlier releases of sriov-network-operator read only the networks in " + upstream_ref().key.ns;
    return has_rights ? "sriov-network-operator runs, and has the rights that it needs"
                      : "sriov-network-operator runs, and you may not review its rights";
  }

  /// The prefix is the attachment's, because the flags of a process outside the cluster cannot be seen.
  void check_own_resource(const Network& network) {
    std::string resource = around_.settings.resource_prefix + "/" + network.resource_name;
    if (around_.offered ? around_.offered->contains(resource) : !subject_.asked_about) return;
    if (const Json* found = subject_.read({attachments, network.attachment}); found != nullptr && !found->is_null())
      resource = kube::annotation_of(*found, resource_name_annotation);
    check_nodes(resource,
                {"See what the device plugin has given each node", subject_.shell.kubectl({"describe", "nodes"})});
  }

  void check_nodes(const std::string& resource, const daemon::Fix& fix) {
    if (!around_.offered) {
      symptoms_.push_back({"NotChecked", "the nodes' resources were not checked: " + around_.offered.error().message});
    } else if (!around_.offered->contains(resource)) {
      auto devices = std::ranges::to<Strings>(*around_.offered);
      std::erase_if(devices, [](const std::string& name) { return !name.contains('/'); });
      const std::string others = truncate(join(devices, ", "), 300);
      add("ResourceNotOffered",
          fmt::format("no node offers {}, so its pods cannot be scheduled; the nodes offer {}", resource,
                      others.empty() ? "no devices at all" : others),
          {fix});
    }
  }

  const Case& subject_;
  const Surroundings& around_;
  std::optional<Upstream> upstream_;
  std::vector<Symptom> symptoms_;
};

}  // namespace

daemon::Check network_check() {
  return [around = std::make_shared<std::optional<Surroundings>>()](const Case& subject) {
    if (!*around) *around = look_around(subject);
    return Diagnosis(subject, **around).run();
  };
}

}  // namespace trimtab::sriov
