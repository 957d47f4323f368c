#include "families/platform/source/source.hpp"

#include <atomic>

#include "base/hash.hpp"
#include "families/platform/source/archive.hpp"
#include "fixture.hpp"
#include "net/http_server.hpp"
#include "net/listener.hpp"

namespace trimtab::platform {
namespace {

void put_file(const Path& path, const std::string& content) {
  std::filesystem::create_directories(path.parent_path());
  must(write_file(path, content));
}

/// A module of several files whose package is in app/, and imports its word from cue.mod.
void write_module(const Path& root, const std::string& word) {
  put_file(root / "cue.mod/module.cue",
           "module: \"example.com/app@v0\"\nlanguage: version: \"v0.14.0\"\nsource: kind: \"self\"\n");
  put_file(root / "cue.mod/pkg/example.org/words/words.cue", fmt::format("package words\nWord: \"{}\"\n", word));
  put_file(root / "app/main.cue", "package app\n" + module_saying("\\(word)"));
  put_file(root / "app/word.cue", "package app\nimport \"example.org/words\"\nword: words.Word\n");
}

/// What `trimtab render` says to the Transform of that source and an instance, beside the documents of `more`.
Finished render_from(const Platform& platform, const std::string& source, const std::string& more = "") {
  return run({built("trimtab"), "render", "-n", platform.ns(), "-f", "-"},
             fmt::format("{}\n---\n{{apiVersion: {}, kind: App, metadata: {{name: a}}}}\n---\n{}",
                         platform.transform_text(source), platform.apps.api_version(), more));
}

Finished diff_from(const Platform& platform, const std::string& source, const std::string& more = "") {
  return run(
      {built("trimtab"), "diff", "-n", platform.ns(), "-f", "-", "--kubeconfig", platform.cluster().kubeconfig()},
      platform.transform_text(source) + "\n---\n" + more);
}

/// A real repository behind `git http-backend`, over HTTPS, for the token "sesame".
class GitServer {
 public:
  GitServer() {
    make_certificate(folder_.path());
    std::filesystem::create_directory(work());
    git({"init", "-q", "-b", "main"});
    server_ = must(HttpServer::start({.address = "127.0.0.1:0", .tls = true},
                                     [this](const IncomingRequest& request) { return serve(request); }));
    must(server_->set_certificate(roots(), must(read_file(folder_.path() / "tls.key"))));
  }

  Path work() const { return folder_.path() / "repo"; }
  std::string roots() const { return must(read_file(folder_.path() / "tls.crt")); }
  std::string url() const { return fmt::format("https://127.0.0.1:{}/repo/.git", server_->port()); }

  std::string git(const Strings& arguments) const {
    Strings command{"git", "-C", work(), "-c", "user.name=test", "-c", "user.email=test@example.com"};
    command.append_range(arguments);
    return std::string(trim(output_of(run(command, "", {{"GIT_CONFIG_GLOBAL", "/dev/null"}}))));
  }

  std::string commit() const {
    git({"add", "--all"});
    git({"commit", "-q", "-m", "change"});
    return git({"rev-parse", "HEAD"});
  }

  std::atomic<bool> down = false;

 private:
  HttpResponse serve(const IncomingRequest& request) const {
    if (down) return {.status = 503};
    if (request.header("authorization") != "Basic " + base64_encode("x-access-token:sesame")) return {.status = 403};
    Command backend{.arguments = {"git", "http-backend"},
                    .environment = {{"GIT_PROJECT_ROOT", folder_.path()},
                                    {"GIT_HTTP_EXPORT_ALL", "1"},
                                    {"PATH_INFO", request.path},
                                    {"REQUEST_METHOD", request.method},
                                    {"QUERY_STRING", request.method == "GET" ? "service=git-upload-pack" : ""},
                                    {"CONTENT_TYPE", request.header("content-type")},
                                    {"GIT_PROTOCOL", request.header("git-protocol")}}};
    const std::string reply = run_process(backend, {.input = request.body}).value().output;
    const char* type = request.method == "GET" ? "advertisement" : "result";
    return {.headers = {{"Content-Type", fmt::format("application/x-git-upload-pack-{}", type)}},
            .body = reply.substr(reply.find("\r\n\r\n") + 4)};
  }

  TemporaryFolder folder_ = must(TemporaryFolder::make());
  std::unique_ptr<HttpServer> server_;
};

TEST_CASE_METHOD(Platform, "a git branch is followed, and its revision serves after a restart with the server down") {
  GitServer server;
  write_module(server.work() / "platform", "one");
  const std::string first = server.commit();
  submit(fmt::format(
      "interval: 1s, cueRef: {{type: git, ref: '{}?ref=main&path=platform/app', pullSecretRef: {{name: git}}}}",
      server.url()));
  await_condition(transforms, "app", "CueFetched", "False", "SecretNotFound");
  apply(fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: git}}, stringData: {}}}",
                    to_text({{"token", "sesame\n"}, {"ca.crt", server.roots()}})));
  await_ready(transforms, "app");
  CHECK(text_at(get(transforms, "app"), "status", "resolvedCueRef", "origin") == first);
  instance("a", "");
  EVENTUALLY(integer_at(get(transforms, "app"), "status", "instances", "ready") == 1);
  trimtab.await_idle();

  const std::size_t writes = trimtab.writes().size();
  const double fetches = trimtab.metric("trimtab_platform_fetches_total", "success");
  EVENTUALLY(trimtab.metric("trimtab_platform_fetches_total", "success") >= fetches + 2);
  CHECK(trimtab.writes().size() == writes);

  write_module(server.work() / "platform", "two");
  server.commit();
  EVENTUALLY(text_at(get(config_maps, "a"), "data", "says") == "two");
  CHECK_THAT(trimtab.log(), ContainsSubstring("secret=" + ns() + "/git") && !ContainsSubstring("sesame"));

  server.down = true;
  trimtab.restart();
  CHECK_THAT(await_failure(transforms, "app", "FetchFailed"), ContainsSubstring("503"));
  instance("b", "");
  await_ready(apps, "b");
  CHECK(text_at(get(config_maps, "b"), "data", "says") == "two");
  server.down = false;
  await_ready(transforms, "app");
}

TEST_CASE_METHOD(Platform, "render and diff read git and ConfigMap sources, with what the files or the cluster hold") {
  define(module_saying("old"));
  instance("a", "");
  await_ready(apps, "a");
  const GitServer server;
  write_module(server.work(), "new");
  server.commit();
  const auto expect_read = [&](const std::string& source, const std::string& needed, const std::string& document) {
    for (const Finished& lacking : {render_from(*this, source), diff_from(*this, source)})
      CHECK_THAT(lacking.errors, ContainsSubstring("needs " + needed));
    CHECK_THAT(output_of(render_from(*this, source, document)), ContainsSubstring("says: new"));
    CHECK_THAT(diff_from(*this, source, document).output, ContainsSubstring(R"(+ data.says: "new")"));
    apply(document);
    CHECK_THAT(diff_from(*this, source).output, ContainsSubstring(R"(+ data.says: "new")"));
  };
  expect_read(fmt::format("cueRef: {{type: git, ref: '{}?path=app', pullSecretRef: {{name: git}}}}", server.url()),
              "Secret",
              fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: git}}, stringData: {}}}",
                          to_text({{"token", "sesame"}, {"ca.crt", server.roots()}})));
  expect_read("cueRef: {type: configmap, ref: module}", "ConfigMap",
              fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: module}}, data: {{module.cue: {}}}}}",
                          to_text(module_saying("new"))));
  // A working folder is read with the module around it.
  CHECK_THAT(diff(module_saying("old"), {"--module", server.work() / "app"}).output,
             ContainsSubstring(R"(+ data.says: "new")"));
}

TEST_CASE(
    "a git snapshot is of a tag or a commit, follows links and names submodules, and keeps to the allowed hosts") {
  const GitServer server;
  put_file(server.work() / "main.cue", "@extern(embed)\npackage app\n");
  put_file(server.work() / "data.txt", std::string("binary\0\n", 8));
  std::filesystem::create_symlink("data.txt", server.work() / "link.txt");
  const std::string commit = server.commit();
  server.git({"update-index", "--add", "--cacheinfo", "160000," + commit + ",submodule"});
  server.git({"commit", "-q", "-m", "submodule"});
  server.git({"tag", "-a", "-m", "tag", "v1"});

  Remote remote{.secret = {{"username", "x-access-token"}, {"password", "sesame"}, {"ca.crt", server.roots()}},
                .environment = inherited_environment()};
  const auto fetch = [&](const std::string& query) { return fetch_remote({"git", server.url() + query}, remote); };
  const TextMap files{{"data.txt", std::string("binary\0\n", 8)},
                      {"link.txt", std::string("binary\0\n", 8)},
                      {"main.cue", "@extern(embed)\npackage app\n"}};
  CHECK(must(fetch("?ref=v1")).files == files);
  CHECK(must(fetch("")).files == files);
  CHECK(must(fetch("")).warnings == Strings{"the submodule \"submodule\" is left out"});
  CHECK(must(fetch("?ref=" + commit)).origin == commit);
  CHECK_THAT(error_of(fetch("?ref=absent")).message, ContainsSubstring("absent"));
  CHECK(error_of(fetch("?path=absent")).reason == "ModuleNotFound");
  remote.allowed_hosts = {"*.example.com"};
  CHECK(error_of(fetch("")).reason == "HostNotAllowed");
}

TEST_CASE("a pull secret's ca.crt adds to the roots that git trusts") {
  const GitServer server;
  put_file(server.work() / "main.cue", "a: 1\n");
  server.commit();
  const TemporaryFolder other = must(TemporaryFolder::make());
  make_certificate(other.path());
  put_file(other.path() / "system.crt", server.roots());
  Remote remote{.secret = {{"token", "sesame"}, {"ca.crt", must(read_file(other.path() / "tls.crt"))}},
                .environment = {{"PATH", environment_variable("PATH").value()}}};
  CHECK(!fetch_remote({"git", server.url()}, remote));
  remote.environment["SSL_CERT_FILE"] = other.path() / "system.crt";
  CHECK(fetch_remote({"git", server.url()}, remote));
}

TEST_CASE_METHOD(Platform, "a good git source goes ahead of 16 that hang, and names a link that leads out of it") {
  std::atomic<int> hanging = 0;
  std::atomic<int> given_up = 0;
  std::stop_source released;
  const auto silent = must(HttpServer::start({.address = "127.0.0.1:0"}, [&](const IncomingRequest&) {
    ++hanging;
    if (sleep_for(25s, released.get_token())) ++given_up;
    return HttpResponse{.status = 503};
  }));
  for (int each = 0; each < 16; ++each) {
    apply(transform_text(fmt::format("cueRef: {{type: git, ref: 'http://127.0.0.1:{}/{}.git'}}", silent->port(), each),
                         fmt::format("hangs{}", each)));
  }
  EVENTUALLY(hanging >= 16);

  const GitServer server;
  write_module(server.work(), "good");
  std::filesystem::create_symlink("../../outside.cue", server.work() / "app/outside.cue");
  server.commit();
  apply(fmt::format("{{apiVersion: v1, kind: Secret, metadata: {{name: git}}, stringData: {}}}",
                    to_text({{"token", "sesame"}, {"ca.crt", server.roots()}})));
  submit(fmt::format("cueRef: {{type: git, ref: '{}?path=app', pullSecretRef: {{name: git}}}}", server.url()));
  CHECK_THAT(text_at(await_condition(transforms, "app", "CueFetched", "True"), "message"),
             ContainsSubstring("app/outside.cue"));
  CHECK(given_up == 0);
  released.request_stop();
}

TEST_CASE("git over ssh is given the secret's key and known hosts, and needs both") {
  const GitServer server;
  put_file(server.work() / "main.cue", "a: 1\n");
  const std::string commit = server.commit();
  // Stands in for ssh: it checks its arguments, and runs the remote command here.
  const TemporaryFolder programs = must(TemporaryFolder::make());
  put_file(programs.path() / "ssh", R"sh(#!/bin/sh
case "$*" in *"StrictHostKeyChecking=yes"*"UserKnownHostsFile=$HOME/known_hosts"*) ;; *) exit 1 ;; esac
test "$3 $(cat "$4") $(cat "$HOME/known_hosts")" = "-i key hosts" || exit 1
for command; do :; done
exec sh -c "git ${command#git-}"
)sh");
  std::filesystem::permissions(programs.path() / "ssh", std::filesystem::perms::owner_all);
  Remote remote{.secret = {{"ssh-privatekey", "key\r\n"}},
                .environment = {{"PATH", programs.path().string() + ":" + environment_variable("PATH").value()}}};
  const Source source{"git", "git@127.0.0.1:" + server.work().string()};
  CHECK_THAT(error_of(fetch_remote(source, remote)).message, ContainsSubstring("known_hosts"));
  remote.secret["known_hosts"] = "hosts";
  CHECK(must(fetch_remote(source, remote)).origin == commit);
}

TEST_CASE_METHOD(Platform, "a module that cue has published to a registry is pulled by tag and digest, and previewed") {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  const int port = must(listen_on("127.0.0.1:0")).port;
  const std::string host = fmt::format("127.0.0.1:{}", port);
  const Process registry =
      must(Process::start({.arguments = {"cue", "mod", "registry", host}, .ends_with_thread = true}, -1, -1, -1));
  EVENTUALLY(HttpClient({"http", "", "127.0.0.1", port}).send({.target = "/v2/"}).has_value());
  const Path root = folder.path() / "module";
  put_file(root / "cue.mod/module.cue",
           "module: \"example.com/app@v0\"\nlanguage: version: \"v0.14.0\"\nsource: kind: \"self\"\n");
  put_file(root / "words/words.cue", "package words\nWord: \"pulled\"\n");
  put_file(root / "app/main.cue", "package app\nimport \"example.com/app/words\"\n" + module_saying("\\(words.Word)"));
  output_of(must(run_process({.arguments = {"cue", "mod", "publish", "v0.1.0"},
                              .environment = {{"HOME", folder.path()}, {"CUE_REGISTRY", host}},
                              .folder = root},
                             {.deadline = patience})));

  const std::string source = fmt::format("cueRef: {{type: oci, ref: '{}/example.com/app:v0.1.0', path: app}}", host);
  CHECK_THAT(output_of(render_from(*this, source)), ContainsSubstring("says: pulled"));
  submit(source);
  await_ready(transforms, "app");
  instance("a", "");
  EVENTUALLY(text_at(get(config_maps, "a"), "data", "says") == "pulled");
  CHECK(output_of(diff_from(*this, source)) == "1 of 1 instances unchanged\n");
  const Json resolved = at(get(transforms, "app"), "status", "resolvedCueRef");
  const Source pinned{"oci", host + "/example.com/app@" + text_at(resolved, "origin"), "app"};
  CHECK(must(fetch_remote(pinned, {})).digest() == text_at(resolved, "digest"));
}

TEST_CASE("a registry's token exchange and redirects are followed, with credentials and hosts kept in bounds") {
  const TemporaryFolder folder = must(TemporaryFolder::make());
  const std::string long_name = std::string(120, 'n') + ".cue";
  put_file(folder.path() / long_name, "a: 1\n");
  std::filesystem::create_symlink(long_name, folder.path() / "link.cue");
  const std::string format = GENERATE("gnu", "pax");
  const std::string layer = output_of(run({"tar", "-cz", "--format", format, "-C", folder.path(), "."}));
  const Json manifest = {{"layers", Json::array({{{"mediaType", "application/vnd.oci.image.layer.v1.tar+gzip"},
                                                  {"digest", "sha256:" + sha256_hex(layer)}}})}};
  std::atomic<bool> tampered = false;
  const auto storage = must(HttpServer::start({.address = "127.0.0.1:0"}, [&](const IncomingRequest& request) {
    if (request.path == "/blob")
      return HttpResponse{.status = request.header("authorization").empty() ? 200 : 400,
                          .body = tampered ? "x" : layer};
    const bool known = request.header("authorization") == "Basic " + base64_encode("me:sesame") &&
                       request.query.at("scope") == "repository:team/app:pull";
    return known ? HttpResponse{.body = R"({"token": "granted"})"} : HttpResponse{.status = 401};
  }));
  const std::string elsewhere = fmt::format("http://127.0.0.1:{}", storage->port());
  const auto registry = must(HttpServer::start({.address = "127.0.0.1:0"}, [&](const IncomingRequest& request) {
    if (request.header("authorization") != "Bearer granted")
      return HttpResponse{401,
                          {{"WWW-Authenticate", fmt::format(R"(Bearer realm="{}/token",service="s")", elsewhere)}}};
    if (request.path.contains("/blobs/")) return HttpResponse{307, {{"Location", elsewhere + "/blob"}}};
    return HttpResponse{.body = to_text(manifest)};
  }));

  const std::string host = fmt::format("127.0.0.1:{}", registry->port());
  const Source source{"oci", host + "/team/app:v1"};
  const Remote docker{
      .secret = {{".dockerconfigjson", to_text({{"auths", {{host, {{"auth", base64_encode("me:sesame")}}}}}})}}};
  CHECK(must(fetch_remote(source, docker)).files == TextMap{{long_name, "a: 1\n"}, {"link.cue", "a: 1\n"}});
  Remote plain{.secret = {{"username", "me"}, {"password", "sesame"}}};
  CHECK(fetch_remote(source, plain).has_value());
  CHECK_THAT(error_of(fetch_remote(source, {})).message, ContainsSubstring("401"));
  tampered = true;
  CHECK_THAT(error_of(fetch_remote(source, plain)).message, ContainsSubstring("does not have the digest"));

  plain.allowed_hosts = {"localhost"};
  const Source by_name{"oci", fmt::format("localhost:{}/team/app:v1", registry->port())};
  CHECK(error_of(fetch_remote(by_name, plain)).message == "127.0.0.1 is not among --allowed-source-hosts");
}

}  // namespace
}  // namespace trimtab::platform
