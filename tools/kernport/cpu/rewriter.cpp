#include "cpu/rewriter.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace kp {
namespace {

/// Whether the token starts an asm statement that has an instruction in it.
bool is_inline_ptx(const Tokens& tokens, size_t at) {
  if (tokens[at] != "asm" && tokens[at] != "__asm__" && tokens[at] != "__asm") return false;
  while (at < tokens.size() && tokens[at] != "(") ++at;
  return tokens[at + 1] != "\"\"" || tokens[at + 2].starts_with('"');
}

}  // namespace

Rewriter::Rewriter(std::string_view source, Tokens tokens, size_t unit)
    : source_(source), tokens_(std::move(tokens)), unit_(unit), bodies_(find_bodies(tokens_)) {
  exclude_inline_ptx();
}

// The compiler passes it on unread, and the assembler might even accept it.
void Rewriter::exclude_inline_ptx() {
  for (size_t body = 0; body < bodies_.size(); ++body) {
    for (size_t at = bodies_[body].open; at < bodies_[body].close; ++at) {
      if (!is_inline_ptx(tokens_, at)) continue;
      const Token& token = tokens_.at(at);
      excluded_.try_emplace(body,
                            fmt::format("it uses inline PTX, at {}:{}", *token.file, token.line));
    }
  }
}

bool Rewriter::exclude_at(const Place& place, const std::string& reason) {
  bool found = false;
  for (size_t body = 0; body < bodies_.size(); ++body) {
    const Token& open = tokens_.at(bodies_[body].open);
    if (*open.file != place.file || place.line < open.line ||
        place.line > tokens_.at(bodies_[body].close).line) {
      continue;
    }
    excluded_.try_emplace(body, reason);
    found = true;
  }
  return found;
}

std::string Rewriter::symbol(size_t body) const {
  return fmt::format("kernport_gpu_only_{}_{}", unit_, body);
}

std::string Rewriter::text() const {
  std::map<size_t, std::string> edits;  // by token
  std::string text;
  for (const auto& [body, reason] : excluded_) {
    for (size_t at = bodies_[body].open + 1; at < bodies_[body].close; ++at) edits[at] = "";
    edits[bodies_[body].open] = fmt::format("{{ {}();", symbol(body));
    text += fmt::format("extern \"C\" [[noreturn]] void {}();\n", symbol(body));
  }
  const char* copied = source_.data();
  for (const auto& [at, replacement] : edits) {
    text.append(copied, tokens_[at].data()).append(replacement);
    text.append(static_cast<size_t>(std::ranges::count(tokens_[at], '\n')), '\n');
    copied = tokens_[at].data() + tokens_[at].size();
  }
  return text.append(copied, source_.data() + source_.size());
}

Obstacles Rewriter::obstacles() const {
  Obstacles obstacles;
  for (const auto& [body, reason] : excluded_) obstacles[symbol(body)] = reason;
  return obstacles;
}

}  // namespace kp
