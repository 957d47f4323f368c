#include "families/spawner/api/workspace.hpp"

#include <algorithm>
#include <set>

#include "kube/builtin.hpp"

namespace trimtab::spawner {
namespace {

std::string decode_git_url(const Field& field) {
  std::string url = decode_git_source(field.required());
  const bool known = std::ranges::any_of(std::array{"http://", "https://", "git://", "git@"},
                                         [&](const char* start) { return url.starts_with(start); });
  if (!url.empty() && (!known || url.find_first_of(" \t\r\n") != std::string::npos))
    field.refuse("must be a URL that starts with https://, http://, git:// or git@, without white space");
  if (login_in(url).contains(':')) field.warn("shows its password to all who can read the Workspace; prefer secretRef");
  return url;
}

std::string decode_file_path(const Field& field) {
  const std::string written = decode_argument(field);
  const Path path = Path(written).lexically_normal();
  if (trim(written).empty() || written.contains('\\') || path.is_absolute() || path == "." || *path.begin() == ".." ||
      !path.has_filename())
    field.refuse("must be the relative path of a file inside the repository, with / between its parts");
  return path;
}

std::string decode_file_name(const Field& field) {
  std::string name = decode_argument(field.required());
  if (name == "." || name == ".." || name.find_first_of("/\\") != std::string::npos)
    field.refuse("must be usable as a file name: not . or .., and without / or \\");
  return name;
}

constexpr const char* skills_folder = "skills-sh";

Result<> check_size(const std::vector<File>& files) {
  std::size_t size = 0;
  for (const File& file : files) size += file.path.size() + file.content.size();
  if (size > max_file_bytes) return invalid(fmt::format("hold {} bytes, and at most {} fit", size, max_file_bytes));
  return {};
}

void limit_files(const std::vector<File>& files, const Field& field) {
  if (const Result<> fits = check_size(files); !fits) field.refuse(fits.error().message);
}

std::string decode_setup_command(const Field& field) {
  if (!field.present()) return "";
  const Strings words = field.texts();
  if (words.empty() || words.front().empty()) field.refuse("must begin with a program");
  std::string text = to_text(words);
  if (text.size() > max_argument) field.refuse(fmt::format("is longer than {} bytes", max_argument));
  return text;
}

AgentConfig::Reference decode_value_from(const Field& variable) {
  const Field from = variable["valueFrom"];
  const bool secret = from["secretKeyRef"].present();
  const Field reference = from[secret ? "secretKeyRef" : "configMapKeyRef"];
  if (from.members().size() != 1 || !reference.present() || !variable["value"].text().empty()) {
    from.refuse("must hold one of secretKeyRef and configMapKeyRef, in place of value");
    return {};
  }
  return {.variable = variable["name"].text(),
          .resource = secret ? kube::builtin::secrets : kube::builtin::config_maps,
          .object = decode_object_name(reference["name"]),
          .key = reference["key"].required().text(),
          .optional = reference["optional"].boolean()};
}

/// A list, as in a container, or a map. The schema takes both, and so checks neither.
void decode_mcp_env(const Field& env, AgentConfig::McpServer& server) {
  if (!env.json().is_array()) {
    for (const auto& [name, value] : env.text_map()) server.settings["env"][name] = value;
    return;
  }
  for (const Field& variable : env.items()) {
    for (const auto& [name, member] : variable.members()) {
      if (name != "name" && name != "value" && name != "valueFrom") member.refuse("is not name, value or valueFrom");
    }
    const std::string name = variable["name"].required().text();
    // As in a container, the last of one name wins.
    std::erase_if(server.references, [&](const AgentConfig::Reference& earlier) { return earlier.variable == name; });
    if (variable["valueFrom"].present())
      server.references.push_back(decode_value_from(variable));
    else
      server.settings["env"][name] = variable["value"].text();
  }
}

AgentConfig::McpServer decode_mcp_server(const Field& field) {
  AgentConfig::McpServer server{.name = decode_file_name(field["name"])};
  field["type"].required().one_of({"stdio", "http", "sse"});
  for (const char* key : {"type", "command", "args", "url", "headers"}) {
    if (const Json& value = field[key].json(); !value.empty() && value != Json("")) server.settings[key] = value;
  }
  decode_mcp_env(field["env"], server);
  for (const std::string key : {"headers", "env"}) {
    if (const Field from = field[key + "From"]; from.present())
      server.secrets[key] = decode_reference(from["secretRef"].required());
  }
  return server;
}

}  // namespace

Workspace decode_workspace(const Field& object) {
  const Field spec = object["spec"].required();
  Workspace workspace{.url = decode_git_url(spec["repo"]),
                      .ref = decode_git_name(spec["ref"]),
                      .secret = decode_reference(spec["secretRef"]),
                      .setup_command = decode_setup_command(spec["setupCommand"])};
  workspace.repository =
      parse_repository(workspace.url).value_or(Repository{.host = host_of_repository(workspace.url)});
  std::set<std::string> taken{"origin"};
  for (const Field& remote : spec["remotes"].items()) {
    workspace.remotes.push_back({decode_git_name(remote["name"].required()), decode_git_url(remote["url"])});
    if (!taken.insert(workspace.remotes.back().name).second) remote["name"].refuse("must be unique, and not origin");
  }
  for (const Field& file : spec["files"].items())
    workspace.files.push_back({decode_file_path(file["path"]), file["content"].text()});
  limit_files(workspace.files, spec["files"]);
  return workspace;
}

AgentConfig decode_agent_config(const Field& object) {
  const Field spec = object["spec"];
  AgentConfig config{.agents_md = decode_argument(spec["agentsMD"])};
  for (const Field& skill : spec["skills"].items()) {
    for (const Field& word : {skill["source"].required(), skill["skill"]}) {
      if (decode_git_source(word).starts_with('-')) word.refuse("must not start with -");
    }
    config.skills.push_back({skill["source"].text(), skill["skill"].text(), decode_reference(skill["secretRef"])});
  }
  for (const Field& plugin : spec["plugins"].items()) {
    const std::string folder = decode_file_name(plugin["name"]);
    if (folder == skills_folder && !config.skills.empty()) plugin["name"].refuse("skills-sh is where spec.skills go");
    for (const Field& skill : plugin["skills"].items()) {
      config.plugin_files.push_back(
          {fmt::format("{}/skills/{}/SKILL.md", folder, decode_file_name(skill["name"])), skill["content"].text()});
    }
    for (const Field& agent : plugin["agents"].items()) {
      config.plugin_files.push_back(
          {fmt::format("{}/agents/{}.md", folder, decode_file_name(agent["name"])), agent["content"].text()});
    }
  }
  limit_files(config.plugin_files, spec["plugins"]);
  std::set<std::string> taken;
  for (const Field& server : spec["mcpServers"].items()) {
    config.mcp_servers.push_back(decode_mcp_server(server));
    if (!taken.insert(config.mcp_servers.back().name).second) server["name"].refuse("must be unique");
  }
  spec["mcpServers"].accept(mcp_servers_text(config.mcp_servers));
  return config;
}

Result<AgentConfig> merge_agent_configs(const std::vector<AgentConfig>& configs) {
  AgentConfig whole;
  for (const AgentConfig& config : configs) {
    if (!whole.agents_md.empty() && !config.agents_md.empty()) whole.agents_md += "\n\n";
    whole.agents_md += config.agents_md;
    whole.plugin_files.append_range(config.plugin_files);
    whole.skills.append_range(config.skills);
    for (const AgentConfig::McpServer& server : config.mcp_servers) {
      std::erase_if(whole.mcp_servers, [&](const auto& earlier) { return earlier.name == server.name; });
      whole.mcp_servers.push_back(server);
    }
  }
  if (whole.agents_md.size() > max_argument)
    return invalid(fmt::format("the agentsMD together are longer than {} bytes", max_argument));
  TRY_VOID(check_size(whole.plugin_files).during("the plugins together"));
  const auto is_among_skills = [](const File& file) { return *Path(file.path).begin() == skills_folder; };
  if (!whole.skills.empty() && std::ranges::any_of(whole.plugin_files, is_among_skills))
    return invalid("one AgentConfig has a plugin named skills-sh, which is where the skills of another go");
  return whole;
}

Result<std::string> mcp_servers_text(const std::vector<AgentConfig::McpServer>& servers) {
  Json all;
  for (const AgentConfig::McpServer& server : servers) all["mcpServers"][server.name] = server.settings;
  std::string text = to_text(all);
  if (text.size() > max_argument)
    return invalid(
        fmt::format("the MCP servers take {} bytes, and a container takes at most {}", text.size(), max_argument));
  return text;
}

}  // namespace trimtab::spawner
