#include "families/spawner/sources/pull_request.hpp"

#include "families/spawner/api/pattern.hpp"

namespace trimtab::spawner {

bool is_from_fork(const Json& pull, const std::string& own) {
  if (!at(pull, "head").contains("repo")) return false;
  const std::string head = text_at(pull, "head", "repo", "full_name");
  return head.empty() || (!same_name(head, text_at(pull, "base", "repo", "full_name")) && !same_name(head, own));
}

}  // namespace trimtab::spawner
