#include "checking/excuse.hpp"

#include "checking/source_file.hpp"
#include "support/text.hpp"

namespace kp::checking {
namespace {

/// Takes the word, which may have hyphens inside, from the start of `text`.
std::string_view take_word(std::string_view& text) {
  text = trim(text);
  size_t size = 0;
  while (size < text.size() && (is_in_word(text[size]) || (size > 0 && text[size] == '-'))) ++size;
  const std::string_view word = text.substr(0, size);
  text = trim(text.substr(size));
  return word;
}

}  // namespace

Excuse::Excuse(std::string_view comment) {
  constexpr std::string_view marker = "kernport:";
  const size_t at = comment.find(marker);
  if (at == std::string_view::npos) return;
  comment.remove_prefix(at + marker.size());
  if (take_word(comment) != "allow") return;
  // In `allow(race)` and `allow: race`, the word is a kind and not a reason.
  if (comment.starts_with('(') || comment.starts_with(':')) comment.remove_prefix(1);
  std::string_view word = take_word(comment);
  if (word.empty()) kinds.set();
  for (; !word.empty(); word = take_word(comment)) {
    if (const auto kind = kind_named(word)) {
      kinds.set(static_cast<size_t>(*kind));
    } else {
      mistake = word;
    }
    if (!comment.starts_with(',')) return;
    comment.remove_prefix(1);
  }
}

}  // namespace kp::checking
