#include "model/cache/nvcc_flags.hpp"

#include <algorithm>
#include <boost/tokenizer.hpp>
#include <deque>
#include <functional>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

// Each of these lists has names between spaces.

/// Kernport chooses the steps, their files and the runtime, and links no intermediate code.
constexpr std::string_view dropped_switches =
    "-c --compile -shared --shared -link --link -dlink --device-link -dw --device-w -MD -MMD -MP "
    "--generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile "
    "--generate-dependency-targets -keep --keep -save-temps --save-temps -objtemp "
    "--objdir-as-tempdir -dlto --dlink-time-opt -lto --lto -gen-opt-lto --gen-opt-lto -noeh "
    "--no-exceptions -pie -no-pie -static -fwhole-program";
constexpr std::string_view dropped_options =
    "-o --output-file -odir --output-directory -MF --dependency-output -MT "
    "--dependency-target-name -keep-dir --keep-dir -t --threads -cudart --cudart -code --gpu-code";
constexpr std::string_view other_products =
    "-cuda --cuda -cubin --cubin -fatbin --fatbin -ptx --ptx -optix-ir --optix-ir -ltoir --ltoir "
    "-E --preprocess -M -MM -lib --lib -run --run -dryrun --dryrun";

constexpr std::string_view code_switches =
    "-G --device-debug -g --debug -pg --profile -lineinfo --generate-line-info -res-usage "
    "--resource-usage -src-in-ptx --source-in-ptx";
constexpr std::string_view code_options =
    "-O --optimize -Ofc --Ofast-compile -dopt --dopt -maxrregcount --maxrregcount -split-compile "
    "--split-compile -split-compile-extended --split-compile-extended -sanitize --sanitize "
    "-Xptxas --ptxas-options -Xnvlink --nvlink-options -Xfatbin --fatbin-options -Xcicc";

constexpr std::string_view nvcc_warnings =
    "all-warnings cross-execution-space-call reorder default-stream-launch missing-launch-bounds "
    "ext-lambda-captures-this deprecated-declarations";
/// Those of nvcc's own that begin as one of the host compiler's does.
constexpr std::string_view lookalikes =
    "-ftz -fmad -ftemplate-depth -ftemplate-backtrace-limit -fdevice-syntax-only "
    "-fdevice-time-trace -frandom-seed -forward-unknown-to-host-compiler "
    "-forward-unknown-to-host-linker -forward-unknown-opts -m -m64 -Wreorder "
    "-Wdefault-stream-launch -Wmissing-launch-bounds -Wext-lambda-captures-this "
    "-Wno-deprecated-declarations -Wno-deprecated-gpu-targets";

bool is_among(std::string_view names, const std::string& name) {
  return std::ranges::count(split(names, " "), name) > 0;
}

/// What nvcc passes on with -forward-unknown-to-host-compiler.
bool is_for_host_compiler(const std::string& name) {
  if (is_among(lookalikes, name)) return false;
  return is_among("-pthread -pedantic -pedantic-errors -pipe -rdynamic -s --coverage", name) ||
         (name.size() > 2 && name[0] == '-' &&
          std::string_view("fWmgO").find(name[1]) != std::string_view::npos);
}

/// The items of a list as nvcc and then its shell take them, with quotes and backslashes removed.
Strings items_of_list(const std::string& text, const char* separators) try {
  const boost::tokenizer items(text, boost::escaped_list_separator<char>("\\", separators, "\"'"));
  Strings all(items.begin(), items.end());
  std::erase(all, "");
  return all;
} catch (const boost::escaped_list_error&) {
  fail(KP_ARGUMENT_ERROR, "in the flag {}, a backslash escapes nothing", text);
}

/// As in -DA,B and -DA=1,B=2. In -DPAIR=1,2 and -DPAIR=1\,2, the comma is the value's.
Strings definitions_in(const std::string& text) {
  Strings all{""};
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "\\,") == 0) {
      all.back() += text[++at];
      continue;
    }
    if (text[at] == ',' && all.back().find_first_of("(\"'<{[") == std::string::npos) {
      const size_t name_end = text.find_first_not_of(
          "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_", at + 1);
      if (all.back().find('=') == std::string::npos ||
          (name_end < text.size() && text[name_end] == '=')) {
        all.emplace_back();
        continue;
      }
    }
    all.back() += text[at];
  }
  return all;
}

class FlagSorter {
 public:
  FlagSorter(Recipe& recipe, const Strings& words)
      : recipe_(recipe), words_(words.begin(), words.end()) {}

  void run() {
    while (!words_.empty()) {
      word_ = words_.front();
      words_.pop_front();
      name_ = word_.substr(0, word_.find('='));
      rest_ = word_.substr(name_.size());
      if (!take_by_name() && !take_attached()) take_other();
    }
  }

 private:
  /// The option's value, which follows "=" or the name, or is the next word.
  std::string value() {
    if (std::string own = rest_.substr(rest_.starts_with('=') ? 1 : 0); !own.empty()) return own;
    if (words_.empty()) fail(KP_ARGUMENT_ERROR, "the flag {} needs a value", word_);
    std::string next = std::move(words_.front());
    words_.pop_front();
    return next;
  }

  /// A comma parts two paths, unless it is in the name of one that exists.
  Strings paths() {
    const std::string text = value();
    return is_there(recipe_.directory / text) ? Strings{text} : split(text, ",");
  }

  void add_paths(Strings& list) {
    for (const std::string& path : paths()) list.push_back(recipe_.directory / path);
  }

  /// One that is not in the directory, such as cstdint, is left to the search for headers.
  void add_pre_includes() {
    for (const std::string& name : paths()) {
      const fs::path here = recipe_.directory / name;
      recipe_.pre_includes.push_back(is_there(here) ? here.native() : name);
    }
  }

  void add_macros(const char* flag) {
    for (const std::string& definition : definitions_in(value()))
      recipe_.add_macro(flag, definition);
  }

  void pass_on(Strings& list) {
    const bool for_a_tool = name_.starts_with("-X") || name_.ends_with("-options");
    for (const std::string& item : for_a_tool ? items_of_list(value(), ", ") : Strings{value()})
      list.push_back(name_ + "=" + require_shell_plain(item, "flag"));
  }

  void add_architecture(const std::string& name) {
    if (name == "native") return;
    const bool is_all = name == "all" || name == "all-major";
    recipe_.adapts_architectures |= is_all;
    for (const std::string& each : is_all ? common_architectures() : Strings{name})
      recipe_.add_architecture(each);
  }

  /// Its `arch` decides what the source sees. The code for that runs wherever its `code` would.
  void add_generated_code() {
    const std::string text = value();
    const Strings parts = split(text, "=,\"'\\");
    const auto key = std::ranges::find(parts, "arch");
    if (parts.end() - key < 2)
      fail(KP_ARGUMENT_ERROR, "{} needs a value such as arch=compute_90,code=sm_90, got {}", name_,
           text);
    recipe_.add_architecture(key[1]);
  }

  void add_options_files() {
    constexpr int most_files = 100;
    Strings files;
    add_paths(files);
    Strings words;
    for (const std::string& file : files) {
      if (++files_read_ > most_files)
        fail(KP_ARGUMENT_ERROR, "the options file {} names itself, or too many others", file);
      require_regular_file(file);
      words = words + items_of_list(read_file(file), " \t\r\n");
    }
    words_.insert(words_.begin(), words.begin(), words.end());
  }

  /// -Werror is nvcc's with the names of its own warnings, and else the host compiler's.
  void add_errors() {
    const std::string kinds = !rest_.empty()   ? rest_.substr(1)
                              : words_.empty() ? ""
                                               : words_.front();
    if (is_among(nvcc_warnings, kinds.substr(0, kinds.find(',')))) {
      pass_on(recipe_.code_flags);
    } else {
      recipe_.host_flags.push_back("-Werror" + rest_);
    }
  }

  bool take_by_name() {
    Recipe& to = recipe_;
    const std::vector<std::pair<std::string_view, std::function<void()>>> rules{
        {"-I --include-path", [&] { add_paths(to.include_dirs); }},
        {"-isystem --system-include", [&] { add_paths(to.system_include_dirs); }},
        {"-include --pre-include", [&] { add_pre_includes(); }},
        {"-L --library-path", [&] { add_paths(to.library_dirs); }},
        {"-D --define-macro", [&] { add_macros("-D"); }},
        {"-U --undefine-macro", [&] { add_macros("-U"); }},
        {"-l --library",
         [&] {
           to.libraries = to.libraries + split(require_shell_plain(value(), "library"), ",");
         }},
        {"-std --std",
         [&] { to.standard = replace_all(require_shell_plain(value(), "standard"), "gnu", "c"); }},
        {"-ccbin --compiler-bindir", [&] { to.host_compiler = value(); }},
        {"-arch --gpu-architecture", [&] { add_architecture(value()); }},
        {"-gencode --generate-code", [&] { add_generated_code(); }},
        {"-rdc --relocatable-device-code", [&] { to.relocatable = value() == "true"; }},
        {"-dc --device-c", [&] { to.relocatable = true; }},
        {"-x --x", [&] { to.all_cuda = value() == "cu"; }},
        {"-Xcompiler --compiler-options", [&] { add_host_flags(); }},
        {"-Xlinker --linker-options",
         [&] { to.linker_flags = to.linker_flags + split(value(), ","); }},
        {"-Xcudafe", [&] { pass_on(to.nvcc_flags); }},
        {"-optf --options-file", [&] { add_options_files(); }},
        {"-Werror --Werror", [&] { add_errors(); }},
        {"-ldir", [&] { pass_on(to.nvcc_flags); }},
        {code_options, [&] { pass_on(to.code_flags); }},
        {code_switches, [&] { add_code_switch(); }},
        {dropped_options, [&] { value(); }},
        {dropped_switches, [] {}},
        {other_products, [&] {
           fail(KP_ARGUMENT_ERROR, "the flag {} asks nvcc for something other than a library",
                word_);
         }}};
    const auto rule =
        std::ranges::find_if(rules, [&](const auto& each) { return is_among(each.first, name_); });
    if (rule != rules.end()) rule->second();
    return rule != rules.end();
  }

  void add_host_flags() {
    for (const std::string& flag : items_of_list(value(), ", ")) {
      if (!is_among("-c -shared -pie -no-pie -static -fwhole-program", flag))
        recipe_.host_flags.push_back(flag);
    }
  }

  void add_code_switch() {
    recipe_.debug = recipe_.debug || name_ == "-G" || name_ == "--device-debug";
    recipe_.code_flags.push_back(name_);
  }

  /// As in -Iinclude and -O3.
  bool take_attached() {
    const bool digit = word_.size() > 2 && word_[2] >= '0' && word_[2] <= '9';
    for (const std::string& name :
         split(digit ? "-I -L -D -U -l -O -t" : "-I -L -D -U -l -isystem", " ")) {
      if (!word_.starts_with(name)) continue;
      name_ = name;
      rest_ = word_.substr(name.size());
      return take_by_name();
    }
    return false;
  }

  void take_other() {
    if (is_for_host_compiler(name_)) {
      recipe_.host_flags.push_back(word_);
    } else {
      recipe_.nvcc_flags.push_back(require_shell_plain(word_, "flag"));
    }
  }

  Recipe& recipe_;
  std::deque<std::string> words_;
  std::string word_;
  std::string name_;  ///< these two make up word_
  std::string rest_;
  int files_read_ = 0;
};

}  // namespace

void take_nvcc_flags(Recipe& recipe, const Strings& words) { FlagSorter(recipe, words).run(); }

bool sets_device_optimization(const std::string& flag) {
  return is_among("-G --device-debug -dopt --dopt -Ofc --Ofast-compile",
                  flag.substr(0, flag.find('='))) ||
         flag.starts_with("-Xcicc=-O");
}

}  // namespace kp
