#include "base/process.hpp"

#include <csignal>

#include "support/expect.hpp"

namespace trimtab::test {
namespace {

Command shell(const std::string& script) {
  return {.arguments = {"sh", "-c", script}, .environment = {{"PATH", "/usr/bin:/bin"}}};
}

TEST_CASE("a child gets its arguments as they are, its input, and only the environment it is given") {
  CHECK(must(run_process({.arguments = {"printf", "%s|", "$HOME; x", "*"}})).output == "$HOME; x|*|");
  CHECK(must(run_process({.arguments = {"env"}, .environment = {{"ONLY", "this"}}})).output == "ONLY=this\n");
  const std::string input(3 * mebibyte, 'x');
  CHECK(must(run_process({.arguments = {"cat"}}, {.input = input})).output == input);
  const Finished failed = must(run_process(shell("echo oops >&2; exit 3")));
  CHECK((failed.exit_code == 3 && failed.errors == "oops\n"));
}

TEST_CASE("a child that cannot start, runs too long, says too much or is cancelled gives its own error") {
  CHECK_THAT(error_of(run_process({.arguments = {"/no-such-program"}})).message,
             ContainsSubstring("no-such-program: No such file"));
  CHECK(error_of(run_process(shell("sleep 600"), {.deadline = 100ms})).reason == "DeadlineExceeded");
  CHECK(error_of(run_process({.arguments = {"yes"}}, {.max_output = mebibyte})).reason == "OutputTooLarge");
  std::stop_source stop;
  stop.request_stop();
  CHECK(error_of(run_process(shell("sleep 600"), {.stop = stop.get_token()})).reason == "Cancelled");
}

TEST_CASE("what a child leaves running ends with it") {
  const std::string id(trim(must(run_process(shell("sleep 600 & echo $!"))).output));
  const auto is_running = [&] { return read_file("/proc/" + id + "/stat").value_or("").contains("(sleep) S"); };
  EVENTUALLY(!is_running());
}

TEST_CASE("a memory limit reaches the child") {
  Command command = shell("ulimit -d");
  command.memory_limit = 300 * mebibyte;
  CHECK(must(run_process(command)).output == "307200\n");
}

TEST_CASE("a running child can be signalled and waited for") {
  const Process process = must(Process::start({.arguments = {"sleep", "600"}}, -1, -1, -1));
  CHECK(!process.wait(0ms));
  process.signal(SIGTERM);
  CHECK(process.wait(patience) == 128 + SIGTERM);
}

TEST_CASE("a file past its limit is refused, and a temporary folder goes with its content") {
  Path file;
  {
    const TemporaryFolder folder = must(TemporaryFolder::make());
    file = folder.path() / "a";
    must(write_file(file, "12345"));
    CHECK(must(read_file(file, 5)) == "12345");
    CHECK_THAT(error_of(read_file(file, 4)).message, ContainsSubstring("larger than 4 bytes"));
  }
  CHECK(!exists(file.parent_path()));
}

}  // namespace
}  // namespace trimtab::test
