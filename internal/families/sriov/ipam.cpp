#include "families/sriov/ipam.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>

namespace trimtab::sriov {
namespace {

struct Address {
  std::size_t bits = 32;
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<Address> parse(const std::string& text) {
    Address address{.bits = text.contains(':') ? 128U : 32U};
    const int family = address.bits == 32 ? AF_INET : AF_INET6;
    if (text.contains('\0') || inet_pton(family, text.c_str(), address.bytes.data()) != 1) return std::nullopt;
    return address;
  }

  /// With every bit after the first `length` set, or cleared.
  Address filled(std::size_t length, bool set) const {
    Address result = *this;
    for (std::size_t bit = length; bit < bits; ++bit) {
      std::uint8_t& byte = result.bytes.at(bit / 8);
      const unsigned mask = 0x80U >> (bit % 8);
      byte = static_cast<std::uint8_t>(set ? byte | mask : byte & ~mask);
    }
    return result;
  }

  auto operator<=>(const Address&) const = default;
};

struct Subnet {
  Address address;
  std::size_t length = 0;

  Address first() const { return address.filled(length, false); }
  Address last() const { return address.filled(length, true); }
};

/// Both ends belong to it.
using Span = std::pair<Address, Address>;

std::optional<Address> read_address(const Field& field) {
  const std::string text = field.text();
  const auto address = Address::parse(text);
  if (!address && !text.empty()) field.refuse("must be an IP address");
  return address;
}

std::optional<Subnet> read_subnet(const Field& field, const std::string& text) {
  const Strings parts = split(text, '/');
  const auto address = parts.size() == 2 ? Address::parse(parts[0]) : std::nullopt;
  const auto length = address && !parts[1].starts_with('-') ? parse_integer(parts[1]) : std::nullopt;
  if (address && length && std::cmp_less_equal(*length, address->bits))
    return Subnet{*address, static_cast<std::size_t>(*length)};
  field.refuse("must be an address with a prefix length, such as 192.0.2.0/24 or 2001:db8::/64");
  return std::nullopt;
}

std::optional<Subnet> read_subnet(const Field& field) { return read_subnet(field, text_of(field.json())); }

/// The part of a subnet that two optional fields leave.
Span read_span(const Subnet& subnet, const Field& start, const Field& end) {
  const auto within = [&](const Field& field, const Address& least) {
    const auto address = read_address(field);
    if (!address || (least <= *address && *address <= subnet.last())) return address;
    field.refuse("must lie in the subnet, and the start must not come after the end");
    return std::optional<Address>();
  };
  const Address first = within(start, subnet.first()).value_or(subnet.first());
  return {first, within(end, first).value_or(subnet.last())};
}

std::optional<Span> read_local_range(const Field& range) {
  const Field field = cni_member(range, "subnet");
  read_address(cni_member(range, "gateway"));
  const auto subnet = read_subnet(field);
  if (!subnet) return std::nullopt;
  if (subnet->address != subnet->first()) field.refuse("must have no bits set beyond its prefix length");
  if (subnet->length + 2 > subnet->address.bits) field.refuse("is too small to give out addresses from");
  return read_span(*subnet, cni_member(range, "rangeStart"), cni_member(range, "rangeEnd"));
}

void check_host_local(const Field& ipam, bool gets_ranges) {
  const Field ranges = cni_member(ipam, "ranges");
  std::vector<std::vector<Field>> sets;
  if (cni_member(ipam, "subnet").present()) sets.push_back({ipam});
  for (const Field& set : ranges.items()) {
    sets.push_back(set.items());
    if (set.json() == Json::array()) set.refuse("must hold a range");
  }
  if (sets.empty() && !gets_ranges) ipam.refuse("host-local needs a subnet, or ranges");

  std::vector<Span> spans;
  for (const std::vector<Field>& set : sets) {
    const std::size_t first_of_set = spans.size();
    for (const Field& range : set) {
      const auto span = read_local_range(range);
      if (!span) continue;
      spans.push_back(*span);
      if (span->first.bits != spans.at(first_of_set).first.bits) range.refuse("IPv4 and IPv6 need a list each");
    }
  }
  std::ranges::sort(spans);
  const auto overlap = [](const Span& lower, const Span& upper) { return upper.first <= lower.second; };
  if (std::ranges::adjacent_find(spans, overlap) != spans.end()) ranges.refuse("must not overlap");
}

/// Its range is a subnet, or "FIRST-LAST/LENGTH".
void check_whereabouts_range(const Field& range) {
  const Field field = cni_member(range, "range");
  const std::string text = text_of(field.json());
  const std::size_t dash = text.find('-');
  const auto subnet = read_subnet(field, dash == std::string::npos ? text : text.substr(dash + 1));
  if (subnet && dash != std::string::npos) {
    const auto first = Address::parse(text.substr(0, dash));
    if (!first || *first < subnet->first() || *first > subnet->last()) field.refuse("must begin within its subnet");
  }
  for (const char* end : {"range_start", "range_end"}) {
    const auto address = read_address(cni_member(range, end));
    if (subnet && address && (*address < subnet->first() || *address > subnet->last()))
      cni_member(range, end).warn("lies outside the range");
  }
  for (const Field& excluded : cni_member(range, "exclude").items()) {
    if (!Address::parse(text_of(excluded.json()))) read_subnet(excluded);
  }
}

void check_whereabouts(const Field& ipam) {
  std::vector<Field> ranges = cni_member(ipam, "ipRanges").items();
  if (!cni_member(ipam, "range").text().empty()) ranges.push_back(ipam);
  if (ranges.empty()) ipam.warn("has no range, so pods get an address only if the nodes' whereabouts.conf has one");
  std::ranges::for_each(ranges, check_whereabouts_range);
  read_address(cni_member(ipam, "gateway"));
}

}  // namespace

Field cni_member(const Field& object, std::string_view name) {
  if (!object.json().is_object()) return object[name];
  for (const auto& member : object.json().items()) {
    if (lowercase(member.key()) == lowercase(name)) return object[member.key()];
  }
  return object[name];
}

void check_ipam(const Field& ipam, bool gets_ranges) {
  if (ipam.json().empty()) return;
  const std::string type = cni_member(ipam, "type").text();
  if (type.empty() && std::ranges::any_of(ipam.json(), [](const Json& value) { return value != Json(""); }))
    ipam.refuse(R"(has settings but no "type", such as host-local or whereabouts, so pods would get no address)");
  if (type != "host-local" && type != "whereabouts" && type != "static") return;

  if (type == "host-local") check_host_local(ipam, gets_ranges);
  if (type == "whereabouts") check_whereabouts(ipam);
  for (const Field& address : type == "host-local" ? std::vector<Field>() : cni_member(ipam, "addresses").items()) {
    read_subnet(cni_member(address, "address"));
    read_address(cni_member(address, "gateway"));
  }
  for (const Field& route : cni_member(ipam, "routes").items()) {
    read_subnet(cni_member(route, "dst"));
    read_address(cni_member(route, "gw"));
  }
}

}  // namespace trimtab::sriov
