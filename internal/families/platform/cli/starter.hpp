#pragma once

#include <string>

#include "base/json.hpp"
#include "base/system.hpp"

namespace trimtab::platform {

/// What fills the blanks of the files that `trimtab init` writes, such as "%KIND%".
using StarterNames = TextMap;

/// Refuses a name or a group that no Transform may have.
Result<StarterNames> starter_names(const std::string& name, const std::string& group);

/// By path: a module, its Transform, an instance and a test.
TextMap starter_files(const StarterNames& names);

/// In one pass, so that what is filled in stays text.
std::string with_blanks_filled(std::string_view text, const TextMap& values);

/// Writes files into a folder that is new or empty. Those that end in ".sh" can be run.
Result<> write_starter(const Path& folder, const TextMap& files);

}  // namespace trimtab::platform
