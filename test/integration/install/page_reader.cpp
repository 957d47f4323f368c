#include "page_reader.hpp"

namespace trimtab::test {

std::vector<Block> blocks_of(const Path& page) {
  std::vector<Block> blocks;
  std::string heading;
  std::optional<std::size_t> indent;  // of the open fence
  for (const std::string& line : split(must(read_file(page)), '\n')) {
    if (const std::string_view bare = trim(line); bare.starts_with("```")) {
      if (!indent) blocks.push_back({heading, std::string(bare.substr(3)), ""});
      indent = indent ? std::nullopt : std::optional(line.find('`'));
    } else if (indent) {
      blocks.back().text += line.substr(std::min(*indent, line.size())) + "\n";
    } else if (line.starts_with('#')) {
      heading = line.substr(line.find(' ') + 1);
    }
  }
  return blocks;
}

PageReader::PageReader(const std::string& page, const Cluster& cluster, const std::string& ns) {
  output_of(run({"scripts/package.sh", built("trimtab").parent_path(), archive()}));
  for (const std::string tool : {"kubectl", "helm", "jq"})
    std::filesystem::create_symlink(trim(output_of(run({"sh", "-c", "command -v " + tool}))), archive() / "bin" / tool);
  must(write_file(home() / "kubeconfig", output_of(cluster.kubectl({"config", "view", "--flatten"}))));
  shell("kubectl config set-context --current --namespace " + ns);
  turn_to(page);
}

void PageReader::finish_page() const {
  CAPTURE(unread_);
  CHECK(unread_.empty());
}

void PageReader::turn_to(const std::string& page) {
  finish_page();
  blocks_ = blocks_of(archive() / "share/docs" / page);
  unread_.clear();
  for (const Block& block : blocks_) {
    if (block.language == "sh") unread_.insert(block.heading);
  }
}

std::string PageReader::blocks(const std::string& heading, const std::string& language) {
  std::string text;
  for (const Block& block : blocks_) {
    if (block.heading == heading && block.language == language) text += block.text;
  }
  CAPTURE(heading, language);
  REQUIRE(!text.empty());
  if (language == "sh") unread_.erase(heading);
  return text;
}

void PageReader::parse_only(const std::string& heading) { output_of(run({"bash", "-n"}, blocks(heading))); }

void PageReader::try_manifest(const std::string& heading) {
  shell("kubectl apply --dry-run=server -f - <<'YAML'\n" + blocks(heading, "yaml") + "YAML");
}

Command PageReader::command(const std::string& script) const {
  TextMap environment = variables;
  environment.insert({{"PATH", (archive() / "bin").string() + ":/usr/bin:/bin"},
                      {"HOME", home()},
                      {"KUBECONFIG", home() / "kubeconfig"}});
  return {.arguments = {"/bin/bash", "-euxo", "pipefail", "-c", script},
          .environment = environment,
          .folder = archive() / folder,
          .ends_with_thread = true};
}

std::string PageReader::shell(const std::string& script) const {
  return output_of(must(run_process(command(script), {.deadline = 2 * patience})));
}

Process PageReader::background(const std::string& script) const {
  return must(Process::start(command(script), -1, -1, -1));
}

}  // namespace trimtab::test
