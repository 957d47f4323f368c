#pragma once

#include "families/platform/cli/starter.hpp"
#include "families/platform/cue/cue.hpp"

namespace trimtab::platform {

struct WrapOptions {
  std::string chart;  ///< A reference as `spec.charts` takes it, a folder or an archive.
  std::string chart_version;
  std::string values_file;  ///< For the spec of the instance.
  std::string manifests;    ///< A folder.
  std::string ns = "default";
};

struct Wrapped {
  TextMap files;
  Strings warnings;
};

/// What `trimtab init` writes for a chart or for plain manifests, by path. It has been rendered.
Result<Wrapped> wrap(Cue& cue, const StarterNames& names, const WrapOptions& options);

}  // namespace trimtab::platform
