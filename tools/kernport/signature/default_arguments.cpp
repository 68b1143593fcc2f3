#include "signature/default_arguments.hpp"

#include <algorithm>

#include "model/names.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

class DefaultFinder {
 public:
  /// With no `names`, it finds the definitions of templates of kernels, with or without defaults.
  DefaultFinder(const Tokens& tokens, const std::set<std::string>* names)
      : tokens_(tokens), names_(names) {}

  std::vector<DefaultArguments> run() {
    for (size_t at = 0; at < tokens_.size(); ++at) {
      const std::string_view text = tokens_[at];
      if (text == "template" && tokens_[at + 1] == "<") {
        at = read_template(at + 1);
      } else if (text == "(") {
        const size_t close = tokens_.closer(at);
        if (!initializing_ && is_wanted(at, close)) read_function(at, close);
        at = close;
      } else if (text == "{" || text == "}" || text == ";") {
        if (text == "{" && !open_scope(at)) at = tokens_.closer(at);
        if (text == "}" && !scopes_.empty()) scopes_.pop_back();
        start_ = at + 1;
        template_ = {};
        initializing_ = false;
      } else if (text == "=") {
        initializing_ = true;
      }
    }
    return std::move(found_);
  }

 private:
  struct Range {
    size_t first = 0;
    size_t end = 0;
  };
  struct Scope {
    std::string opening;  ///< empty for `extern "C"`
    std::string prefix;   ///< of the names in it
  };

  [[nodiscard]] bool is_wanted(size_t open, size_t close) const {
    if (names_) return names_->contains(std::string(tokens_[open - 1]));
    const std::string_view next = tokens_[close + 1];
    if (template_.first >= template_.end || (next != "{" && next != "requires")) return false;
    size_t at = template_.end;
    while (at < open && tokens_[at] != "__global__" && !tokens_.match(at, {"(", "global", ")"}))
      ++at;
    return at < open;
  }

  [[nodiscard]] bool touches_next(size_t at) const {
    return at + 1 < tokens_.size() && tokens_[at].end() == tokens_[at + 1].begin();
  }

  [[nodiscard]] bool is_opener(size_t at) const {
    return tokens_[at] == "(" || tokens_[at] == "[" || tokens_[at] == "{";
  }

  /// Leaves out attributes, which a function's type cannot have.
  std::string text_of(Range range, std::set<std::string>& words) const {
    std::string text;
    for (size_t at = range.first; at < range.end; ++at) {
      if (tokens_[at] == "__attribute__" || tokens_.match(at, {"[", "["})) {
        at = tokens_.closer(tokens_[at] == "[" ? at : at + 1);
        continue;
      }
      text += tokens_[at];
      if (at + 1 < range.end && !touches_next(at)) text += ' ';
      if (const auto first = static_cast<unsigned char>(tokens_[at][0]);
          (std::isalpha(first) != 0 || first == '_') && !tokens_[at].ends_with('"'))
        words.emplace(tokens_[at]);
    }
    return text;
  }

  bool open_scope(size_t brace) {
    if (tokens_[brace - 2] == "extern") {
      scopes_.emplace_back();
      return true;
    }
    const size_t keyword = tokens_[start_] == "inline" ? start_ + 1 : start_;
    if (tokens_[keyword] != "namespace") return false;
    std::set<std::string> unused;
    const std::string name = without_spaces(text_of({keyword + 1, brace}, unused));
    scopes_.push_back({text_of({start_, brace}, unused), name.empty() ? "" : name + "::"});
    return true;
  }

  /// Returns the place of the bracket that closes the parameters.
  size_t read_template(size_t open) {
    size_t at = open;
    for (int depth = 0; at < tokens_.size() && tokens_[at] != ";"; ++at) {
      if (is_opener(at)) at = tokens_.closer(at);
      depth += static_cast<int>(tokens_[at] == "<") - static_cast<int>(tokens_[at] == ">");
      if (depth == 0) break;
    }
    template_ = {open + 1, at};
    return at;
  }

  /// Not a part of ==, !=, <= or >=.
  [[nodiscard]] bool is_equals_sign(size_t at) const {
    const bool second = touches_next(at - 1) &&
                        std::string_view("=!<>").find(tokens_[at - 1]) != std::string_view::npos;
    return tokens_[at] == "=" && !second && !(touches_next(at) && tokens_[at + 1] == "=");
  }

  /// In a value, < may be an operator. In a declarator it is a bracket, so the commas that part
  /// parameters are found backwards, from each equals sign.
  void read_function(size_t open, size_t close) {
    std::vector<size_t> marks;  // the tokens that are outside all brackets
    for (size_t at = open + 1; at < close; ++at) {
      marks.push_back(at);
      if (is_opener(at)) at = tokens_.closer(at);
    }
    const auto is_sign = [this](size_t at) { return is_equals_sign(at); };
    const auto first_sign = std::ranges::find_if(marks, is_sign);
    if (first_sign == marks.end() && names_) return;

    DefaultArguments found;
    size_t end = close;
    size_t sign = close;  // equal to `end` while the parameter has none
    int depth = 0;
    const auto add = [&](size_t comma) {
      found.parameters.insert(found.parameters.begin(), text_of({comma + 1, sign}, found.words));
      found.values.insert(found.values.begin(), text_of({sign + 1, end}, found.words));
      end = sign = comma;
    };
    for (auto mark = marks.rbegin(); mark != marks.rend(); ++mark) {
      const std::string_view text = tokens_[*mark];
      if (is_sign(*mark)) sign = *mark;
      if (sign == end && first_sign != marks.end() && *mark > *first_sign) continue;
      depth += static_cast<int>(text == ">") - static_cast<int>(text == "<");
      if (text == "," && depth == 0) add(*mark);
    }
    if (!marks.empty() && !tokens_.match(open + 1, {"void", ")"})) add(open);
    found.template_parameters = text_of(template_, found.words);
    place(found, open - 1);
    found_.push_back(std::move(found));
  }

  /// Sets the name and the scopes, with those of a name such as `ns::f`.
  void place(DefaultArguments& found, size_t name) const {
    for (const Scope& scope : scopes_) {
      if (!scope.opening.empty()) found.scopes.push_back(scope.opening);
      found.name += scope.prefix;
    }
    size_t at = name;
    while (tokens_.match(at - 2, {":", ":"}) && tokens_[at - 3] != "void") at -= 3;
    for (; at < name; at += 3) {
      found.scopes.push_back("namespace " + std::string(tokens_[at]));
      (found.name += tokens_[at]) += "::";
    }
    found.name += tokens_[name];
  }

  const Tokens& tokens_;
  const std::set<std::string>* names_;
  std::vector<Scope> scopes_;
  size_t start_ = 0;  ///< these three are of the declaration that is being read
  Range template_;
  bool initializing_ = false;
  std::vector<DefaultArguments> found_;
};

}  // namespace

std::vector<DefaultArguments> find_default_arguments(const Tokens& tokens,
                                                     const std::set<std::string>& names) {
  return DefaultFinder(tokens, &names).run();
}

std::vector<DefaultArguments> find_kernel_templates(const Tokens& tokens) {
  return DefaultFinder(tokens, nullptr).run();
}

void add_default_arguments(Unit& unit, std::string_view preprocessed, const Workspace& workspace) {
  std::set<std::string> names;
  for (const KernelInfo& kernel : unit.kernels) {
    if (!kernel.variable) names.emplace(stem(kernel.name));
  }
  const Tokens tokens(preprocessed,
                      [&](const std::string& file) { return unit.own_path(file, workspace); });
  for (const DefaultArguments& found : find_default_arguments(tokens, names)) {
    for (KernelInfo& kernel : unit.kernels) {
      const size_t arguments = kernel.name.find('<');
      if (!kernel.variable && kernel.name.substr(0, arguments) == found.name &&
          kernel.parameters.size() == found.parameters.size() &&
          (arguments == std::string::npos) == found.template_parameters.empty())
        kernel.defaults.push_back(found);
    }
  }
}

}  // namespace kp
