#include <algorithm>
#include <unordered_map>

#include "ptx/constant.hpp"
#include "ptx/reader.hpp"
#include "ptx/variables.hpp"
#include "support/error.hpp"

namespace kp::ptx {
namespace {

/// The banner is among the comments before `.version`.
std::string_view toolkit_in(std::string_view head) {
  constexpr std::string_view banner = "// Cuda compilation tools, release ";
  const size_t at = head.find(banner);
  if (at == std::string_view::npos) return {};
  head.remove_prefix(at + banner.size());
  return head.substr(0, head.find_first_of(",\n"));
}

class ModuleReader {
 public:
  explicit ModuleReader(std::string_view text) : text_(text), tokens_(text, 1) {}

  Module read() && {
    if (tokens_.peek() != ".version")
      fail(KP_LIBRARY_ERROR, "it is not PTX, which starts with .version");
    module_.toolkit = toolkit_in({text_.data(), tokens_.take().data()});
    module_.version = tokens_.take(Tokens::Kind::number, "a version");
    while (tokens_.kind() != Tokens::Kind::end) read_directive();
    if (module_.target.empty()) fail(KP_LIBRARY_ERROR, "its PTX has no .target");
    return std::move(module_);
  }

 private:
  void read_directive() {
    Linkage linkage = Linkage::internal;
    while (const auto stated = take_linkage(tokens_)) linkage = *stated;
    if (const auto space = take_state_space(tokens_)) {
      for (Variable& variable : read_variables(tokens_, *space, linkage))
        module_.variables.push_back(std::move(variable));
      return;
    }
    if (tokens_.take_if(';')) return;
    const std::string_view directive = tokens_.take(Tokens::Kind::directive, "a directive");
    if (directive == ".entry" || directive == ".func") {
      add(read_function(directive == ".entry", linkage));
    } else if (directive == ".target") {
      read_target();
    } else if (directive == ".address_size") {
      module_.address_size = read_literal(tokens_);
    } else if (directive == ".file") {
      read_file();
    } else if (directive == ".alias") {
      const std::string_view alias = tokens_.take(Tokens::Kind::word, "a name");
      tokens_.expect(',');
      module_.aliases[alias] = tokens_.take(Tokens::Kind::word, "a name");
      tokens_.expect(';');
    } else if (directive == ".section") {
      while (!tokens_.at('{')) tokens_.take();
      tokens_.take_block();
    } else {
      skip_arguments();
    }
  }

  /// Of `.pragma`, and of a directive that a later PTX has added.
  void skip_arguments() {
    while (tokens_.kind() != Tokens::Kind::directive && tokens_.kind() != Tokens::Kind::end)
      tokens_.at('{') ? tokens_.take_block() : tokens_.take();
  }

  void read_target() {
    do {
      const std::string_view word = tokens_.take(Tokens::Kind::word, "a target");
      if (module_.target.empty() && (word.starts_with("sm_") || word.starts_with("compute_")))
        module_.target = word;
    } while (tokens_.take_if(','));
  }

  /// LLVM may give the directory as a string of its own.
  void read_file() {
    std::string& path = module_.files[read_literal(tokens_)];
    path = tokens_.take_string();
    if (tokens_.kind() == Tokens::Kind::string) {
      const std::string name = tokens_.take_string();
      path = name.starts_with('/') || path.empty() ? name : path + '/' + name;
    }
    while (tokens_.take_if(',')) tokens_.take_number();
  }

  std::vector<Variable> read_parameters() {
    std::vector<Variable> parameters;
    if (!tokens_.take_if('(')) return parameters;
    while (!tokens_.take_if(')')) {
      if (!parameters.empty()) tokens_.expect(',');
      parameters.push_back(read_parameter(tokens_));
    }
    return parameters;
  }

  Function::Size read_size() {
    Function::Size size{1, 1, 1};
    for (uint32_t& length : size) {
      length = std::max(read_literal(tokens_), 1U);
      if (!tokens_.take_if(',')) break;
    }
    return size;
  }

  Function read_function(bool is_kernel, Linkage linkage) {
    Function function;
    function.is_kernel = is_kernel;
    function.linkage = linkage;
    take_attributes(tokens_);
    if (!is_kernel) function.results = read_parameters();
    function.name = tokens_.take(Tokens::Kind::word, "a name");
    function.parameters = read_parameters();
    while (!tokens_.at('{')) {
      if (tokens_.take_if(';')) return function;
      if (tokens_.peek() == ".entry" || tokens_.peek() == ".func")
        tokens_.refuse_instead_of("';' or a body");
      const std::string_view token = tokens_.take();
      if (token == ".pragma") tokens_.skip_statement();
      if (token == ".maxntid") function.max_threads = read_size();
      if (token == ".reqntid") function.required_block = read_size();
      if (token == ".reqnctapercluster") function.required_cluster = read_size();
      if (token == ".blocksareclusters") function.blocks_are_clusters = true;
    }
    function.body_line = tokens_.line();
    function.body = tokens_.take_block();
    return function;
  }

  void add(Function function) {
    const auto [place, is_new] = indexes_.try_emplace(function.name, module_.functions.size());
    if (is_new) {
      module_.functions.push_back(std::move(function));
    } else if (!function.body.empty()) {
      Function& earlier = module_.functions[place->second];
      if (!earlier.body.empty()) {
        fail(KP_LIBRARY_ERROR, "its PTX defines {} twice, in lines {} and {}", function.name,
             earlier.body_line, function.body_line);
      }
      earlier = std::move(function);
    }
  }

  std::string_view text_;
  Tokens tokens_;
  Module module_;
  std::unordered_map<std::string_view, size_t> indexes_;  ///< of module_.functions
};

}  // namespace

Module read_module(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  if (text.size() > max_text_size)
    fail(KP_LIBRARY_ERROR, "its PTX has more than {} bytes, which is the limit", max_text_size);
  return ModuleReader(text).read();
}

}  // namespace kp::ptx
