#include <iostream>

#include "families/nodetask/family.hpp"
#include "families/platform/family.hpp"
#include "families/spawner/family.hpp"
#include "families/sriov/family.hpp"
#include "families/vm/family.hpp"
#include "subcommands.hpp"
#include "support/extra_ca.hpp"

int main(int argc, char** argv) {
  using namespace trimtab;
  const Result<Descriptor> ca_bundle = cmd::trust_extra_ca();
  if (!ca_bundle) {
    std::cerr << "trimtab: " << ca_bundle.error().message << '\n';
    return 2;
  }
  daemon::Families families{
      nodetask::family(),
      spawner::family(),
      sriov::family(),
      vm::family(),
  };
  families.push_back(platform::family(families));
  std::vector<daemon::Subcommand> subcommands;
  const auto add = [&](const char* group, const std::vector<daemon::Subcommand>& members) {
    for (const daemon::Subcommand& member : members) subcommands.emplace_back(member).group = group;
  };
  add("Install and run",
      {cmd::manifests(families), cmd::run(families), cmd::permissions(families), cmd::webhook(families)});
  add("Find out what is going on", {cmd::doctor(families), cmd::tree(families)});
  add("Write and check manifests", {cmd::init(), cmd::render(), cmd::diff(), cmd::rbac(), cmd::schema()});
  add("Roll a platform API out", cmd::rollout());
  add("Act on a cluster", {cmd::restart(), cmd::task_run(), cmd::task_logs(), cmd::task_cancel()});
  add("About this program", {cmd::version(), cmd::completion(subcommands), cmd::reference(subcommands)});
  add("Run only by trimtab's own pods", {cmd::spawn(), cmd::receive(), cmd::refresh_token(), cmd::probe()});
  return daemon::run_command_line(subcommands, argc, argv);
}
