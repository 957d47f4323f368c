#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/flag.hpp"

namespace trimtab::daemon {

struct Subcommand {
  std::string name;
  std::string help;
  std::vector<Flag> flags;
  /// Gives the exit code. An error is printed as one line.
  std::function<Result<int>()> run;
  int failure_code = 1;   ///< For an error. Wrong usage exits with 2.
  Strings unsplit_flags;  ///< The names of the lists in which a comma is text, and does not begin the next entry.
  std::string group;      ///< Its heading in `--help`.
};

std::string version();

/// Parses the arguments, runs the subcommand that they name, and gives the process's exit code.
int run_command_line(const std::vector<Subcommand>& subcommands, int argc, char** argv);

}  // namespace trimtab::daemon
