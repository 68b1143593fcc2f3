#include "model/cache/recipe.hpp"

#include <algorithm>
#include <map>

#include "model/cache/nvcc_flags.hpp"
#include "model/templates.hpp"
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

std::string checked_source(const fs::path& path) {
  require_regular_file(path);
  if (kind_of_file(path) == FileKind::other) {
    fail(KP_ARGUMENT_ERROR,
         "{} is not a source or an object: those end in .cu, .cuh, .cpp, .cc, .cxx, .c, .o or .a",
         path.string());
  }
  return path;
}

/// The name goes into generated source, so it must be one name and nothing more.
std::string checked_instance(const std::string& name) {
  const bool is_call = is_call_name(name);
  const std::string head = name.substr(0, name.find_first_of(is_call ? "<(" : "<"));
  const bool is_name = is_made_of(head.substr(0, head.find_last_not_of(' ') + 1), ":") &&
                       (is_call ? is_made_of(name.substr(0, name.size() - 1), " :<>,*&()[].+-=")
                                : is_made_of(name, " :<>,*&()[].+-") && name.ends_with('>'));
  int depth = 0;
  const bool stays_open = std::ranges::all_of(name, [&](char c) {
    return (depth += static_cast<int>(c == '(') - static_cast<int>(c == ')')) >= 0;
  });
  if (!is_name || !stays_open || depth != 0) {
    fail(KP_ARGUMENT_ERROR, "cannot instantiate \"{}\": give a name such as scale<float, 4>", name);
  }
  return name;
}

}  // namespace

FileKind kind_of_file(const fs::path& path) {
  static const std::map<std::string, FileKind> kinds{
      {".cu", FileKind::cuda},  {".cuh", FileKind::cuda}, {".h", FileKind::cuda},
      {".hpp", FileKind::cuda}, {".cpp", FileKind::cpp},  {".cc", FileKind::cpp},
      {".cxx", FileKind::cpp},  {".c++", FileKind::cpp},  {".c", FileKind::c},
      {".o", FileKind::object}, {".a", FileKind::archive}};
  std::string suffix = path.extension();
  if (suffix == ".C") return FileKind::cpp;
  for (char& c : suffix) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto found = kinds.find(suffix);
  return found == kinds.end() ? FileKind::other : found->second;
}

bool is_shell_plain(std::string_view text) {
  return text.find_first_of(" \t\r\n\"'`$\\;&|<>(){}[]*?!#~") == std::string_view::npos;
}

std::string require_shell_plain(const std::string& text, const char* what) {
  if (is_shell_plain(text)) return text;
  fail(KP_ARGUMENT_ERROR, "the {} {} has a character that nvcc would hand to a shell", what, text);
}

Recipe::Recipe(const BuildOptions& options)
    : directory(options.directory),
      exports(options.exports),
      host_compiler(environment("NVCC_CCBIN")),
      check(options.check) {
  std::error_code removed;
  if (directory.empty()) directory = fs::current_path(removed);
  for (const std::string& source : options.sources)
    (is_source(source) ? sources : objects).push_back(checked_source(directory / source));
  if (sources.empty()) fail(KP_ARGUMENT_ERROR, "there is no source file, only objects");
  for (const std::string& folder : options.include_dirs) include_dirs.push_back(directory / folder);
  for (const std::string& definition : options.defines) add_macro("-D", definition);
  for (const std::string& name : options.libraries)
    libraries.push_back(require_shell_plain(name, "library"));
  for (const std::string& name : options.instantiate) instantiate.push_back(checked_instance(name));
  for (const std::string& name : split(join(options.architectures, ","), ","))
    add_architecture(name);
  set_targets(split(join(options.targets, ","), ","));
  take_nvcc_flags(*this, split(environment("NVCC_PREPEND_FLAGS"), " \t\n"));
  take_nvcc_flags(*this, options.nvcc_flags);
  take_nvcc_flags(*this, split(environment("NVCC_APPEND_FLAGS"), " \t\n"));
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

Strings Recipe::code_flags_for_cpu() const {
  Strings flags = code_flags;
  if (check) std::erase_if(flags, sets_device_optimization);
  return flags;
}

Strings Recipe::words() const {
  Strings all{standard,
              host_compiler,
              cuda ? "cuda" : "",
              cpu ? "cpu" : "",
              relocatable ? "rdc" : "",
              all_cuda ? "cu" : "",
              from_text ? "text" : "",
              program ? "program" : "",
              check ? "check" : ""};
  for (const Strings* list :
       {&sources, &objects, &include_dirs, &system_include_dirs, &pre_includes, &macros,
        &library_dirs, &libraries, &architectures, &instantiate, &exports, &nvcc_flags, &code_flags,
        &host_flags, &linker_flags}) {
    all.push_back(std::to_string(list->size()));
    all.insert(all.end(), list->begin(), list->end());
  }
  return all;
}

}  // namespace kp
