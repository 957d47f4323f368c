#include "families/sriov/network.hpp"

#include <algorithm>

#include "base/system.hpp"
#include "families/sriov/attachment.hpp"
#include "families/sriov/ipam.hpp"
#include "families/sriov/settings.hpp"
#include "kube/names.hpp"
#include "kube/object.hpp"

namespace trimtab::sriov {
namespace {

constexpr std::size_t max_json_field_size = 256 * kibibyte;
constexpr std::size_t max_json_field_nesting = 32;  // each level indents every line below it

enum class Shape : std::uint8_t { Object, ObjectsWithoutBrackets };

/// A field that holds JSON.
struct JsonField {
  std::string text;  ///< Empty if it is blank or does not parse.
  Json value;        ///< A list, for objects without brackets.
};

JsonField read_json(const Field& field, Shape shape = Shape::Object) {
  std::string text(trim(field.text()));
  if (text.size() > max_json_field_size) {
    field.refuse(fmt::format("must be at most {} bytes", max_json_field_size));
    return {};
  }
  // The parser would skip a byte order mark and stop at a NUL; neither may reach the attachment.
  if (text.starts_with("\xEF\xBB\xBF")) text = std::string(trim(text.substr(3)));
  if (text.contains('\0')) field.refuse("not valid JSON: it holds a NUL character");
  if (text.empty()) return {};
  auto value = field.accept(parse_json(shape == Shape::Object ? text : "[" + text + "]", max_json_field_nesting));
  if (!value) return {};
  if (shape == Shape::Object && !value->is_object() && !value->is_null()) {
    field.refuse("must be a JSON object");
  } else if (shape != Shape::Object && !std::ranges::all_of(*value, &Json::is_object)) {
    field.refuse("must be JSON objects separated by commas, without enclosing brackets");
  } else {
    return {std::move(text), *std::move(value)};
  }
  return {std::move(text)};
}

std::string capabilities_text(const Field& spec) {
  JsonField capabilities = read_json(spec["capabilities"]);
  for (const auto& [name, enabled] : spec["capabilities"].holding(capabilities.value).members()) enabled.boolean();
  return std::move(capabilities.text);
}

std::string meta_plugins_text(const Field& field) {
  JsonField plugins = read_json(field, Shape::ObjectsWithoutBrackets);
  for (const Field& plugin : field.holding(plugins.value).items()) cni_member(plugin, "type").required().text();
  return std::move(plugins.text);
}

/// Collects the plugin's keys. Each kind below lists them in the order in which they are written.
struct PluginKeys {
  Members members;

  void text(const char* key, const std::string& value) {
    if (!value.empty()) members.emplace_back(key, to_text(value));
  }
  void number(const char* key, std::optional<std::int64_t> value) {
    if (value) members.emplace_back(key, std::to_string(*value));
  }
  void non_zero(const char* key, std::optional<std::int64_t> value) { number(key, value == 0 ? std::nullopt : value); }
  void json(const char* key, std::string value) {
    if (!value.empty()) members.emplace_back(key, std::move(value));
  }
};

std::string link_state(const Field& spec) { return spec["linkState"].one_of({"auto", "enable", "disable"}); }

void add_ethernet_keys(PluginKeys& keys, const Field& spec) {
  const auto least_rate = spec["minTxRate"].integer(0);
  const auto most_rate = spec["maxTxRate"].integer(0);
  if (most_rate > 0 && least_rate > most_rate) spec["minTxRate"].refuse("must not be above maxTxRate");
  const std::int64_t vlan = spec["vlan"].integer(0, 4094).value_or(0);
  const std::int64_t priority = spec["vlanQoS"].integer(0, 7).value_or(0);
  const std::string protocol = spec["vlanProto"].one_of({"802.1q", "802.1Q", "802.1ad", "802.1AD"});
  constexpr std::string_view needs_vlan = "needs a vlan other than 0, or the CNI plugin refuses each pod as it starts";
  if (vlan == 0 && priority != 0) spec["vlanQoS"].refuse(needs_vlan);
  if (vlan == 0 && lowercase(protocol) == "802.1ad") spec["vlanProto"].refuse(needs_vlan);
  keys.text("type", "sriov");
  keys.number("vlan", vlan);
  keys.text("spoofchk", spec["spoofChk"].one_of({"on", "off"}));
  keys.text("trust", spec["trust"].one_of({"on", "off"}));
  keys.number("vlanQoS", priority);
  keys.text("vlanProto", protocol);
  keys.number("min_tx_rate", least_rate);
  keys.number("max_tx_rate", most_rate);
  keys.json("capabilities", capabilities_text(spec));
  keys.text("link_state", link_state(spec));
  keys.text("logLevel", spec["logLevel"].one_of({"panic", "error", "warning", "info", "debug"}));
  keys.text("logFile", spec["logFile"].text());
}

void add_infiniband_keys(PluginKeys& keys, const Field& spec) {
  keys.text("type", "ib-sriov");
  keys.json("capabilities", capabilities_text(spec));
  keys.text("link_state", link_state(spec));
}

void add_ovs_keys(PluginKeys& keys, const Field& spec) {
  Strings trunk;
  for (const Field& item : spec["trunk"].items()) {
    PluginKeys range;
    for (const char* key : {"minID", "maxID", "id"}) range.number(key, item[key].integer(0, 4095));
    trunk.push_back(object_text(range.members));
    const std::int64_t least = integer_at(item.json(), "minID");
    const bool has_range = item["minID"].present() || item["maxID"].present();
    if (has_range ? least < 1 || least > integer_at(item.json(), "maxID") : !item["id"].present())
      item.refuse("needs an id, or a minID from 1 and a maxID that is no lower");
  }
  if (!trunk.empty() && integer_at(spec.json(), "vlan") != 0)
    spec["vlan"].warn("is ignored by the CNI plugin, because trunk is set");
  keys.text("type", "ovs");
  keys.json("capabilities", capabilities_text(spec));
  keys.text("bridge", spec["bridge"].text());
  keys.non_zero("vlan", spec["vlan"].integer(0, 4095));
  keys.non_zero("mtu", spec["mtu"].integer(0));
  keys.json("trunk", trunk.empty() ? "" : "[" + join(trunk, ",") + "]");
  keys.text("interface_type", spec["interfaceType"].text());
}

/// Kubernetes takes the same text after the prefix of a resource as in a label's value.
std::string resource_name(const Field& spec) {
  const Field field = spec["resourceName"];
  std::string name = field.text();
  if (const std::size_t slash = name.find('/'); slash != std::string::npos) {
    field.refuse(fmt::format("must have no prefix, because the one from {} is put before it: write {}",
                             resource_prefix_flag, truncate(name.substr(slash + 1), 80)));
  } else if (kube::label_value(name) != name) {
    field.refuse("must be at most 63 letters, digits, '-', '_' and '.', and begin and end with a letter or a digit");
  } else if (name.empty() && !text_at(spec.json(), "bridge").empty()) {
    field.warn("is empty, so pods on this network get no device");  // a bridge also takes a plain veth
  } else if (name.empty()) {
    field.refuse("must name a pool of devices");
  }
  return name;
}

std::string target_namespace(const Field& field, const std::string& home, const std::string& operator_namespace) {
  std::string named = field.text();
  if (named.empty()) return home;
  if (home != operator_namespace) {
    field.refuse(
        fmt::format("must be empty outside the network operator's namespace, which trimtab takes to be {}. If "
                    "it is {}, run trimtab with {}={}. Do not clear the field of a network in use: that "
                    "deletes its attachment in {}",
                    operator_namespace, home, operator_namespace_flag, home, truncate(named, 80)));
  } else if (!kube::is_dns_label(named)) {
    field.refuse("must be the name of a namespace");
  }
  return named;
}

}  // namespace

Network decode_network(const Field& object, const std::string& operator_namespace) {
  const kube::Key key = kube::key_of(object.json());
  const std::string kind = text_at(object.json(), "kind");
  const Field spec = object["spec"];

  PluginKeys keys;
  if (kind == sriov_networks.kind) add_ethernet_keys(keys, spec);
  if (kind == ib_networks.kind) add_infiniband_keys(keys, spec);
  if (kind == ovs_networks.kind) add_ovs_keys(keys, spec);
  const JsonField ipam = read_json(spec["ipam"]);
  check_ipam(spec["ipam"].holding(ipam.value), text_at(spec.json(), "capabilities").contains(R"("ipRanges")"));
  keys.json("ipam", ipam.text.empty() ? "{}" : ipam.text);

  return {.attachment = {target_namespace(spec["networkNamespace"], key.ns, operator_namespace), key.name},
          .resource_name = resource_name(spec),
          .plugin = std::move(keys.members),
          .meta_plugins = meta_plugins_text(spec["metaPlugins"])};
}

}  // namespace trimtab::sriov
