#include <random>

#include "played_release.hpp"

namespace trimtab::platform {
namespace {

TEST_CASE_METHOD(PlayedRelease,
                 "through seeded edits a made-up value stays, and what is made of it follows only real changes") {
  const unsigned seed = GENERATE(1U, 2U);
  std::mt19937 random(seed);
  Json values = yaml(
      "{greeting: hello, replicas: 1, exporter: false, tls: {enabled: false}, database: {port: 1, length: 16}, admin: "
      "{password: a}}");
  REQUIRE(change(values).empty());
  const std::string password = secret("one", "password");
  const std::string session = secret("one", "session");
  const auto id = [&] { return split(text_at(live, "ConfigMap/one", "data", "app.conf"), '\n').at(2); };
  const std::string first_id = id();
  CHECK(password.size() == 16);

  Strings edits{"/greeting",        "/replicas",       "/exporter", "/database/port",
                "/database/length", "/admin/password", "/exporter", "/replicas"};
  std::ranges::shuffle(edits, random);
  for (const std::string& edit : edits) {
    CAPTURE(seed, edit);
    const Json before = live;
    Json& value = values[Json::json_pointer(edit)];
    if (value.is_number()) value = value.get<int>() + static_cast<int>(1 + (random() % 200));
    if (value.is_string()) value = text_of(value) + "x";
    if (value.is_boolean()) value = !value.get<bool>();
    REQUIRE(change(values, edit == "/exporter").empty());

    CHECK(secret("one", "password") == password);
    CHECK(secret("one", "session") == session);
    CHECK(id() == first_id);
    CHECK(secret("one", "url") ==
          fmt::format("postgres://app:{}@db:{}/app", password, integer_at(values, "database", "port")));
    CHECK_THAT(to_text(pods_of("Deployment/one")), ContainsSubstring(password));
    CHECK_THAT(text_at(live, "ConfigMap/one", "data", "app.conf"),
               ContainsSubstring(text_at(values, "greeting") + "\n"));
    CHECK(secret("one-exporter", "login") == (true_at(values, "exporter") ? "exporter:" + password : ""));
    CHECK(secret("one-exporter", "digest") == (true_at(values, "exporter") ? sha256_hex(password) : ""));
    const auto has_changed = [&](const char* object, auto... keys) {
      return at(live, object, keys...) != at(before, object, keys...);
    };
    CHECK(has_changed("Secret/one", "data", "admins") == (edit == "/admin/password"));
    CHECK(has_changed("Deployment/one", "spec", "template") == (edit == "/greeting"));
    CHECK(has_changed("StatefulSet/one-db", "spec", "template") ==
          (edit == "/database/port" || edit == "/admin/password"));
  }
}

TEST_CASE_METHOD(PlayedRelease, "a new version of a chart rolls no pod for a label of its Secret") {
  REQUIRE(change(Json::object()).empty());
  const Json before = live;
  TextMap files = *chart.files;
  files[chart_file] = "{apiVersion: v2, name: traps, version: 2.0.0}";
  chart = must(chart_of(files));
  REQUIRE(change(Json::object()).empty());
  CHECK(kube::label_of(live["Secret/one"], "helm.sh/chart") == "traps-2.0.0");
  for (const auto& [name, object] : before.items()) {
    CAPTURE(name);
    CHECK(at(live, name, "data") == at(object, "data"));
    CHECK(at(live, name, "spec") == at(object, "spec"));
  }
}

TEST_CASE_METHOD(PlayedRelease, "certificates are held when they must change, and are then renewed together") {
  REQUIRE(change(Json::object()).empty());
  const std::string first = secret("one-tls", "tls.crt");
  const Json edit = yaml(GENERATE("tls: {host: other.example.com}", "tls: {client: true}"));
  CHECK_THAT(change(edit),
             ContainsSubstring(R"(Secret/one-tls data["ca.crt"] and data["tls.crt"] and data["tls.key"])"));
  REQUIRE(change(edit, /*accepted=*/true).empty());
  const std::string second = secret("one-tls", "tls.crt");
  CHECK(second != first);
  CHECK(is_signed_by_ca("one-tls"));
  CHECK(is_signed_by_ca(true_at(edit, "tls", "client") ? "one-client" : "one-tls"));

  REQUIRE(change(edit).empty());
  CHECK(secret("one-tls", "tls.crt") == second);
  const std::string password = secret("one", "password");
  REQUIRE(change(edit, false, "certificateRotation: again").empty());
  CHECK(secret("one-tls", "tls.crt") != second);
  CHECK(is_signed_by_ca("one-tls"));
  CHECK(secret("one", "password") == password);
}

TEST_CASE_METHOD(PlayedRelease, "a second authority of the same name leaves the first alone") {
  const auto with_ca = [](const char* name) {
    return fmt::format(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: {}}}, data: {{ca: {{{{ (genCA \"ca\" 1).Cert | b64enc }}}} "
        "}}}}",
        name);
  };
  chart = chart_with({{"templates/a.yaml", with_ca("a")}});
  REQUIRE(change(Json::object()).empty());
  const std::string first = secret("a", "ca");
  chart = chart_with({{"templates/renamed.yaml", with_ca("a")}, {"templates/b.yaml", with_ca("b")}});
  REQUIRE(change(Json::object()).empty());
  CHECK(secret("a", "ca") == first);
}

TEST_CASE_METHOD(PlayedRelease, "a password that is given, changed by hand or renamed is followed, copied or held") {
  const auto with = [](const std::string& database) {
    return yaml("{tls: {enabled: false}, database: {" + database + "}}");
  };
  REQUIRE(change(with("")).empty());
  CHECK(change(with("keyName: secret")) == "Secret/one password");

  live["Secret/one"]["data"]["password"] = base64_encode("by-hand");
  REQUIRE(change(with("")).empty());
  CHECK(secret("one", "url") == "postgres://app:by-hand@db:5432/app");

  const Json pods = pods_of("StatefulSet/one-db");
  REQUIRE(change(with("password: given-one")).empty());
  CHECK(secret("one", "url") == "postgres://app:given-one@db:5432/app");
  CHECK(pods_of("StatefulSet/one-db") != pods);
  REQUIRE(change(with("port: 1")).empty());
  CHECK(secret("one", "url") == "postgres://app:given-one@db:1/app");
}

TEST_CASE_METHOD(PlayedRelease, "a hash of a made-up value and of a real one is held when the real one changes") {
  chart = chart_with({{"templates/s.yaml", R"(
apiVersion: v1
kind: Secret
metadata: {name: s}
stringData:
  token: {{ print .Values.realm (randAlphaNum 20) | sha1sum | quote }}
  inValues: {{ tpl .Values.text . | quote }}
)"},
                      {"values.yaml", "{realm: a, text: \"{{ randAlpha 8 }}\"}"}});
  REQUIRE(change(Json::object()).empty());
  const Json first = live;
  REQUIRE(change({{"unused", 1}}).empty());
  CHECK(live == first);
  CHECK(change({{"realm", "b"}}) == "Secret/s data.token");
}

Chart chart_of_secret(const std::string& data) {
  return chart_with(
      {{"templates/s.yaml",
        "{{ $p := randAlphaNum 16 }}\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n" + data}});
}

TEST_CASE_METHOD(PlayedRelease, "base64 of a user and a password follows the user, and has the password that is kept") {
  chart = chart_of_secret(R"(
  password: {{ $p | quote }}
  config: '{"host": "{{ .Values.user }}", "auth": "{{ printf "%s:%s" .Values.user $p | b64enc }}"}'
  reversed: {{ printf "%s@%s" $p .Values.user | b64enc | quote }})");
  REQUIRE(change({{"user", "first"}}).empty());
  const std::string password = secret("s", "password");
  for (const std::string user : {"a", "ab", "abc"}) {
    REQUIRE(change({{"user", user}}).empty());
    CHECK(secret("s", "password") == password);
    CHECK(text_at(must(parse_json(secret("s", "config"))), "auth") == base64_encode(join({user, password}, ":")));
    CHECK(secret("s", "reversed") == base64_encode(join({password, user}, "@")));
  }
}

TEST_CASE_METHOD(PlayedRelease, "a salted hash of a made-up password is renewed only together with that password") {
  chart = chart_of_secret("  password: {{ $p | quote }}\n  users: {{ htpasswd .Values.user $p | quote }}");
  REQUIRE(change({{"user", "a"}}).empty());
  const std::string password = secret("s", "password");
  CHECK(change({{"user", "b"}}) == "Secret/s data.password and data.users");
  REQUIRE(change({{"user", "b"}}, /*accepted=*/true).empty());
  CHECK(secret("s", "password") != password);
  const Json renewed = live;
  REQUIRE(change({{"user", "b"}}).empty());
  CHECK(live == renewed);
}

TEST_CASE_METHOD(PlayedRelease,
                 "in a file of passwords each stays with its user, and none is lost or passed on unasked") {
  const std::string between = GENERATE(" >", "\n      password: >");
  chart = chart_of_secret("  acl: |{{ range .Values.users }}\n    - {{ . }}" + between +
                          "{{ randAlphaNum 16 }}{{ end }}\n");
  const auto password_of = [&](const std::string& user) {
    const std::string text = secret("s", "acl");
    return text.substr(text.find('>', text.find("- " + user)), 17);
  };
  REQUIRE(change(yaml("users: [ann]")).empty());
  const std::string ann = password_of("ann");
  REQUIRE(change(yaml("users: [bob, ann]")).empty());
  const std::string bob = password_of("bob");
  REQUIRE(change(yaml("users: [ann, cyd, bob]")).empty());
  CHECK(Strings{password_of("ann"), password_of("bob")} == Strings{ann, bob});
  CHECK(change(yaml("users: [ann, cyd]")) == "Secret/s acl");
  CHECK(change(yaml("users: [ann, cyd, dee]")) == "Secret/s data.acl");
  REQUIRE(change(yaml("users: [ann, cyd, dee]"), /*accepted=*/true).empty());
  CHECK(password_of("ann") == ann);
  CHECK(password_of("dee") != bob);
}

TEST_CASE_METHOD(PlayedRelease,
                 "a made-up name lasts, is that of its release alone, and is the same wherever it is used") {
  chart = chart_with({{"templates/a.yaml", R"({{ $s := randAlphaNum 6 | lower }}
apiVersion: v1
kind: Secret
metadata: {name: cfg-{{ $s }}}
stringData: {self: cfg-{{ $s }}, bucket: data-{{ $s }}})"}});
  REQUIRE(change(Json::object()).empty());
  const Json first = live;
  const std::string name = kube::key_of(live.front()).name;
  CHECK(secret(name, "self") == name);
  CHECK(secret(name, "bucket") == "data-" + name.substr(4));
  REQUIRE(change({{"other", 1}}).empty());
  CHECK(live == first);
  release_name = "two";
  REQUIRE(change(Json::object()).empty());
  CHECK(kube::key_of(live.front()).name != name);
}

TEST_CASE_METHOD(PlayedRelease, "a takeover that would overwrite a value of a Secret is held") {
  chart = chart_of_secret("  token: changeme");
  live["Secret/s"] = yaml("{metadata: {annotations: {meta.helm.sh/release-name: one}}, data: {token: cmVhbA==}}");
  CHECK(change(Json::object()) == "Secret/s token");
  CHECK(change(Json::object(), /*accepted=*/true).empty());
}

TEST_CASE_METHOD(PlayedRelease, "in a file with a hook, only the hook is told of an upgrade") {
  chart = chart_of_secret(R"(
  password: {{ if .Release.IsInstall }}{{ $p }}{{ else }}{{ fail "it looks the old one up" }}{{ end }}
{{- if .Release.IsUpgrade }}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: j, annotations: {helm.sh/hook: post-upgrade}}}
{{- end }})");
  CHECK(ids_of(must(render("", {.releases = {{"c", "earlier"}}}))) == Strings{"c/Secret/s", "c/Job/j"});
}

}  // namespace
}  // namespace trimtab::platform
