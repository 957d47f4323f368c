#include <mutex>

#include "base/hash.hpp"
#include "families/platform/source/source.hpp"
#include "fixture.hpp"
#include "net/http_server.hpp"
#include "net/listener.hpp"

namespace trimtab::platform {
namespace {

void write_files(const Path& root, const TextMap& files) {
  for (const auto& [path, content] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    must(write_file(root / path, content));
  }
}

std::string gzipped_tar(const TextMap& files) {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  write_files(folder.path(), files);
  return output_of(run({"tar", "-cz", "-C", folder.path(), "."}));
}

/// A real registry, `cue mod registry`, behind a gate that records each request and may answer in its place.
class GatedRegistry {
 public:
  using Gate = std::function<std::optional<HttpResponse>(const IncomingRequest&)>;

  GatedRegistry() { EVENTUALLY(behind_.send({.target = "/v2/"}).has_value()); }

  std::string host() const { return fmt::format("127.0.0.1:{}", front_->port()); }
  std::string open_host() const { return fmt::format("127.0.0.1:{}", port_); }

  void set_gate(Gate gate) {
    const std::scoped_lock lock(mutex_);
    gate_ = std::move(gate);
  }

  /// Those since the last call, as "METHOD path".
  Strings take_requests() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(requests_, {});
  }

  /// Gives its descriptor.
  Json push_blob(const std::string& type, const std::string& content, const TextMap& annotations = {}) {
    const std::string digest = "sha256:" + sha256_hex(content);
    REQUIRE(must(behind_.send(
                     {.method = "POST", .target = "/v2/team/app/blobs/uploads/?digest=" + digest, .body = content}))
                .ok());
    return {{"mediaType", type}, {"digest", digest}, {"size", content.size()}, {"annotations", annotations}};
  }

  Json push_manifest(const std::string& type, Json manifest) {
    manifest.update({{"schemaVersion", 2}, {"mediaType", type}});
    const std::string text = to_text(manifest);
    const std::string digest = "sha256:" + sha256_hex(text);
    const HttpResponse reply = must(behind_.send({.method = "PUT",
                                                  .target = "/v2/team/app/manifests/" + digest,
                                                  .headers = {{"Content-Type", type}},
                                                  .body = text}));
    INFO(reply.body);
    REQUIRE(reply.ok());
    const std::scoped_lock lock(mutex_);
    tagged_ = digest;
    return {{"mediaType", type}, {"digest", digest}, {"size", text.size()}};
  }

  /// Pushes team/app:v1.
  Json push_image(const std::vector<Json>& layers,
                  const std::string& type = "application/vnd.oci.image.manifest.v1+json") {
    return push_manifest(type, {{"config", push_blob("application/vnd.oci.empty.v1+json", "{}")}, {"layers", layers}});
  }

  Source source() const { return {"oci", host() + "/team/app:v1"}; }

  /// Writes the module example.com/`name` into a folder, and tidies it. With a version, also publishes it.
  Path module(const std::string& name, TextMap files, const std::string& version = "") const {
    const Path root = folder_.path() / name;
    files["cue.mod/module.cue"] =
        fmt::format("module: \"example.com/{}@v0\"\nlanguage: version: \"v0.14.0\"\nsource: kind: \"self\"\n", name);
    write_files(root, files);
    cue_in(root, {"cue", "mod", "tidy"});
    if (!version.empty()) cue_in(root, {"cue", "mod", "publish", version});
    return root;
  }

  Path cache() const { return folder_.path() / ".cache/cue"; }

  ~GatedRegistry() {
    std::ignore = run_process({.arguments = {"chmod", "-R", "u+w", folder_.path()}});
  }  // cue's cache is read-only

 private:
  void cue_in(const Path& root, Strings arguments) const {
    output_of(must(run_process({std::move(arguments), {{"HOME", folder_.path()}, {"CUE_REGISTRY", open_host()}}, root},
                               {.deadline = patience})));
  }

  HttpResponse serve(const IncomingRequest& request) {
    const std::scoped_lock lock(mutex_);
    requests_.push_back(request.method + " " + request.path);
    if (auto answer = gate_ ? gate_(request) : std::nullopt) return *answer;
    HttpResponse reply =
        behind_
            .send({.target = request.path == "/v2/team/app/manifests/v1" ? "/v2/team/app/manifests/" + tagged_
                                                                         : request.path})
            .value();
    reply.headers = {{"Docker-Content-Digest", "sha256:" + sha256_hex(reply.body)}};
    return reply;
  }

  TemporaryFolder folder_ = must(TemporaryFolder::make());
  int port_ = must(listen_on("127.0.0.1:0")).port;
  Process process_ = must(
      Process::start({.arguments = {"cue", "mod", "registry", open_host()}, .ends_with_thread = true}, -1, -1, -1));
  HttpClient behind_{{"http", "", "127.0.0.1", port_}};
  std::mutex mutex_;    ///< Guards the three below.
  std::string tagged_;  ///< What team/app:v1 stands for. The real registry lets no tag move.
  Gate gate_;
  Strings requests_;
  std::unique_ptr<HttpServer> front_ = must(
      HttpServer::start({.address = "127.0.0.1:0"}, [this](const IncomingRequest& request) { return serve(request); }));
};

constexpr const char* flux_layer = "application/vnd.cncf.flux.content.v1.tar+gzip";

GatedRegistry::Gate asking_for(const std::string& login) {
  return [login](const IncomingRequest& request) -> std::optional<HttpResponse> {
    if (request.header("authorization") == "Basic " + base64_encode(login)) return std::nullopt;
    return HttpResponse{401, {{"WWW-Authenticate", "Basic"}}};
  };
}

TEST_CASE("artifacts of flux, oras and docker are read, also through an index") {
  GatedRegistry registry;
  const TextMap files{{"a.cue", "a: 1"}, {"lib/b.cue", "b: 1"}};
  const auto pulled = [&] { return must(fetch_remote(registry.source(), {})).files; };
  const std::string title = "org.opencontainers.image.title";
  const std::string any_file = "application/vnd.oci.image.layer.v1.tar";

  const Json flux = registry.push_image({registry.push_blob(flux_layer, gzipped_tar(files))});
  CHECK(pulled() == files);

  registry.push_image({registry.push_blob(any_file, "a: 1", {{title, "a.cue"}}),
                       registry.push_blob(any_file, "text", {{title, "README.md"}}),
                       registry.push_blob(any_file + "+gzip", gzipped_tar({{"lib/b.cue", "b: 1"}}),
                                          {{title, "lib"}, {"io.deis.oras.content.unpack", "true"}})});
  CHECK(pulled() == files);
  registry.push_image({registry.push_blob(any_file, gzipped_tar(files), {{title, "module.tar.gz"}})});
  CHECK(pulled() == files);
  registry.push_image({registry.push_blob("application/gzip", gzipped_tar(files))});
  CHECK(pulled() == files);
  registry.push_image({registry.push_blob("application/octet-stream", gzipped_tar(files), {{title, "module.tgz"}})});
  CHECK(pulled() == files);
  registry.push_image({registry.push_blob(any_file, "a: 1", {{title, "../a.cue"}})});
  CHECK_THAT(error_of(fetch_remote(registry.source(), {})).message, ContainsSubstring("not a path inside"));

  const std::string docker = "application/vnd.docker.image.rootfs.diff.tar.gzip";
  registry.push_image(
      {registry.push_blob(docker, gzipped_tar({{"a.cue", "old"}, {"gone/c.cue", "c: 1"}, {"lib/b.cue", "b: 1"}})),
       registry.push_blob(docker, gzipped_tar({{"a.cue", "a: 1"}, {".wh.gone", ""}}))},
      "application/vnd.docker.distribution.manifest.v2+json");
  CHECK(pulled() == files);

  Json attestation = registry.push_image({registry.push_blob("application/vnd.in-toto+json", "{}")});
  CHECK_THAT(error_of(fetch_remote(registry.source(), {})).message, ContainsSubstring("application/vnd.in-toto+json"));
  attestation["platform"] = {{"os", "unknown"}, {"architecture", "unknown"}};
  const Json index =
      registry.push_manifest("application/vnd.oci.image.index.v1+json", {{"manifests", {attestation, flux}}});
  CHECK(pulled() == files);
  CHECK(must(fetch_remote(registry.source(), {})).origin == text_at(index, "digest"));
}

TEST_CASE("a registry gets the closest login of auths, and an identity token is exchanged") {
  GatedRegistry registry;
  registry.push_image({registry.push_blob(flux_layer, gzipped_tar({{"a.cue", "a: 1"}}))});
  const auto pulls_with = [&](const Json& auths) {
    return fetch_remote(registry.source(), {.secret = {{".dockerconfigjson", to_text({{"auths", auths}})}}})
        .has_value();
  };
  const std::string host = registry.host();
  const Json right = {{"auth", base64_encode("me:right")}};
  const Json wrong = {{"username", "me"}, {"password", "wrong"}};
  CHECK(pulls_with({{"elsewhere.example", wrong}}));
  registry.set_gate(asking_for("me:right"));
  CHECK(pulls_with({{host, wrong}, {host + "/other", wrong}, {host + "/team", right}, {host + "/team/ap", wrong}}));
  CHECK(pulls_with({{"https://" + host + "/v1/", right}}));
  CHECK(!pulls_with({{host + "/other", right}}));

  registry.set_gate([&](const IncomingRequest& request) -> std::optional<HttpResponse> {
    if (request.method == "POST" && request.body.contains("grant_type=refresh_token") &&
        request.body.contains("refresh_token=a%26b"))
      return HttpResponse{.body = R"({"access_token": "granted"})"};
    if (request.header("authorization") == "Bearer granted") return std::nullopt;
    return HttpResponse{401,
                        {{"WWW-Authenticate", fmt::format(R"(Bearer realm="http://{}/token",service="s")", host)}}};
  });
  CHECK(pulls_with({{host, {{"auth", base64_encode("0000:")}, {"identitytoken", "a&b"}}}}));
  CHECK(!pulls_with({{host, {{"identitytoken", "other"}}}}));
}

TEST_CASE_METHOD(Platform, "a tag is polled with one HEAD, and not at all while Retry-After says to wait") {
  GatedRegistry registry;
  const auto push = [&](const std::string& word) {
    registry.push_image({registry.push_blob(flux_layer, gzipped_tar({{"a.cue", module_saying(word)}}))});
  };
  push("one");
  submit(fmt::format("interval: 1s, cueRef: {{type: oci, ref: '{}'}}", registry.source().ref));
  await_ready(transforms, "app");
  instance("a", "");
  await_ready(apps, "a");
  registry.take_requests();
  Strings polls;
  EVENTUALLY((polls.append_range(registry.take_requests()), polls.size() >= 2));
  CHECK(polls == Strings(polls.size(), "HEAD /v2/team/app/manifests/v1"));
  push("two");
  EVENTUALLY(text_at(get(config_maps, "a"), "data", "says") == "two");

  registry.set_gate([](const IncomingRequest&) { return HttpResponse{429, {{"Retry-After", "600"}}}; });
  CHECK_THAT(await_failure(transforms, "app", "FetchFailed"), ContainsSubstring("429"));
  registry.take_requests();
  trimtab.expect_quiet([&] { patch(transforms, "app", "metadata: {labels: {poke: x}}"); }, 3s);
  CHECK(registry.take_requests().empty());

  registry.set_gate(
      [](const IncomingRequest&) { return HttpResponse{503, {{"Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT"}}}; });
  CHECK(error_of(fetch_remote(registry.source(), {})).retry_after == 6h);
}

/// Publishes example.com/app, which says a word from a dependency of a dependency. Gives its folder.
Path publish_with_dependencies(const GatedRegistry& registry) {
  registry.module("words", {{"words.cue", "package words\nWord: \"resolved\"\n"}}, "v0.1.0-RC1");
  registry.module("lib",
                  {{"used/used.cue", "package used\nimport \"example.com/words\"\nWord: words.Word + Mark\n"},
                   {"above.cue", "package used\nMark: \"!\"\n"},
                   {"unused/unused.cue", "package unused\n"}},
                  "v0.2.0");
  return registry.module(
      "app", {{"main.cue", "package app\nimport \"example.com/lib/used@v0\"\n" + module_saying("\\(used.Word)")}},
      "v0.1.0");
}

TEST_CASE("dependencies are fetched with the pull secret and kept with the revision, which then renders offline") {
  GatedRegistry registry;
  publish_with_dependencies(registry);
  registry.set_gate(asking_for("me:sesame"));
  Platform platform({.flags = {"--cue-registry", "example.com=" + registry.host()}});
  platform.apply(
      "{apiVersion: v1, kind: Secret, metadata: {name: pull}, stringData: {username: me, password: sesame}}");
  platform.submit(fmt::format("cueRef: {{type: oci, ref: '{}/example.com/app:v0.1.0', pullSecretRef: {{name: pull}}}}",
                              registry.host()));
  platform.await_ready(transforms, "app");

  registry.set_gate([](const IncomingRequest&) { return HttpResponse{503}; });
  platform.trimtab.restart();
  platform.instance("a", "");
  platform.await_ready(platform.apps, "a");
  CHECK(text_at(platform.get(config_maps, "a"), "data", "says") == "resolved!");
}

TEST_CASE("dependencies come only from allowed registries and hosts, which never get the source's password") {
  GatedRegistry registry;
  publish_with_dependencies(registry);
  const Source source{"oci", registry.open_host() + "/example.com/app:v0.1.0"};
  Remote remote{
      .secret = {{"username", "me"}, {"password", "sesame"}},
      .dependencies = {.export_data = [](std::string_view text) {
        return parse_json(output_of(run({"cue", "export", "-"}, std::string(text), {{"CUE_REGISTRY", "none"}})));
      }}};
  CHECK_THAT(error_of(fetch_remote(source, remote)).message,
             ContainsSubstring("dependency example.com/lib@v0.2.0") && ContainsSubstring("--cue-registry"));
  remote.dependencies.setting = "localhost" + registry.host().substr(registry.host().find(':'));
  remote.allowed_hosts = {"127.0.0.1"};
  CHECK(error_of(fetch_remote(source, remote)).reason == "HostNotAllowed");
  CHECK(registry.take_requests().empty());

  remote.dependencies.setting = registry.host();
  registry.set_gate(asking_for("me:sesame"));
  CHECK_THAT(error_of(fetch_remote(source, remote)).message, ContainsSubstring("401"));
  remote.secret[".dockerconfigjson"] =
      to_text({{"auths", {{registry.host(), {{"auth", base64_encode("me:sesame")}}}}}});
  const TextMap files = must(fetch_remote(source, remote)).files;
  CHECK(files.contains("cue.mod/deps/mod/extract/example.com/lib@v0.2.0/used/used.cue"));
  CHECK(!files.contains("cue.mod/deps/mod/extract/example.com/lib@v0.2.0/unused/unused.cue"));
}

TEST_CASE("render takes dependencies from the caller's CUE_REGISTRY, or from cue's cache") {
  const GatedRegistry registry;
  const Path folder = publish_with_dependencies(registry);
  const TemporaryFolder empty = must(TemporaryFolder::make());
  const auto render_with = [&](const std::string& setting, const Path& cache) {
    return run(
        {built("trimtab"), "render", "-f", "config/examples/platform/greeting.yaml", "-f", "-", "--module", folder},
        "{apiVersion: example.com/v1alpha1, kind: Greeting, metadata: {name: a}}",
        {{"CUE_REGISTRY", setting}, {"CUE_CACHE_DIR", cache}, {"DOCKER_CONFIG", empty.path()}});
  };
  CHECK_THAT(output_of(render_with("inline:defaultRegistry: registry: " + to_text(registry.host()), empty.path())),
             ContainsSubstring("resolved!"));
  CHECK_THAT(output_of(render_with("none", registry.cache())), ContainsSubstring("resolved!"));
  CHECK_THAT(render_with("none", empty.path()).errors, ContainsSubstring("example.com/lib@v0.2.0: CUE_REGISTRY"));
  write_files(folder, {{"slip.cue", "package app\nimport \"example.com/lib/absent@v0\"\nslip: absent.Word\n"}});
  CHECK_THAT(render_with("none", registry.cache()).errors,
             ContainsSubstring("example.com/lib/absent") && !ContainsSubstring("module not found"));
}

}  // namespace
}  // namespace trimtab::platform
