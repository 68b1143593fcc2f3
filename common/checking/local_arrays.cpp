#include "checking/local_arrays.hpp"

#include <algorithm>
#include <initializer_list>
#include <map>
#include <set>
#include <span>

namespace kp::checking {
namespace {

using Words = std::vector<std::string_view>;
using Statement = std::span<const std::string_view>;

/// Names and numbers, and each other character by itself. Directives are left out.
Words words_of(std::string_view code) {
  Words words;
  for (size_t at = 0, end = 0; at < code.size(); at = end) {
    end = at + 1;
    if (code[at] == '#') {
      while (end < code.size() && (code[end] != '\n' || code[end - 1] == '\\')) ++end;
    } else if (code[at] > ' ' || is_in_word(code[at])) {
      while (is_in_word(code[at]) && end < code.size() && is_in_word(code[end])) ++end;
      words.push_back(code.substr(at, end - at));
    }
  }
  return words;
}

/// Without the lists in `a[2] = {1, 2}` and `a[2]{1, 2}`, whose braces open no block.
Words without_initialisers(const Words& words) {
  Words kept;
  int depth = 0;
  for (const std::string_view word : words) {
    if (word == "{" && (depth > 0 || (!kept.empty() && (kept.back() == "=" || kept.back() == "]"))))
      ++depth;
    if (depth == 0) kept.push_back(word);
    if (word == "}" && depth > 0) --depth;
  }
  return kept;
}

bool is_any_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool has_any_of(Statement statement, std::initializer_list<std::string_view> words) {
  return std::ranges::find_first_of(statement, words) != statement.end();
}

/// Follows a file from its start, and knows what is declared where it has stopped.
class Declarations {
 public:
  explicit Declarations(const Words& words) {
    auto start = words.begin();
    for (auto at = start; at != words.end(); ++at) {
      if (!is_any_of(*at, {";", "{", "}"})) continue;
      const Statement statement(start, at);
      start = at + 1;
      if (*at == "}") {
        if (blocks_.size() > 1) blocks_.pop_back();
        continue;
      }
      declare(statement);
      if (*at == "{") open_block(statement);
    }
  }

  [[nodiscard]] bool is_local_array(std::string_view name) const {
    return kind_of(name) == Kind::local_array;
  }

  /// Whether `name`, which is not a local array, may point into another than the one in scope.
  [[nodiscard]] bool may_lead_to_another(std::string_view name) const {
    if (kind_of(name) == Kind::not_local) return false;
    size_t arrays = 0;
    for (const Block& block : blocks_) {
      for (const auto& [declared, kind] : block.names) arrays += kind == Kind::local_array ? 1 : 0;
    }
    return arrays > 1 || !blocks_.back().is_in_kernel;
  }

 private:
  enum class Kind : uint8_t { local_array, not_local, unknown };

  struct Block {
    bool is_in_function = false;
    bool is_in_kernel = false;
    std::map<std::string_view, Kind> names;
  };

  [[nodiscard]] Kind kind_of(std::string_view name) const {
    for (auto block = blocks_.rbegin(); block != blocks_.rend(); ++block) {
      if (const auto found = block->names.find(name); found != block->names.end())
        return found->second;
    }
    return Kind::unknown;
  }

  void open_block(Statement head) {
    const bool is_kernel = has_any_of(head, {"__global__"});
    Block block{blocks_.back().is_in_function || has_any_of(head, {"("}),
                blocks_.back().is_in_kernel || is_kernel};
    if (is_kernel) {
      for (const std::string_view word : head) block.names[word] = Kind::not_local;
    }
    blocks_.push_back(std::move(block));
  }

  /// Takes `T a[n], *p = ...`: a name that follows a type, and those after its commas.
  void declare(Statement words) {
    if (words.empty() || !is_in_word(words[0][0]) ||
        is_any_of(words[0], {"return", "else", "do", "case", "delete", "typedef", "using"}))
      return;
    const bool is_local =
        blocks_.back().is_in_function && !has_any_of(words, {"__shared__", "static", "extern"});
    int depth = 0;
    bool has_type = false;
    bool in_value = false;
    for (size_t at = 1; at < words.size(); ++at) {
      const std::string_view word = words[at];
      depth += static_cast<int>(is_any_of(word, {"(", "["})) -
               static_cast<int>(is_any_of(word, {")", "]"}));
      if (depth != 0) continue;
      if (is_any_of(word, {"=", ","})) in_value = word == "=";
      const std::string_view next = at + 1 < words.size() ? words[at + 1] : ",";
      if (in_value || !is_in_word(word[0]) || !is_any_of(next, {"[", "=", ","})) continue;
      has_type = has_type || ends_type(words.first(at));
      if (!has_type) continue;
      const Kind array = is_local ? Kind::local_array : Kind::not_local;
      blocks_.back().names[word] = next == "[" ? array : Kind::unknown;
    }
  }

  static bool ends_type(Statement words) {
    if (words.back() == ">") return words.size() > 1 && words[words.size() - 2] != "-";
    return is_in_word(words.back()[0]) || is_any_of(words.back(), {"*", "&"});
  }

  std::vector<Block> blocks_{1};
};

}  // namespace

std::string local_array_at(const SourceFile& file, uint32_t line) {
  const Words own = words_of(file.code(line));
  Words above = without_initialisers(words_of(file.code_through(line)));
  // The blocks that end on the line were still open at its access.
  while (!above.empty() && above.back() == "}") above.pop_back();
  const Declarations declarations(above);

  std::set<std::string_view> arrays;
  for (size_t at = 0; at < own.size(); ++at) {
    const bool is_member =
        at > 0 && (own[at - 1] == "." || (at > 1 && own[at - 1] == ">" && own[at - 2] == "-"));
    const bool is_array = !is_member && declarations.is_local_array(own[at]);
    if (at + 1 == own.size() || own[at + 1] != "[") {
      if (is_array) return "";
    } else if (is_array) {
      arrays.insert(own[at]);
    } else if (is_member || (own[at] != "]" && declarations.may_lead_to_another(own[at]))) {
      return "";
    }
  }
  return arrays.size() == 1 ? std::string(*arrays.begin()) : "";
}

}  // namespace kp::checking
