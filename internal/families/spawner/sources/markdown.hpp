#pragma once

#include <string>
#include <string_view>

namespace trimtab::spawner {

/// What a reader of GitHub's Markdown takes for the writer's own words: the text without code, quotations and HTML
/// comments. Lines keep their ends, and inline code leaves a placeholder, so that no command forms from what is left.
std::string prose_of(std::string_view markdown);

}  // namespace trimtab::spawner
