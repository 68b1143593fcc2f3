#include "cache/recipe.hpp"

#include <algorithm>
#include <functional>
#include <optional>

#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

/// Whether `text` is one or more of letters, digits, '_' and the `others`.
bool is_made_of(std::string_view text, std::string_view others) {
  return !text.empty() && std::ranges::all_of(text, [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           others.find(c) != std::string_view::npos;
  });
}

std::string plain(const std::string& text, const char* what) {
  if (!is_shell_plain(text)) {
    fail(KP_ARGUMENT_ERROR, "the {} {} has a character that nvcc would hand to a shell", what,
         text);
  }
  return text;
}

std::string checked_source(const std::string& path) {
  require_regular_file(path);
  const fs::path suffix = fs::path(path).extension();
  if (suffix != ".cu" && suffix != ".cpp" && suffix != ".cc" && suffix != ".cxx" &&
      suffix != ".o") {
    fail(KP_ARGUMENT_ERROR,
         "{} is not a source or an object: those end in .cu, .cpp, .cc, .cxx or .o", path);
  }
  return fs::absolute(path);
}

/// The name goes into generated source, so it must be one name and nothing more.
std::string checked_instance(const std::string& name) {
  const std::string head = name.substr(0, name.find('<'));
  const bool is_name = is_made_of(head.substr(0, head.find_last_not_of(' ') + 1), ":") &&
                       is_made_of(name, " :<>,*&()[].+-") && name.ends_with('>');
  int depth = 0;
  const bool stays_open = std::ranges::all_of(name, [&](char c) {
    return (depth += static_cast<int>(c == '(') - static_cast<int>(c == ')')) >= 0;
  });
  if (!is_name || !stays_open || depth != 0) {
    fail(KP_ARGUMENT_ERROR, "cannot instantiate \"{}\": give a name such as scale<float, 4>", name);
  }
  return name;
}

/// One of nvcc's options that take a value.
struct ValueFlag {
  std::string_view short_name;
  std::string_view long_name;
  std::function<void(const std::string&)> take;

  /// The value in `word`; "" if the next word is the value; none if `word` is another option.
  [[nodiscard]] std::optional<std::string> match(const std::string& word) const {
    for (const std::string_view name : {long_name, short_name}) {
      if (!word.starts_with(name)) continue;
      std::string rest = word.substr(name.size());
      if (rest.starts_with('=')) return rest.substr(1);
      if (rest.empty() || name.size() == 2) return rest;
    }
    return std::nullopt;
  }
};

}  // namespace

bool is_shell_plain(std::string_view text) {
  return text.find_first_of(" \t\r\n\"'`$\\;&|<>(){}[]*?!#~") == std::string_view::npos;
}

Recipe::Recipe(const BuildOptions& options)
    : exports(options.exports), host_compiler(environment("NVCC_CCBIN")) {
  for (const std::string& source : options.sources) {
    (source.ends_with(".o") ? objects : sources).push_back(checked_source(source));
  }
  if (sources.empty()) fail(KP_ARGUMENT_ERROR, "there is no source file, only objects");
  for (const std::string& folder : options.include_dirs)
    include_dirs.push_back(fs::absolute(folder));
  for (const std::string& definition : options.defines) add_macro("-D", definition);
  for (const std::string& name : options.libraries) libraries.push_back(plain(name, "library"));
  for (const std::string& name : options.instantiate) instantiate.push_back(checked_instance(name));
  for (const std::string& name : split(join(options.architectures, ","), ","))
    add_architecture(name);
  set_targets(split(join(options.targets, ","), ","));
  take_flags(split(environment("NVCC_PREPEND_FLAGS"), " \t\n"));
  take_flags(options.nvcc_flags);
  take_flags(split(environment("NVCC_APPEND_FLAGS"), " \t\n"));
}

void Recipe::add_architecture(const std::string& name) {
  const std::string code = name.starts_with("sm_") || name.starts_with("compute_")
                               ? name.substr(name.find('_') + 1)
                               : name;
  const size_t digits = std::min(code.find_first_not_of("0123456789"), code.size());
  const std::string suffix = code.substr(digits);
  if (digits < 2 || digits > 3 || (!suffix.empty() && suffix != "a" && suffix != "f")) {
    fail(KP_ARGUMENT_ERROR, "\"{}\" is not a GPU architecture, such as sm_90", name);
  }
  add_once(architectures, code);
  std::ranges::sort(architectures, {},
                    [](const std::string& a) { return std::pair(std::stoi(a), a); });
}

void Recipe::add_macro(const char* flag, const std::string& definition) {
  const std::string head = definition.substr(0, definition.find('='));
  const std::string name = head.substr(0, head.find('('));
  const std::string list = head.substr(name.size());
  const bool is_list =
      list == "()" || (list.ends_with(')') && is_made_of(list.substr(1, list.size() - 2), ", ."));
  if (!is_made_of(name, "") || (name[0] >= '0' && name[0] <= '9') || (!list.empty() && !is_list) ||
      definition.find_first_of("\r\n") != std::string::npos) {
    fail(KP_ARGUMENT_ERROR, "cannot define \"{}\": give NAME or NAME=VALUE, on one line",
         definition);
  }
  macros.push_back(flag + definition);
}

void Recipe::set_targets(const Strings& targets) {
  if (targets.empty()) return;
  cuda = cpu = false;
  for (const std::string& target : targets) {
    if (target != "cuda" && target != "cpu") {
      fail(KP_ARGUMENT_ERROR, "unknown target \"{}\". The targets are cuda and cpu.", target);
    }
    (target == "cuda" ? cuda : cpu) = true;
  }
}

void Recipe::take_flags(const Strings& flags) {
  using Text = const std::string&;
  const auto path_in = [](Strings& list) {
    return [&list](Text v) { list.push_back(fs::absolute(v)); };
  };
  const auto use_arch = [](Text) {
    fail(KP_ARGUMENT_ERROR, "name architectures with arch, as sm_90");
  };
  const std::vector<ValueFlag> known{
      {"-I", "--include-path", path_in(include_dirs)},
      {"-isystem", "--system-include", path_in(system_include_dirs)},
      {"-include", "--pre-include", path_in(pre_includes)},
      {"-L", "--library-path", path_in(library_dirs)},
      {"-D", "--define-macro", [this](Text v) { add_macro("-D", v); }},
      {"-U", "--undefine-macro", [this](Text v) { add_macro("-U", v); }},
      {"-l", "--library", [this](Text v) { libraries.push_back(plain(v, "library")); }},
      {"-std", "--std", [this](Text v) { standard = plain(v, "standard"); }},
      {"-ccbin", "--compiler-bindir", [this](Text v) { host_compiler = v; }},
      {"-arch", "--gpu-architecture",
       [this](Text v) {
         if (v != "native") add_architecture(v);
       }},
      {"-rdc", "--relocatable-device-code", [this](Text v) { relocatable = v == "true"; }},
      {"-gencode", "--generate-code", use_arch},
      {"-code", "--gpu-code", use_arch},
      {"-Xcompiler", "--compiler-options",
       [this](Text v) { host_flags = host_flags + split(v, ", "); }},
      {"-Xlinker", "--linker-options",
       [this](Text v) { linker_flags = linker_flags + split(v, ","); }},
      {"-Xptxas", "--ptxas-options",
       [this](Text v) { nvcc_flags.insert(nvcc_flags.end(), {"-Xptxas", plain(v, "flag")}); }},
  };
  for (auto word = flags.begin(); word != flags.end(); ++word) {
    const auto flag =
        std::ranges::find_if(known, [&](auto& f) { return f.match(*word).has_value(); });
    // These are not -l with a library's name.
    if (flag == known.end() || *word == "-lineinfo" || *word == "-lto" || *word == "-ldir") {
      debug = debug || *word == "-G" || *word == "--device-debug";
      nvcc_flags.push_back(plain(*word, "flag"));
      continue;
    }
    std::string value = flag->match(*word).value_or("");
    if (value.empty()) {
      if (word + 1 == flags.end()) fail(KP_ARGUMENT_ERROR, "the flag {} needs a value", *word);
      value = *++word;
    }
    flag->take(value);
  }
}

Strings Recipe::words() const {
  Strings all{standard,
              host_compiler,
              cuda ? "cuda" : "",
              cpu ? "cpu" : "",
              relocatable ? "rdc" : "",
              from_text ? "text" : ""};
  for (const Strings* list : {&sources, &objects, &include_dirs, &system_include_dirs,
                              &pre_includes, &macros, &library_dirs, &libraries, &architectures,
                              &instantiate, &exports, &nvcc_flags, &host_flags, &linker_flags}) {
    all.push_back(std::to_string(list->size()));
    all.insert(all.end(), list->begin(), list->end());
  }
  return all;
}

}  // namespace kp
