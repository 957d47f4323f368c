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
  std::vector<daemon::Subcommand> subcommands{
      cmd::run(families),  cmd::doctor(families),
      cmd::tree(families), cmd::permissions(families),
      cmd::restart(),      cmd::webhook(families),
      cmd::probe(),        cmd::rbac(),
      cmd::init(),         cmd::render(),
      cmd::diff(),         cmd::spawn(),
      cmd::receive(),      cmd::task_run(),
      cmd::task_logs(),    cmd::refresh_token(),
      cmd::version(),      cmd::manifests(families),
  };
  subcommands.push_back(cmd::schema());
  subcommands.append_range(cmd::rollout());
  subcommands.push_back(cmd::completion(subcommands));
  subcommands.push_back(cmd::reference(subcommands));
  return daemon::run_command_line(subcommands, argc, argv);
}
