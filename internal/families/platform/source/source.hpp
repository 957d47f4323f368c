#pragma once

#include "families/platform/source/chart_fetch.hpp"
#include "families/platform/source/remote.hpp"
#include "families/platform/source/snapshot.hpp"

// From each type of source to a snapshot.
namespace trimtab::platform {

/// `spec.cueRef` and `spec.charts`.
struct Source {
  std::string type;
  std::string ref;
  std::string path;
  std::string pull_secret;
  std::map<std::string, ChartSource> charts;

  bool is_remote() const { return type == "git" || type == "oci"; }
};

/// For `inline` and `embedded`, which need nothing but the Transform.
Result<Snapshot> snapshot_of_text(const Source& source);

/// A key has no slashes, so the file charts/NAME/templates/a.yaml is under charts__NAME__templates__a.yaml.
inline constexpr std::string_view slash_in_key = "__";
Result<Snapshot> snapshot_of_config_map(const Json& config_map);

/// The package in a working folder, with the module around it but not yet its dependencies.
Result<Snapshot> snapshot_of_folder(const Path& given);

/// For `git` and `oci`, with the module's dependencies. It blocks, for `fetch_deadline` at most.
Result<Snapshot> fetch_remote(const Source& source, const Remote& remote);

/// The branch or tag that a remote source names; empty if it names none.
std::string tag_of(const Source& source);

/// Whether a remote source names a commit or a digest.
bool is_pinned(const Source& source);

}  // namespace trimtab::platform
