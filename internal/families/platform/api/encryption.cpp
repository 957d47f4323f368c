#include "families/platform/api/encryption.hpp"

#include <openssl/evp.h>

#include <algorithm>

#include "base/hash.hpp"
#include "base/openssl.hpp"
#include "families/platform/api/graph.hpp"

namespace trimtab::platform {
namespace {

/// The nonce is a keyed digest of the values, in hexadecimal.
constexpr std::size_t nonce_size = 32;
constexpr std::size_t tag_size = 16;

using CipherContext = Owned<EVP_CIPHER_CTX, EVP_CIPHER_CTX_free>;

/// AES-256-GCM, in either direction. `tag` is written when it encrypts, and checked when it decrypts.
Result<std::string> run_cipher(bool encrypts, const std::string& key, std::string_view nonce, std::string_view input,
                               std::string& tag) {
  const CipherContext context(EVP_CIPHER_CTX_new());
  std::string output(input.size(), '\0');
  int size = 0;
  const auto pass_tag = [&](int request) {
    return EVP_CIPHER_CTX_ctrl(context.get(), request, tag_size, tag.data()) == 1;
  };
  const bool done =
      EVP_CipherInit_ex(context.get(), EVP_aes_256_gcm(), nullptr, nullptr, nullptr, encrypts ? 1 : 0) == 1 &&
      EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_GCM_SET_IVLEN, nonce_size, nullptr) == 1 &&
      EVP_CipherInit_ex(context.get(), nullptr, nullptr, bytes_of(key), bytes_of(nonce), -1) == 1 &&
      EVP_CipherUpdate(context.get(), writable_bytes(output), &size, bytes_of(input), static_cast<int>(input.size())) ==
          1 &&
      (encrypts || pass_tag(EVP_CTRL_GCM_SET_TAG)) &&
      EVP_CipherFinal_ex(context.get(), writable_bytes(output), &size) == 1 &&
      (!encrypts || pass_tag(EVP_CTRL_GCM_GET_TAG));
  if (!done) return openssl_error("the values of a Secret in this graph were encrypted with another key");
  return output;
}

/// 32 characters, and for this graph alone.
std::string cipher_key(std::string_view key, const kube::Key& graph) {
  return keyed_digest(key, "values of " + graph.text());
}

bool has_literals(const Json& node) {
  return node.contains("madeUp") || (is_secret(at(node, "object")) && without_secret_literals(node) != node);
}

}  // namespace

Json without_secret_literals(Json node) {
  node.erase("madeUp");
  if (!is_secret(at(node, "object"))) return node;
  for (const char* content : {"data", "stringData"}) node["object"].erase(content);
  if (!node.contains("secretValues")) return node;
  for (Json& parts : node["secretValues"])
    std::ranges::replace_if(parts, [](const Json& part) { return part.is_string(); }, Json(""));
  return node;
}

bool has_secret_literals(const Json& spec) { return std::ranges::any_of(at(spec, "nodes"), has_literals); }

bool has_encrypted_values(const Json& spec) {
  return std::ranges::any_of(at(spec, "nodes"), [](const Json& node) { return node.contains("encrypted"); });
}

Result<> encrypt_values(Json& spec, std::string_view key, const kube::Key& graph) {
  const std::string own_key = cipher_key(key, graph);
  for (Json& node : spec["nodes"]) {
    if (!has_literals(node)) continue;
    Json open = without_secret_literals(node);
    const std::string values = to_text(merge_patch_between(open, node));
    const std::string nonce = keyed_digest(key, "nonce " + values).substr(0, nonce_size);
    std::string tag(tag_size, '\0');
    TRY(const std::string encrypted, run_cipher(true, own_key, nonce, values, tag));
    open["encrypted"] = base64_encode(join({nonce, tag, encrypted}, ""));
    node = std::move(open);
  }
  return {};
}

Result<> decrypt_values(Json& spec, std::string_view key, const kube::Key& graph) {
  const std::string own_key = cipher_key(key, graph);
  for (Json& node : spec["nodes"]) {
    if (!node.contains("encrypted")) continue;
    TRY(const std::string bytes, base64_decode(text_at(node, "encrypted")));
    if (bytes.size() <= nonce_size + tag_size) return invalid("the encrypted values of a node are cut short");
    std::string tag = bytes.substr(nonce_size, tag_size);
    TRY(const std::string text,
        run_cipher(false, own_key, bytes.substr(0, nonce_size), bytes.substr(nonce_size + tag_size), tag));
    TRY(const Json values, parse_json(text));
    node.merge_patch(values);
  }
  return {};
}

}  // namespace trimtab::platform
