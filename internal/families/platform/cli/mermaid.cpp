#include "families/platform/cli/mermaid.hpp"

namespace trimtab::platform {
namespace {

std::string mermaid_label(std::string_view text) {
  std::string label;
  for (const char each : text) {
    const bool special = std::string_view("\"#<>&`\n\r").contains(each);
    label += special ? fmt::format("#{};", static_cast<int>(each)) : std::string(1, each);
  }
  return label;
}

}  // namespace

std::string mermaid_of(const std::vector<RenderedInstance>& rendered) {
  std::string chart = "flowchart TD\n";
  for (std::size_t number = 0; const auto& [instance, graph] : rendered) {
    const std::string title = instance.resource.kind + " " + instance.key.text();
    chart += fmt::format("  subgraph g{}[\"{}\"]\n", ++number, mermaid_label(title));
    TextMap names;
    for (const Node& node : graph.nodes) {
      const std::string name = fmt::format("g{}n{}", number, names.size());
      names[node.id] = name;
      const std::string what = node.waiting_for.empty()
                                   ? text_at(node.object, "kind") + " " + kube::key_of(node.object).name
                                   : "waits for " + node.waiting_for;
      chart += fmt::format("    {}[\"{}<br>{}\"]\n", name, mermaid_label(node.id), mermaid_label(what));
      for (const std::string& id : node.depends_on) chart += fmt::format("    {} --> {}\n", names.at(id), name);
      for (const std::string& id : node.after) chart += fmt::format("    {} -.-> {}\n", names.at(id), name);
    }
    chart += "  end\n";
  }
  return chart;
}

}  // namespace trimtab::platform
