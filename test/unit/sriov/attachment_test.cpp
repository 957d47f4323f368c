#include "families/sriov/attachment.hpp"

#include <random>

#include "kube/object.hpp"
#include "support/expect.hpp"

namespace trimtab::sriov {
namespace {

using namespace test;

Result<Json> attachment_of(const std::string& kind, const kube::Key& key, const Json& spec) {
  const Json object = {{"kind", kind}, {"metadata", {{"namespace", key.ns}, {"name", key.name}}}, {"spec", spec}};
  TRY(const Network network,
      decode(object, "Invalid", [](const Field& field) { return decode_network(field, "netops"); }));
  return build_attachment(network, "owner", "openshift.io");
}

std::string config_of(const std::string& kind, const kube::Key& key, const std::string& spec) {
  return text_at(must(attachment_of(kind, key, yaml(spec))), "spec", "config");
}

std::string without_layout(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

TEST_CASE("each kind gives its plugin's keys, in order") {
  CHECK(
      without_layout(config_of("SriovNetwork", {"netops", "edge"},
                               R"({resourceName: a, networkNamespace: shop, vlan: 212, spoofChk: "off", trust: "on",
          vlanProto: 802.1AD, minTxRate: 0, maxTxRate: 2500, linkState: enable, logLevel: info, logFile: /l, capabilities: '{"mac": true}',
          ipam: '{"type": "host-local", "subnet": "10.44.8.0/22"}'})")) ==
      R"({"cniVersion":"1.0.0","name":"edge","type":"sriov","vlan":212,"spoofchk":"off","trust":"on","vlanQoS":0,"vlanProto":"802.1AD",)"
      R"("min_tx_rate":0,"max_tx_rate":2500,"capabilities":{"mac":true},"link_state":"enable","logLevel":"info","logFile":"/l",)"
      R"("ipam":{"type":"host-local","subnet":"10.44.8.0/22"}})");
  CHECK(without_layout(config_of("SriovNetwork", {"netops", "bare"}, "resourceName: a")) ==
        R"({"cniVersion":"1.0.0","name":"bare","type":"sriov","vlan":0,"vlanQoS":0,"ipam":{}})");
  CHECK(
      without_layout(config_of("SriovIBNetwork", {"lab", "fabric"},
                               R"({resourceName: b, linkState: auto, capabilities: '{"infinibandGUID": true}',
          metaPlugins: '{"type": "rdma"}, {"type": "tuning", "mtu": 4092}'})")) ==
      R"({"cniVersion":"1.0.0","name":"fabric","plugins":[{"type":"ib-sriov","capabilities":{"infinibandGUID":true},"link_state":"auto","ipam":{}},)"
      R"({"type":"rdma"},{"type":"tuning","mtu":4092}]})");
  CHECK(
      without_layout(config_of("OVSNetwork", {"netops", "uplink"},
                               "{resourceName: c, bridge: br-up, vlan: 0, mtu: 9000, trunk: [{id: 0}, {maxID: 39, "
                               "minID: 30}], interfaceType: dpdk}")) ==
      R"({"cniVersion":"1.0.0","name":"uplink","type":"ovs","bridge":"br-up","mtu":9000,"trunk":[{"id":0},{"minID":30,"maxID":39}],)"
      R"("interface_type":"dpdk","ipam":{}})");
}

TEST_CASE("a user's JSON keeps its key order, numbers and strings, and a user's text stays text") {
  const Json spec = {
      {"resourceName", "a"},
      {"bridge", R"(it's", "type": "evil)"},
      {"ipam", "\xEF\xBB\xBF{\"type\":\"t\",\"z\": 1.50e1,\r\n\t\"a\": [ ], \"s\": \"x, {y}: \\\"\\\\\"}\r\n"}};
  CHECK(text_at(must(attachment_of("OVSNetwork", {"lab", "a"}, spec)), "spec", "config") == R"({
    "cniVersion": "1.0.0",
    "name": "a",
    "type": "ovs",
    "bridge": "it's\", \"type\": \"evil",
    "ipam": {
        "type": "t",
        "z": 1.50e1,
        "a": [],
        "s": "x, {y}: \"\\"
    }
})");
}

TEST_CASE("every wrong field is named, and no field can reach outside its place") {
  const Json spec = {{"networkNamespace", "lab"},
                     {"mtu", -1},
                     {"ipam", R"({}, "type": "evil")"},
                     {"capabilities", "{"},
                     {"metaPlugins", "[{}]"}};
  const std::string message = error_of(attachment_of("OVSNetwork", {"lab", "a"}, spec)).message;
  for (const auto& field : spec.items()) CHECK_THAT(message, ContainsSubstring("spec." + field.key() + ": "));
  for (const std::string& text : {std::string(R"({}], "x": [{})"), std::string("{},"), std::string("{}]\0", 4),
                                  std::string(300'000, ' ').append("x").insert(0, "x")}) {
    CHECK_THAT(error_of(attachment_of("SriovNetwork", {"lab", "a"}, {{"metaPlugins", text}})).message,
               ContainsSubstring("spec.metaPlugins: "));
  }
}

TEST_CASE("any JSON is laid out as a JSON library would") {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const std::function<Json(int)> value = [&](int depth) -> Json {
    const auto shape = random() % (depth > 0 ? 5 : 2);
    if (shape == 0) return static_cast<int>(random() % 200) - 100;
    if (shape == 1) return std::string(R"({[,: "\]})").substr(random() % 9, random() % 4);
    Json collection = shape == 2 ? Json::array() : Json::object();
    for (auto count = random() % 4; count > 0; --count) {
      if (shape == 2)
        collection.push_back(value(depth - 1));
      else
        collection[to_text(value(0))] = value(depth - 1);
    }
    return collection;
  };
  for (int round = 0; round < 500; ++round) {
    const Json sample = value(4);
    REQUIRE(indent_json(to_text(sample, round % 3 == 0 ? 1 : -1)) == to_text(sample, 4));
  }
}

}  // namespace
}  // namespace trimtab::sriov
