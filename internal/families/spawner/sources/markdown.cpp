#include "families/spawner/sources/markdown.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace trimtab::spawner {
namespace {

constexpr std::string_view code_placeholder = "\uFFFC";

std::size_t run_at(std::string_view text, char mark) { return std::min(text.find_first_not_of(mark), text.size()); }

std::size_t indent_of(std::string_view line) {
  constexpr std::size_t tab = 4;
  std::size_t width = 0;
  for (const char c : line.substr(0, line.find_first_not_of(" \t"))) width += c == '\t' ? tab - (width % tab) : 1;
  return width;
}

/// Without indentation and the markers of list items.
std::string_view content_of(std::string_view line) {
  for (line = trim(line);;) {
    const std::size_t digits = std::min(line.find_first_not_of("0123456789"), line.size());
    const std::string_view rest = line.substr(digits);
    if (rest.size() < 2 || rest[1] != ' ' || !std::string_view(digits > 0 ? ".)" : "-+*").contains(rest[0]))
      return line;
    line = trim(rest.substr(2));
  }
}

/// The backticks or tildes with which this opens a block of code; empty if it opens none.
std::string_view fence_in(std::string_view content) {
  if (!content.starts_with("```") && !content.starts_with("~~~")) return "";
  const std::string_view fence = content.substr(0, run_at(content, content.front()));
  return fence.front() == '`' && content.substr(fence.size()).contains('`') ? "" : fence;
}

/// Reads the text once, from its start.
class ProseReader {
 public:
  explicit ProseReader(std::string_view markdown) : text_(markdown), lower_(lowercase(markdown)) {}

  std::string run() && {
    while (at_ < text_.size()) read_block();
    return std::move(prose_);
  }

 private:
  std::string_view line_at(std::size_t start) const { return text_.substr(start, text_.find('\n', start) - start); }

  void skip_to(std::size_t end) {
    end = std::min(end, text_.size());
    prose_.append(static_cast<std::size_t>(std::ranges::count(text_.substr(at_, end - at_), '\n')), '\n');
    at_ = end;
  }
  void skip_line() { skip_to(at_ + line_at(at_).size() + 1); }

  void read_block() {
    const std::string_view line = line_at(at_);
    const std::string_view content = content_of(line);
    const bool continues = std::exchange(in_paragraph_, false);
    if (const std::string_view fence = fence_in(content); !fence.empty()) {
      skip_fenced(fence, indent_of(line) + static_cast<std::size_t>(content.data() - trim(line).data()));
    } else if (content.starts_with('>')) {
      skip_quotation();
    } else if (indent_of(line) >= 4 && !continues) {
      skip_line();
    } else {
      read_line();
      // A heading, a rule or an HTML comment ends with its line, so indented code can follow at once.
      in_paragraph_ = content.find_first_not_of("-=*_ ") != std::string::npos && !content.starts_with('#') &&
                      !content.starts_with("<!--");
    }
  }

  void skip_fenced(std::string_view fence, std::size_t column) {
    const std::size_t margin = column < 4 ? 0 : column;  // that of its list item, if it is in one
    for (bool closed = false; skip_line(), !closed && at_ < text_.size();) {
      const std::string_view line = trim(line_at(at_));
      closed =
          line.starts_with(fence) && run_at(line, fence.front()) == line.size() && indent_of(line_at(at_)) < margin + 4;
    }
  }

  /// It takes in the lines up to the next empty one, marked or not.
  void skip_quotation() {
    while (at_ < text_.size() && !trim(line_at(at_)).empty() && fence_in(content_of(line_at(at_))).empty()) skip_line();
  }

  void read_line() {
    while (at_ < text_.size()) {
      if (text_[at_] == '`') {
        read_backticks();
      } else if (text_[at_] != '<' || !skip_element()) {
        const bool escapes = text_.substr(at_).starts_with("\\`") || text_.substr(at_).starts_with("\\\\");
        if (escapes) prose_ += text_[at_++];
        prose_ += text_[at_++];
        if (prose_.back() == '\n') return;
      }
    }
  }

  /// They open inline code if as many follow within the paragraph.
  void read_backticks() {
    const std::size_t length = run_at(text_.substr(at_), '`');
    for (std::size_t next = at_ + length; (next = text_.find_first_of("`\n", next)) != std::string::npos;) {
      const std::size_t run = run_at(text_.substr(next), '`');
      if (run == length) {
        prose_ += code_placeholder;
        at_ = next + run;
        return;
      }
      if (run == 0 && (trim(line_at(next + 1)).empty() || !fence_in(content_of(line_at(next + 1))).empty())) break;
      next += std::max<std::size_t>(run, 1);
    }
    prose_.append(length, '`');
    at_ += length;
  }

  /// Whether an HTML element begins here whose content is not prose. One that is never closed takes the rest.
  bool skip_element() {
    const std::string_view rest = std::string_view(lower_).substr(at_ + 1);
    std::string closing = rest.starts_with("!--") ? "-->" : "";
    for (const std::string_view name : std::array{"pre", "code", "samp", "blockquote"}) {
      if (rest.starts_with(name) && rest.substr(name.size(), 1).find_first_of("> \t\r\n") == 0)
        closing = fmt::format("</{}>", name);
    }
    if (closing.empty()) return false;
    if (closing != "-->") prose_ += code_placeholder;
    at_ = std::min(lower_.find(closing, at_), text_.size()) + closing.size();
    return true;
  }

  std::string_view text_;
  std::string lower_;
  std::size_t at_ = 0;
  bool in_paragraph_ = false;
  std::string prose_;
};

}  // namespace

std::string prose_of(std::string_view markdown) { return ProseReader(markdown).run(); }

}  // namespace trimtab::spawner
