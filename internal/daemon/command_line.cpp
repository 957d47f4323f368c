#include "daemon/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <iostream>

#include "base/guarded.hpp"

namespace trimtab::daemon {
namespace {

struct FlagBinder {
  CLI::App& app;
  const Flag& flag;
  bool splits_at_commas;

  void operator()(std::string* target) const { single(app.add_option(flag.name, *target, flag.help)); }
  void operator()(int* target) const { single(app.add_option(flag.name, *target, flag.help)); }
  void operator()(bool* target) const { app.add_flag(flag.name, *target, flag.help); }
  void operator()(Strings* target) const {
    CLI::Option* option = app.add_option(flag.name, *target, flag.help)->allow_extra_args(!flag.name.starts_with('-'));
    if (splits_at_commas) option->delimiter(',');
  }
  void operator()(Duration* target) const { duration(target)->default_str(format_duration(*target)); }
  void operator()(std::optional<Duration>* target) const { duration(target); }

  CLI::Option* duration(auto* target) const {
    const auto store = [target, name = flag.name](const std::string& text) {
      const auto parsed = parse_duration(text);
      if (!parsed) throw CLI::ValidationError(name, parsed.error().message);
      *target = *parsed;
    };
    return single(app.add_option_function<std::string>(flag.name, store, flag.help))->type_name("DURATION");
  }

  /// As with Go's flags, the last one wins, so that extra arguments can override a manifest's.
  CLI::Option* single(CLI::Option* option) const {
    if (flag.name.starts_with('-')) option->take_last();
    return option->capture_default_str();
  }
};

/// CLI11 would take the argument after `--name=` for its value, where Go's flags take an empty one.
Strings reversed_arguments(int argc, char** argv) {
  Strings arguments;
  for (int i = argc - 1; i > 0; --i) {
    std::string argument = argv[i];
    if (argument.starts_with("--") && argument.find('=') == argument.size() - 1) {
      arguments.emplace_back();
      argument.pop_back();
    }
    arguments.push_back(std::move(argument));
  }
  return arguments;
}

/// A name of two words, such as "task run", is a subcommand of the first, whose help lists its members.
CLI::App& add_subcommand(CLI::App& app, const Subcommand& subcommand) {
  const Strings words = split(subcommand.name, ' ');
  const std::string heading = subcommand.group.empty() ? "Commands" : subcommand.group;
  if (words.size() == 1) return *app.add_subcommand(subcommand.name, subcommand.help)->group(heading);
  CLI::App* parent = app.get_subcommand_no_throw(words.front());
  if (parent == nullptr) parent = app.add_subcommand(words.front())->group(heading)->require_subcommand(1);
  const std::string listed = parent->get_description();
  parent->description((listed.empty() ? "" : listed + ", ") + subcommand.name);
  return *parent->add_subcommand(words.back(), subcommand.help);
}

int fail(std::string message, int code) {
  std::ranges::replace(message, '\n', ' ');
  std::cerr << (message.starts_with("trimtab: ") ? "" : "trimtab: ") << message << '\n';
  return code;
}

}  // namespace

std::string version() { return TRIMTAB_VERSION; }

int run_command_line(const std::vector<Subcommand>& subcommands, int argc, char** argv) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);  // a closed connection is an error to handle, not a reason to die
  const Subcommand* chosen = nullptr;
  {
    CLI::App app("A small, complete Kubernetes operator.", "trimtab");
    app.require_subcommand(0, 1);
    app.set_version_flag("--version", "trimtab " + version(), "Print the version");
    for (const Subcommand& subcommand : subcommands) {
      CLI::App& parser = add_subcommand(app, subcommand);
      for (const Flag& flag : subcommand.flags)
        std::visit(FlagBinder{parser, flag, !std::ranges::contains(subcommand.unsplit_flags, flag.name)}, flag.target);
      parser.callback([&] { chosen = &subcommand; });
    }
    try {
      app.parse(reversed_arguments(argc, argv));
    } catch (const CLI::ParseError& error) {
      return error.get_exit_code() == 0 ? app.exit(error) : fail(error.what(), 2);
    }
  }
  if (chosen == nullptr) return fail("a subcommand is needed; see trimtab --help", 2);
  const Result<int> result = guarded(chosen->run);
  return result ? *result : fail(result.error().message, chosen->failure_code);
}

}  // namespace trimtab::daemon
