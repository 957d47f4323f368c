#pragma once

#include "families/platform/api/transform.hpp"

namespace trimtab::platform {

/// The CustomResourceDefinition of a Transform's instances, whose spec has that schema.
/// `status_schema` types the module's own status fields, and may be null.
Json build_crd(const Transform& transform, Json spec_schema, const Json& status_schema = {});

/// The Transform that a CRD was built for, even if its labels and annotations have been taken off.
std::optional<kube::Key> transform_in_schema(const Json& crd);

/// If the API server has refused a CRD with that spec schema for one of its rules, a terminal error that names the
/// rule's line. Otherwise the same error.
Error explain_refusal(const Error& error, const Json& spec_schema);

/// Whether trimtab itself writes this field of an instance's status.
bool is_reserved_status(std::string_view field);

}  // namespace trimtab::platform
