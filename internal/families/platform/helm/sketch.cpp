#include "families/platform/helm/sketch.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <vector>

#include "base/hash.hpp"
#include "base/system.hpp"

namespace trimtab::platform {
namespace {

constexpr const char* definitions_file = "templates/_trimtab.tpl";
constexpr const char* definitions = R"tpl(
{{- define "trimtab.letters" }}{{ repeat (int (first .)) "Q" }}{{ end }}
{{- define "trimtab.digits" }}{{ repeat (int (first .)) "7" }}{{ end }}
{{- define "trimtab.hash" }}QQQQhash{{ toJson . | sha256sum | trunc 51 }}{{ regexMatch "(?i)qqqq|7777|UVFR" (toJson .) | ternary 1 0 }}{{ end }}
{{- define "trimtab.htpasswd" }}{{ first . }}:{{ include "trimtab.hash" . }}{{ end }}
{{- define "trimtab.key" }}
  {{- $family := "QQQQcert[0-9a-f]{16}" }}
  {{- regexFind $family (toJson .) | default (toJson . | sha256sum | trunc 16 | print "QQQQcert") }}
  {{- regexReplaceAll $family (rest . | toJson) "" | sha256sum | trunc 35 }}0
{{- end }}
{{- define "trimtab.certificate" }}
  {{- $key := include "trimtab.key" . }}
  {{- dict "Key" $key "Cert" (print (trimSuffix "0" $key) 1) | toJson }}
{{- end }}
{{- define "trimtab.given" }}{{ dict "Cert" (b64dec (first .)) "Key" (b64dec (last .)) | toJson }}{{ end }}
)tpl";

/// `function a b` becomes `replacement a b | then`, which also takes an argument that is piped in. The quotes are
/// backticks, so that it can stand within a quoted string of YAML.
struct Rewrite {
  std::string_view function;
  std::string_view replacement;
  std::string_view then;
};
/// Its first item tells the place of the call, since two authorities may be made with the same arguments.
constexpr std::string_view list_with_site = "list ";
using Rewrites = std::vector<Rewrite>;

const Rewrites& of_chance() {
  constexpr std::string_view letters = "include `trimtab.letters`";
  constexpr std::string_view certificate = "include `trimtab.certificate` | fromJson";
  static const Rewrites rewrites{{"randAlphaNum", "list", letters},
                                 {"randAlpha", "list", letters},
                                 {"randAscii", "list", letters},
                                 {"randNumeric", "list", "include `trimtab.digits`"},
                                 {"randBytes", "list", "include `trimtab.letters` | b64enc"},
                                 {"randInt", "list", "last"},  // the bound is never drawn
                                 {"shuffle", "len", "list | include `trimtab.letters`"},
                                 {"uuidv4", "(repeat 36 `Q`)"},
                                 {"bcrypt", "list", "include `trimtab.hash`"},
                                 {"encryptAES", "list", "include `trimtab.hash`"},
                                 {"htpasswd", "list", "include `trimtab.htpasswd`"},
                                 {"genPrivateKey", list_with_site, "include `trimtab.key`"},
                                 {"genCA", list_with_site, certificate},
                                 {"genCAWithKey", list_with_site, certificate},
                                 {"genSelfSignedCert", list_with_site, certificate},
                                 {"genSelfSignedCertWithKey", list_with_site, certificate},
                                 {"genSignedCert", list_with_site, certificate},
                                 {"genSignedCertWithKey", list_with_site, certificate},
                                 {"buildCustomCert", "list", "include `trimtab.given` | fromJson"}};
  return rewrites;
}

/// Only for what is sure to be a template of Helm's: other tools' templates, which charts carry as text, have `now`
/// too.
const Rewrites of_time{{"now", "(toDate `2006-01-02T15:04:05` `2011-11-11T11:11:11`)"}};

/// Passes over the actions of a Go template. Line numbers stay as they are.
class Rewriter {
 public:
  Rewriter(std::string_view text, const Rewrites& rewrites, std::string_view path)
      : rest_(text), rewrites_(rewrites), path_(path) {}

  std::string run() && {
    while (!rest_.empty()) {
      copy_through("{{");
      if (rest_.starts_with("/*") || rest_.starts_with("- /*")) copy_through("*/");
      rewrite_action();
    }
    return std::move(result_);
  }

 private:
  static bool is_in_word(char each) {
    return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '_' || each == '.' || each == '$';
  }

  void copy(std::size_t size) {
    result_ += rest_.substr(0, size);
    rest_.remove_prefix(std::min(size, rest_.size()));
  }

  void copy_through(std::string_view end) { copy(std::min(rest_.find(end), rest_.size()) + end.size()); }

  void copy_quoted() {
    const char quote = rest_.front();
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != quote) end += rest_[end] == '\\' && quote != '`' ? 2U : 1U;
    copy(end + 1);
  }

  void end_command(std::string_view& then) {
    if (!then.empty()) result_ += fmt::format(" | {} ", std::exchange(then, {}));
  }

  void rewrite_action() {
    std::vector<std::string_view> owed(1);  // for each open parenthesis, what must follow its command
    while (!rest_.empty() && !rest_.starts_with("}}") && !rest_.starts_with("-}}")) {
      const char next = rest_.front();
      if (next == '"' || next == '`' || next == '\'') {
        copy_quoted();
      } else if (is_in_word(next)) {
        const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_word));
        const std::string_view name = word.substr(0, word.find('.'));
        if (const auto rewrite = std::ranges::find(rewrites_, name, &Rewrite::function); rewrite != rewrites_.end()) {
          result_ += rewrite->replacement;
          if (rewrite->replacement == list_with_site)
            result_ += fmt::format("`{}.{}`", sha256_hex(path_).substr(0, 8), ++sites_);
          rest_.remove_prefix(name.size());
          if (!rewrite->then.empty()) owed.back() = rewrite->then;
          copy(word.size() - name.size());
        } else {
          copy(word.size());
        }
      } else {
        if (next == '|' || next == ')') end_command(owed.back());
        if (next == '(') owed.emplace_back();
        if (next == ')' && owed.size() > 1) owed.pop_back();
        copy(1);
      }
    }
    end_command(owed.back());
  }

  std::string_view rest_;
  const Rewrites& rewrites_;
  std::string_view path_;
  int sites_ = 0;
  std::string result_;
};

std::string rewritten(std::string_view text, const Rewrites& rewrites, std::string_view path = "") {
  return Rewriter(text, rewrites, path).run();
}

}  // namespace

bool is_template(const std::string& path) { return path.starts_with("templates/") || path.contains("/templates/"); }

TextMap sketch_of(const TextMap& files) {
  TextMap changed;
  for (const auto& [path, content] : files) {
    if (path.ends_with(".md") || content.contains('\0')) continue;
    std::string text = rewritten(content, of_chance(), path);
    if (is_template(path)) text = rewritten(text, of_time);
    if (text != content) changed[path] = std::move(text);
  }
  changed[definitions_file] = definitions;
  return changed;
}

Json sketch_of_values(Json values) {
  if (values.is_string()) return rewritten(text_of(values), of_chance());
  if (!values.is_structured()) return values;
  for (Json& member : values) member = sketch_of_values(std::move(member));
  return values;
}

std::string with_sorted_keys(std::string_view text) {
  static const Rewrites of_order{{"keys", "keys", "sortAlpha"}};
  return rewritten(text, of_order);
}

bool has_stand_in_time(std::string_view text) {
  static const RE2 forms(R"(\b2011\b|20111111|11:11|1321009871)", RE2::Latin1);
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), forms);
}

}  // namespace trimtab::platform
