#include "cpu/rewriter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "cpu/dialect_edits.hpp"

namespace kp {
namespace {

/// The GPU-only construct that starts at a token, or null.
const char* gpu_only_at(const Tokens& tokens, size_t at, bool has_complex) {
  if (tokens.match(at, {"cub", ":", ":"})) return "CUB";
  if (tokens.match(at, {"wmma", ":", ":"})) return "wmma";
  if (tokens.match(at, {"thrust", ":", ":"}) && !has_complex) return "Thrust";
  if (!is_asm(tokens[at])) return nullptr;
  // The compiler passes it on unread, and the assembler might even accept it.
  while (at < tokens.size() && tokens[at] != "(") ++at;
  return tokens[at + 1] != "\"\"" || tokens[at + 2].starts_with('"') ? "inline PTX" : nullptr;
}

std::string uses(std::string_view what, const Token& token) {
  return fmt::format("it uses {}, at {}:{}", what, *token.file, token.line);
}

}  // namespace

bool is_gpu_api(std::string_view name) {
  static const std::regex api(
      "(__cuda|cu[A-Z]|cuda[A-Z]|cublas|cufft|curand|cusparse|cusolver|cudnn|nccl|nvrtc|npp[ics])."
      "*");
  return name.find_first_of("_cn") == 0 && std::regex_match(name.begin(), name.end(), api);
}

Rewriter::Rewriter(std::string_view source, Tokens tokens, size_t unit)
    : source_(source), tokens_(std::move(tokens)), unit_(unit), bodies_(find_bodies(tokens_)) {
  // thrust::complex and its functions run here. Beside them, the compiler finds the rest of Thrust.
  const bool has_complex = source.find("/thrust/complex.h\"") != std::string_view::npos;
  for (size_t body = 0; body < bodies_.size(); ++body) {
    for (size_t at = bodies_[body].open; at < bodies_[body].close; ++at) {
      if (const char* what = gpu_only_at(tokens_, at, has_complex))
        excluded_.try_emplace(body, uses(what, tokens_.at(at)));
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
  Edits edits = dialect_edits(tokens_);
  std::string text;
  for (const auto& [body, reason] : excluded_) {
    for (size_t at = bodies_[body].open + 1; at < bodies_[body].close; ++at) edits[at] = "";
    edits[bodies_[body].open] = fmt::format("{{ {}();", symbol(body));
    text += fmt::format("extern \"C\" [[noreturn]] void {}();\n", symbol(body));
  }
  const char* copied = source_.data();
  for (const auto& [at, replacement] : edits) {
    if (at >= tokens_.size()) break;  // the source is cut short, which the compiler will say
    text.append(copied, tokens_[at].data()).append(replacement);
    text.append(static_cast<size_t>(std::ranges::count(tokens_[at], '\n')), '\n');
    copied = tokens_[at].data() + tokens_[at].size();
  }
  return text.append(copied, source_.data() + source_.size());
}

Obstacles Rewriter::obstacles() const {
  Obstacles obstacles;
  for (const auto& [body, reason] : excluded_) obstacles[symbol(body)] = reason;
  for (const Body& body : bodies_) {
    for (size_t at = body.open; at < body.close; ++at) {
      if (tokens_[at + 1] != "(" || !is_gpu_api(tokens_[at])) continue;
      obstacles.try_emplace(std::string(tokens_[at]), uses(tokens_[at], tokens_.at(at)));
    }
  }
  return obstacles;
}

}  // namespace kp
