#pragma once

#include "base/field.hpp"

namespace trimtab::sriov {

/// A member of a CNI configuration. The plugins match its name in any case, as Go does.
Field cni_member(const Field& object, std::string_view name);

/// Refuses the settings with which no pod could get its address. It knows those of host-local, whereabouts and static,
/// and of any other plugin only that it needs a type. With `gets_ranges`, the runtime may supply the addresses.
void check_ipam(const Field& ipam, bool gets_ranges = false);

}  // namespace trimtab::sriov
