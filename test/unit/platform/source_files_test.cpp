#include <random>

#include "base/hash.hpp"
#include "families/platform/render/revision.hpp"
#include "families/platform/source/archive.hpp"
#include "families/platform/source/compression.hpp"
#include "families/platform/source/module_registries.hpp"
#include "families/platform/source/source.hpp"
#include "support/cluster.hpp"
#include "support/gzip.hpp"

namespace trimtab::platform {
namespace {

using namespace test;

/// A tar file of one file, whatever its name.
std::string tar_holding(const std::string& name, const std::string& content) {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  must(write_file(folder.path() / "file", content));
  const Path packed = folder.path() / "packed";
  output_of(run({"tar", "-cPf", packed, "--transform", "s,file," + name + ",", "-C", folder.path(), "file"}));
  return must(read_file(packed, 2 * max_unpacked_size));
}

TEST_CASE("an archive cannot lead outside its folder or expand without bound") {
  const std::string tar = tar_holding("./a/b.cue", "b");
  CHECK(must(read_archive(gzip(tar))).files == TextMap{{"a/b.cue", "b"}});
  CHECK(must(read_archive(gzip(tar.substr(0, 100)) + gzip(tar.substr(100)))).files == TextMap{{"a/b.cue", "b"}});
  CHECK_THAT(error_of(read_archive(gzip(tar_holding("../b.cue", "b")))).message,
             ContainsSubstring("not a path inside"));
  CHECK(!read_archive(gzip(tar_holding("/b.cue", "b"))));
  const std::string large = tar_holding("a", std::string(max_unpacked_size + 1, 'a'));
  CHECK(error_of(read_archive(large)).reason == "ModuleTooLarge");
  CHECK(error_of(read_archive(gzip(large))).reason == "ModuleTooLarge");
  CHECK(error_of(read_archive("not an archive")).reason == "InvalidArchive");
}

TEST_CASE("zip and tar files give their files and links, and no wrong path however they are damaged") {
  const std::string format = GENERATE("zip", "pax", "gnutar");
  const TemporaryFolder folder = must(TemporaryFolder::make());
  const Path packed = folder.path() / "packed";
  must(write_file(folder.path() / "grüße.cue", std::string(300, 'a')));
  std::filesystem::create_symlink("grüße.cue", folder.path() / "link.cue");
  output_of(run({"bsdtar", "-cf", packed, "--format", format, "-C", folder.path(), "grüße.cue", "link.cue"}, "",
                {{"LC_ALL", "C.UTF-8"}}));
  const std::string bytes = must(read_file(packed));
  CHECK(must(read_archive(bytes)).files == TextMap{{"grüße.cue", std::string(300, 'a')}});
  CHECK(must(read_archive(bytes)).links == TextMap{{"link.cue", "grüße.cue"}});

  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed): to be repeatable
  for (int round = 0; round < 500; ++round) {
    std::string damaged = bytes;
    for (int edit = 0; edit < 4; ++edit) damaged[random() % damaged.size()] = static_cast<char>(random());
    const Archive read = read_archive(damaged).value_or(Archive());
    for (const auto& [path, content] : read.files) REQUIRE(must(clean_path(path)) == path);
  }
}

TEST_CASE("links that stay inside a source are followed, and the others are named") {
  const TextMap files{
      {"m/cue.mod/module.cue", "module"}, {"m/a.cue", "a"}, {"shared/b.cue", "b"}, {"lib/deep/c.cue", "c"}};
  const Snapshot snapshot = must(snapshot_of(tree_of(files, {{"current", "m"},
                                                             {"m/b.cue", "../shared/b.cue"},
                                                             {"m/again.cue", "./b.cue"},
                                                             {"m/lib", "../lib/"},
                                                             {"lib/back", "../m"},
                                                             {"m/absolute.cue", "/a.cue"},
                                                             {"m/above.cue", "../../a.cue"},
                                                             {"m/itself.cue", "itself.cue"},
                                                             {"m/gone.cue", "absent.cue"}}),
                                             "current"));
  CHECK(snapshot.folder.empty());
  CHECK(snapshot.files == TextMap{{"cue.mod/module.cue", "module"},
                                  {"a.cue", "a"},
                                  {"b.cue", "b"},
                                  {"again.cue", "b"},
                                  {"lib/deep/c.cue", "c"}});
  CHECK(snapshot.warnings.size() == 5);
  for (const char* name : {"lib/back", "m/absolute.cue", "m/above.cue", "m/itself.cue", "m/gone.cue"})
    CHECK_THAT(join(snapshot.warnings, "\n"), ContainsSubstring(name));
  CHECK_THAT(error_of(snapshot_of(tree_of({}, {{"a.cue", "/a.cue"}}), "")).message,
             ContainsSubstring("the link \"a.cue\""));
}

TEST_CASE("links that multiply a source's files are refused") {
  TextMap files{{"m/a.cue", "a"}};
  for (int each = 0; each < 1000; ++each) files[fmt::format("d30/{}.cue", each)] = "a";
  TextMap links{{"m/start", "../d0"}};
  for (int level = 0; level < 30; ++level) {
    for (const char* name : {"x", "y"}) links[fmt::format("d{}/{}", level, name)] = fmt::format("../d{}", level + 1);
  }
  CHECK(error_of(snapshot_of(tree_of(files, links), "m")).reason == "ModuleTooLarge");
}

TEST_CASE("a working folder's links are followed wherever they lead, and one to nothing is named") {
  const TemporaryFolder outside = must(TemporaryFolder::make());
  const TemporaryFolder folder = must(TemporaryFolder::make());
  must(write_file(outside.path() / "a.cue", "a"));
  std::filesystem::create_symlink(outside.path() / "a.cue", folder.path() / "main.cue");
  std::filesystem::create_symlink(outside.path(), folder.path() / "lib");
  std::filesystem::create_symlink(".", folder.path() / "loop");
  std::filesystem::create_symlink("an editor's lock", folder.path() / ".#main.cue");
  CHECK(must(snapshot_of_folder(folder.path())).files == TextMap{{"main.cue", "a"}, {"lib/a.cue", "a"}});
  std::filesystem::create_symlink("absent", folder.path() / "gone.cue");
  CHECK_THAT(error_of(snapshot_of_folder(folder.path())).message, ContainsSubstring("gone.cue"));
}

TEST_CASE("a module is looked for where cue mod resolve says") {
  const std::string setting = GENERATE(
      "a.example", "localhost:5000/all/here+insecure", "simple:example.com/lib=b.example/x,a.example",
      "example.com=b.example,example.com/li=none,example.com/lib/deep=c.example,a.example",
      R"(inline:{"defaultRegistry": {"registry": "a.example/r", "pathEncoding": "hashAsRepo", "prefixForTags": "t-"}})",
      R"(inline:{"defaultRegistry": {"registry": "a.example/r", "pathEncoding": "hashAsTag"}})",
      R"(inline:{"moduleRegistries": {"example.com": {"registry": "a.example/r", "stripPrefix": true}}})");
  const auto registries =
      must(ModuleRegistries::parse(setting, "none", [](std::string_view text) { return parse_json(text); }));
  for (const std::string module : {"example.com/lib", "example.com/lib/deep/er"}) {
    const OciRef ref = registries.locate(module, "v1.2.3").value();
    const std::string port = ref.registry.port == 443 ? "" : fmt::format(":{}", ref.registry.port);
    // It works the place out, and asks no one.
    CHECK(output_of(run({"cue", "mod", "resolve", module + "@v1.2.3"}, "", {{"CUE_REGISTRY", setting}})) ==
          fmt::format("{}{}/{}:{}\n", ref.registry.host, port, ref.repository, ref.reference));
  }
}

TEST_CASE("a module that the setting does not cover has no registry, and a wrong setting is refused") {
  CHECK(!must(ModuleRegistries::parse("", "none", {})).locate("example.com/a", "v1.0.0"));
  CHECK(!must(ModuleRegistries::parse("example.org=a.example", "none", {})).locate("example.com/a", "v1.0.0"));
  for (const char* wrong :
       {"https://a.example", "a.example,b.example", "me:pass@a.example", "a.example+tls", "a=", "a.example/../b"})
    CHECK(!ModuleRegistries::parse(wrong, "none", {}));
}

TEST_CASE("a revision that an earlier release has stored with gzip opens, and a large one is stored") {
  using namespace std::string_literals;
  const Snapshot first{.files = {{"module.cue", "a: 1\n"}}};
  const Json stored = {{"data", {{"format", "1"}, {"folder", ""}, {"definition", "#Input"}, {"schema.json", "{}"}}},
                       {"binaryData", {{"files.gz", base64_encode(gzip("module.cue\0005\0a: 1\n"s))}}}};
  CHECK(must(read_revision(stored, first.digest())).snapshot.files == first.files);

  // As the versions of an API do, these repeat each other from farther away than gzip looks.
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed): to be repeatable
  const auto noise = [&](std::size_t size) {
    std::string bytes(size, ' ');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    return bytes;
  };
  const std::string version = noise(250 * kibibyte);
  Module large;
  for (const char* name : {"v1.cue", "v1beta1.cue", "v1beta2.cue", "v2.cue"})
    large.snapshot.files[name] = name + version;
  const Json revision = must(build_revision({"ns", "name"}, large));
  CHECK(must(read_revision(revision, large.snapshot.digest())).snapshot.digest() == large.snapshot.digest());
  large.snapshot.files["more.cue"] = noise(700 * kibibyte);
  CHECK(error_of(build_revision({"ns", "name"}, large)).reason == "ModuleTooLarge");
}

}  // namespace
}  // namespace trimtab::platform
