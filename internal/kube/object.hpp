#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "kube/resource.hpp"

// Reading and building the metadata that every object has.
namespace trimtab::kube {

inline Key key_of(const Json& object) {
  return {text_at(object, "metadata", "namespace"), text_at(object, "metadata", "name")};
}
inline std::string uid_of(const Json& object) { return text_at(object, "metadata", "uid"); }
inline std::string version_of(const Json& object) { return text_at(object, "metadata", "resourceVersion"); }
inline std::int64_t generation_of(const Json& object) { return integer_at(object, "metadata", "generation"); }
inline bool is_deleting(const Json& object) { return !at(object, "metadata", "deletionTimestamp").is_null(); }

inline std::string label_of(const Json& object, std::string_view name) {
  return text_at(object, "metadata", "labels", name);
}
inline std::string annotation_of(const Json& object, std::string_view name) {
  return text_at(object, "metadata", "annotations", name);
}

/// Empty for the core group.
inline std::string group_of(const Json& object) {
  const std::string api_version = text_at(object, "apiVersion");
  return api_version.contains('/') ? api_version.substr(0, api_version.find('/')) : "";
}

bool has_finalizer(const Json& object, std::string_view name);

/// Whether a write's reply shows an object that the write has removed for good.
bool is_finalized(const Json& object);

/// The owner reference marked `controller`; null if there is none.
const Json& controller_of(const Json& object);
bool has_owner(const Json& object, std::string_view owner_uid);

/// An object with its type and name and nothing else.
Json new_object(const Resource& resource, const Key& key);

/// The decoded value under a key of a Secret.
std::optional<std::string> secret_value(const Json& secret, std::string_view key);

}  // namespace trimtab::kube
