#include "daemon/shell.hpp"

#include <algorithm>

#include "kube/client.hpp"

namespace trimtab::daemon {
namespace {

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/=@%";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  return "'" + join(split(word, '\''), R"('\'')") + "'";
}

}  // namespace

std::string shell_words(const Strings& words) {
  Strings quoted(words.size());
  std::ranges::transform(words, quoted.begin(), shell_word);
  return join(quoted, " ");
}

Strings Shell::aimed(Strings words, const char* context_flag) const {
  if (!cluster_.kubeconfig.empty()) words.append_range(Strings{"--kubeconfig", cluster_.kubeconfig});
  if (!cluster_.context.empty()) words.append_range(Strings{context_flag, cluster_.context});
  return words;
}

std::string Shell::kubectl(Strings words) const {
  return "kubectl " + shell_words(aimed(std::move(words), "--context"));
}

std::string Shell::kubectl(const char* verb, const kube::Ref& ref, const Strings& more) const {
  Strings words{verb, ref.resource.full_name() + "/" + ref.key.name};
  if (!ref.key.ns.empty()) words.append_range(Strings{"-n", ref.key.ns});
  words.append_range(more);
  return kubectl(std::move(words));
}

std::string Shell::mark(const char* verb, const kube::Ref& ref, const std::string& change) const {
  return kubectl(verb, ref, {std::string("--field-manager=") + kube::users_field_manager, "--overwrite", change});
}

std::string Shell::json_patch(const kube::Ref& ref, const Json& operations) const {
  return kubectl("patch", ref, {"--type", "json", "-p", to_text(operations)});
}

std::string Shell::bind(const kube::Key& role, const std::string& binding, const std::string& user) const {
  const auto account = account_of(user);
  Strings words{"create", role.ns.empty() ? "clusterrolebinding" : "rolebinding", binding,
                (role.ns.empty() ? "--clusterrole=" : "--role=") + role.name,
                account ? fmt::format("--serviceaccount={}:{}", account->ns, account->name) : "--user=" + user};
  if (!role.ns.empty()) words.append_range(Strings{"-n", role.ns});
  words.append_range(Strings{"--dry-run=client", "-o", "yaml"});
  return kubectl(std::move(words)) + " | " + kubectl({"auth", "reconcile", "-f", "-"});
}

std::string Shell::helm(Strings words) const {
  return "helm " + shell_words(aimed(std::move(words), "--kube-context"));
}

std::string Shell::trimtab(Strings words) const {
  words.insert(words.begin(), "trimtab");
  return (as_plugin_ ? "kubectl " : "") + shell_words(words);
}

std::string Shell::doctor(Strings words) const {
  words.insert(words.begin(), "doctor");
  return trimtab_here(std::move(words));
}

std::optional<kube::Key> account_of(const std::string& user) {
  const Strings parts = split(user, ':');
  if (parts.size() != 4 || !user.starts_with("system:serviceaccount:")) return std::nullopt;
  return kube::Key{parts[2], parts[3]};
}

}  // namespace trimtab::daemon
