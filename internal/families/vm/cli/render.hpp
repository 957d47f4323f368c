#pragma once

#include <vector>

#include "base/flag.hpp"
#include "base/json.hpp"

// `trimtab render` for LimaVMs and the App. It needs no cluster, and limactl only to merge bases and to validate.
namespace trimtab::vm {

struct RenderOptions {
  std::string limactl = "limactl";
  Strings allowed_keys;
  std::string app_template;

  std::vector<Flag> flags();
};

struct RenderedTemplates {
  std::string text;  ///< One YAML document for each machine.
  Strings warnings;
};

/// Whether it is a LimaVM or an App.
bool is_machine(const Json& document);

/// What Lima would be given for each machine among the documents. A LimaVM's ConfigMap must be among them too.
Result<RenderedTemplates> render_machines(const std::vector<Json>& documents, const RenderOptions& options);

}  // namespace trimtab::vm
