#pragma once

#include "helm.hpp"

namespace trimtab::test {

/// A fenced block of a page, and the heading that it stands under.
struct Block {
  std::string heading;
  std::string language;
  std::string text;
};

std::vector<Block> blocks_of(const Path& page);

/// Reads the manual in an unpacked archive, as someone whose kubectl is set to a cluster and a namespace.
class PageReader {
 public:
  PageReader(const std::string& page, const Cluster& cluster, const std::string& ns);

  Path home() const { return home_.path(); }
  Path archive() const { return home() / "trimtab"; }

  /// Fails the test if the page has commands that have not been taken.
  void finish_page() const;
  /// Finishes this page, and opens another.
  void turn_to(const std::string& page);

  /// The blocks of that language, from a heading to the next.
  std::string blocks(const std::string& heading, const std::string& language = "sh");
  /// For commands that need a program which the tests lack. They must at least parse.
  void parse_only(const std::string& heading);
  std::string follow(const std::string& heading) { return shell(blocks(heading)); }
  void try_manifest(const std::string& heading);

  /// Runs in `folder`, with `variables`, and gives the output. The test fails if any command does.
  std::string shell(const std::string& script) const;
  /// The same, for as long as the process is kept.
  Process background(const std::string& script) const;

  Path folder;  ///< Within the archive.
  TextMap variables;

 private:
  Command command(const std::string& script) const;

  TemporaryFolder home_ = must(TemporaryFolder::make());
  std::vector<Block> blocks_;
  std::set<std::string> unread_;
};

}  // namespace trimtab::test
