#pragma once

#include <string>

#include "base/json.hpp"

namespace trimtab::runtime {

/// The tool that keeps the object as a repository or a release has it, and so makes it again if it is deleted: "Flux",
/// "Argo CD" and the like. Empty if there is none. Something that has a controller only carries that one's marks.
std::string kept_by(const Json& object);

}  // namespace trimtab::runtime
