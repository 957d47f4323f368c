#pragma once

#include "daemon/command_line.hpp"
#include "daemon/family.hpp"

// One for each file of this folder. The families must outlive what is made from them.
namespace trimtab::cmd {

daemon::Subcommand run(const daemon::Families& families);
daemon::Subcommand doctor(const daemon::Families& families);
daemon::Subcommand tree(const daemon::Families& families);
daemon::Subcommand permissions(const daemon::Families& families);
daemon::Subcommand restart();
daemon::Subcommand webhook(const daemon::Families& families);
daemon::Subcommand probe();
daemon::Subcommand rbac();
daemon::Subcommand init();
daemon::Subcommand render();
daemon::Subcommand diff();
daemon::Subcommand schema();
std::vector<daemon::Subcommand> rollout();
daemon::Subcommand spawn();
daemon::Subcommand receive();
daemon::Subcommand task_run();
daemon::Subcommand task_logs();
daemon::Subcommand task_cancel();
daemon::Subcommand refresh_token();
daemon::Subcommand version();
daemon::Subcommand manifests(const daemon::Families& families);

/// These two describe all the subcommands, themselves included. The list must outlive them.
daemon::Subcommand completion(const std::vector<daemon::Subcommand>& all);
daemon::Subcommand reference(const std::vector<daemon::Subcommand>& all);

}  // namespace trimtab::cmd
