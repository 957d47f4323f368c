#include "families/sriov/ipam.hpp"

#include <random>

#include "families/sriov/network.hpp"
#include "support/expect.hpp"

namespace trimtab::sriov {
namespace {

using namespace test;

std::string errors_in_spec(const Json& spec, const std::string& kind = "SriovNetwork") {
  Json object = {{"kind", kind}, {"metadata", {{"namespace", "lab"}, {"name", "a"}}}, {"spec", spec}};
  object["spec"].emplace("resourceName", "cx6");
  Problems problems;
  decode_network(Field(object, problems), "lab");
  return join(problems.errors, "; ");
}

std::string errors_in_ipam(const std::string& settings) {
  return errors_in_spec({{"ipam", to_text(yaml("{" + settings + "}"))}});
}

TEST_CASE("a network that no pod could use is refused, by its field") {
  const auto [kind, spec, cause] = GENERATE(table<std::string, std::string, std::string>({
      {"SriovNetwork", "resourceName: intel.com/intel_nics", "spec.resourceName: must have no prefix"},
      {"SriovNetwork", "resourceName: 'fast nics'", "spec.resourceName: must be at most 63"},
      {"SriovIBNetwork", "resourceName: ''", "spec.resourceName: must name"},
      {"SriovNetwork", "vlanQoS: 3", "spec.vlanQoS: needs a vlan"},
      {"SriovNetwork", "vlanProto: 802.1AD", "spec.vlanProto: needs a vlan"},
      {"SriovNetwork", "{minTxRate: 9, maxTxRate: 8}", "spec.minTxRate: must not be above"},
      {"SriovNetwork", "ipam: '[]'", "spec.ipam: must be a JSON object"},
      {"SriovNetwork", R"(capabilities: '{"mac": "true"}')", "spec.capabilities.mac: must be"},
      {"SriovNetwork", R"(metaPlugins: '{"type": "rdma"}, {"mtu": 9000}')", "spec.metaPlugins[1].type: is required"},
      {"OVSNetwork", "trunk: [{minID: 9, maxID: 8}]", "spec.trunk[0]: needs an id"},
      {"OVSNetwork", "trunk: [{id: 3}, {minID: 9}]", "spec.trunk[1]: needs an id"},
  }));
  CHECK_THAT(errors_in_spec(yaml(spec), kind), Catch::Matchers::StartsWith(cause));
}

TEST_CASE("address settings that their plugin would refuse or ignore are refused") {
  const auto [settings, cause] = GENERATE(table<std::string, std::string>({
      {"subnet: 10.0.0.0/24", R"(spec.ipam: has settings but no "type")"},
      {"type: host-local", "spec.ipam: host-local needs a subnet"},
      {"type: host-local, subnet: 10.0.0.0/33", "spec.ipam.subnet: must be an address with a prefix"},
      {"type: host-local, subnet: 10.0.0.0", "spec.ipam.subnet: must be an address with a prefix"},
      {"type: host-local, subnet: 10.0.0.1/24", "spec.ipam.subnet: must have no bits set"},
      {"type: host-local, subnet: 10.0.0.0/31", "spec.ipam.subnet: is too small"},
      {"type: host-local, subnet: 10.0.0.0/24, rangeStart: 10.0.1.1", "spec.ipam.rangeStart: must lie in"},
      {"type: host-local, subnet: 10.0.0.0/24, rangeStart: 10.0.0.9, rangeEnd: 10.0.0.8", "spec.ipam.rangeEnd"},
      {"type: host-local, subnet: 10.0.0.0/24, gateway: 10.0.0.256", "spec.ipam.gateway: must be an IP address"},
      {"type: host-local, ranges: [{subnet: 10.0.0.0/24}]", "spec.ipam.ranges[0]: must be a list"},
      {"type: host-local, ranges: [[{subnet: 10.0.0.0/24}, {subnet: 'fd00::/64'}]]", "spec.ipam.ranges[0][1]: IPv4"},
      {"type: host-local, subnet: 10.0.0.0/16, ranges: [[{subnet: 10.0.9.0/24}]]",
       "spec.ipam.ranges: must not overlap"},
      {"type: whereabouts, range: 'fd00::/129'", "spec.ipam.range: must be an address"},
      {"type: whereabouts, range: 10.1.0.5-10.0.0.9/24", "spec.ipam.range: must begin within"},
      {"type: whereabouts, ipRanges: [{range: 10.0.0.0/24, exclude: [x]}]", "spec.ipam.ipRanges[0].exclude[0]"},
      {"type: static, addresses: [{address: 10.0.0.5}]", "spec.ipam.addresses[0].address"},
      {"type: static, routes: [{dst: default}]", "spec.ipam.routes[0].dst"},
  }));
  CHECK_THAT(errors_in_ipam(settings), Catch::Matchers::StartsWith(cause));
}

TEST_CASE("address settings that work are taken, also those of a plugin that trimtab does not know") {
  const std::string settings = GENERATE(
      "", "type: dhcp", "type: static", "type: nv-ipam, poolName: a, subnet: any",
      "Type: host-local, Subnet: 10.0.0.0/30",
      "type: host-local, subnet: 10.0.0.0/24, gateway: 10.9.9.1, routes: [{dst: 0.0.0.0/0}]",
      "type: host-local, ranges: [[{subnet: 10.0.0.0/24, rangeEnd: 10.0.0.9}, {subnet: 10.0.0.0/24, rangeStart: "
      "10.0.0.10}], [{subnet: 'fd00::/64'}]]",
      "type: whereabouts, range: 10.0.0.225/28, exclude: [10.0.0.229/30, 10.0.0.236]",
      "type: whereabouts, range: 10.0.0.5-10.0.0.9/24");
  CAPTURE(settings);
  CHECK(errors_in_ipam(settings).empty());
  CHECK(errors_in_spec(yaml(R"({ipam: '{"type": "host-local"}', capabilities: '{"ipRanges": true}'})")).empty());
}

TEST_CASE("any IPv4 subnet is judged as arithmetic on its number would judge it") {
  std::mt19937 random(11);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const auto dotted = [](std::uint64_t number) {
    return fmt::format("{}.{}.{}.{}", (number >> 24U) & 255U, (number >> 16U) & 255U, (number >> 8U) & 255U,
                       number & 255U);
  };
  for (int round = 0; round < 500; ++round) {
    const std::uint64_t length = random() % 35;
    const std::uint64_t size = std::uint64_t{1} << (32 - std::min<std::uint64_t>(length, 32));
    const std::uint64_t base = random() % 4 == 0 ? random() : random() / size * size;
    const std::uint64_t start = (base + (random() % (2 * size))) % (std::uint64_t{1} << 32U);
    const std::string settings =
        fmt::format("type: host-local, subnet: {}/{}, rangeStart: {}", dotted(base), length, dotted(start));
    CAPTURE(settings);
    REQUIRE(errors_in_ipam(settings).empty() == (length <= 30 && base % size == 0 && start / size == base / size));
  }
}

}  // namespace
}  // namespace trimtab::sriov
