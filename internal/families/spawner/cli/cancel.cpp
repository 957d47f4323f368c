#include "families/spawner/cli/cancel.hpp"

#include "families/spawner/api/kinds.hpp"

namespace trimtab::spawner {

Result<bool> cancel_task(const kube::Client& client, const Json& task) {
  if (is_finished(task)) return false;
  Json change;
  change["metadata"]["uid"] = kube::uid_of(task);  // a successor of its name is another Task
  change["metadata"]["annotations"][cancel_annotation] = "true";
  TRY_VOID(client.patch({tasks, kube::key_of(task)}, change));
  return true;
}

}  // namespace trimtab::spawner
