#include "targets/nvrtc/quick_build.hpp"

#include <algorithm>

#include "image/contents.hpp"
#include "model/names.hpp"
#include "model/templates.hpp"
#include "signature/kernel_templates.hpp"
#include "signature/names.hpp"
#include "signature/probe.hpp"
#include "signature/ptx.hpp"
#include "signature/ptx_state.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "targets/nvrtc/declarations.hpp"
#include "targets/nvrtc/headers.hpp"
#include "targets/nvrtc/nvrtc.hpp"
#include "toolchain/include_names.hpp"
#include "toolchain/macros.hpp"
#include "toolchain/source_text.hpp"
#include "toolchain/workspace.hpp"

namespace kp {
namespace {

bool needs_nvcc(const Recipe& recipe) {
  return (recipe.cuda && (recipe.cpu || recipe.architectures.size() != 1)) || recipe.relocatable ||
         !recipe.libraries.empty() || !recipe.exports.empty() || !recipe.pre_includes.empty() ||
         recipe.sources.size() + recipe.objects.size() > 1;
}

/// What nvcc is usually given, and NVRTC does unasked.
bool is_nvrtc_default(const std::string& flag) {
  return flag.starts_with("-O") || flag.ends_with("-relaxed-constexpr") ||
         flag.ends_with("extended-lambda");
}

/// nvcc preprocesses device code with the host compiler, so most of that one's flags may bear on
/// it.
bool is_for_host_code_alone(const std::string& flag) {
  return optimises_or_reports(flag) || flag == "-fPIC" || flag == "-fpic" || flag == "-pthread" ||
         flag.starts_with("-fvisibility");
}

std::string source_text(const Recipe& recipe) {
  const std::string text = read_file(recipe.sources[0]);
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  // PTX cannot hold these characters in a file's name.
  std::string name = recipe.from_text ? inline_label : recipe.sources[0];
  std::ranges::replace_if(
      name, [](char c) { return c == '"' || c == '\\' || c == '\r' || c == '\n'; }, '_');
  return fmt::format("{}#line 1 \"{}\"\n{}", macro_directives(recipe.macros), name,
                     text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
}

/// Whether debug information has told all of it. It only names a struct that no code looks into.
bool is_whole(const TypeInfo& type) {
  const auto whole = [](const SharedType& part) { return !part || is_whole(*part); };
  return type.kind != any_bytes && type.kind != any_integer &&
         (type.kind != KP_TYPE_NAMED || type.size > 0) && whole(type.element) &&
         whole(type.definition) && std::ranges::all_of(type.members, whole, &MemberInfo::type);
}

bool is_told(const ParameterInfo& info) { return is_whole(*info.type); }

/// An enum with no stated integer is an int to NVRTC. GCC, and so nvcc, goes by its values.
constexpr const char* sign_test = R"(
template <class T> __device__ constexpr auto kernport_sign(int) -> decltype(T{0}, 0) {
  return (__underlying_type(T))-1 < 0;
}
template <class T> __device__ constexpr int kernport_sign(...) { return 2; })";

/// NVRTC takes the label for a relative path, and puts the current folder before it.
void drop_folder_of_label(std::string& ptx) {
  const std::string path_end = fmt::format("/{}\"", inline_label);
  for (size_t end = 0; (end = ptx.find(path_end)) != std::string::npos;) {
    const size_t start = ptx.rfind('"', end) + 1;
    ptx.erase(start, end + 1 - start);
  }
}

class QuickBuild {
 public:
  QuickBuild(const Recipe& recipe, const fs::path& library, bool is_alone)
      : recipe_(recipe),
        nvrtc_(library),
        is_alone_(is_alone),
        text_(source_text(recipe)),
        toolkit_folders_(nvrtc_include_folders(library)) {
    files_.toolkit_include = toolkit_folders_[0];
    folders_ = recipe.include_dirs + recipe.system_include_dirs;
    flags_ = Strings{"-std=" + recipe.standard} + macro_flags(recipe.macros) + recipe.nvcc_flags +
             recipe.code_flags_for_cpu();
    if (recipe.cpu) flags_.emplace_back("-DKERNPORT_CPU=1");
    for (const std::string& folder : folders_ + toolkit_folders_) flags_.push_back("-I" + folder);
    if (is_alone) std::erase_if(flags_, is_nvrtc_default);
  }

  /// What NVRTC said, if it has rejected the source.
  NvrtcCompile::Output rejected;
  /// The image is PTX, for a GPU that is later than NVRTC.
  bool leaves_ptx = false;

  std::optional<BuiltLibrary> run() {
    const auto headers = reachable_files(recipe_.sources, folders_);
    if (!headers && !is_alone_) return std::nullopt;
    files_.user = headers.value_or(std::set{recipe_.sources[0]});
    is_repeatable_ = headers.has_value();
    if (is_alone_)
      substitutes_ = substitute_headers(toolkit_folders_, found_names(files_.user, folders_));
    templates_ = templates_in(files_.user);
    text_ += "\n" + includes_for(recipe_.instantiate);
    for (const std::string& name : recipe_.instantiate) {
      const InstanceText instance = instance_text(templates_, name, addresses_.size());
      text_ += instance.declarations;
      addresses_.push_back(instance.address);
    }
    // This saves a tenth of the time, and lacks textures and the types that headers need.
    const bool small = text_.find("include") == std::string::npos;
    auto built = small ? attempt(flags_ + Strings{"--minimal"}) : std::nullopt;
    return built ? built : attempt(flags_);
  }

 private:
  [[nodiscard]] NvrtcCompile start(const Strings& flags, const std::string& more = "") const {
    std::error_code removed;
    return {nvrtc_,
            {recipe_.sources[0], text_ + more, flags, addresses_, substitutes_,
             fs::current_path(removed)}};
  }

  [[nodiscard]] Strings architecture_flag(const char* kind) const {
    return {fmt::format("-arch={}_{}", kind, probe_architecture(recipe_))};
  }

  [[nodiscard]] Strings cpu_flags() const {
    Strings flags{fmt::format("-arch=compute_{}", cpu_architecture)};
    if (!recipe_.has_debug_cpu_code()) flags.emplace_back("-lineinfo");
    if (recipe_.check) flags.emplace_back("-Xnvvm=-opt=0");  // undocumented, like nvcc's
    return flags;
  }

  std::optional<BuiltLibrary> attempt(const Strings& flags) {
    const Strings with_types = recipe_.debug && !recipe_.check ? Strings() : Strings{"-G"};
    const auto pending_code = start(flags + (recipe_.cpu ? cpu_flags() : architecture_flag("sm")));
    const auto pending_twin = start(flags + with_types + architecture_flag("sm"));
    auto twin = pending_twin.get();
    if (twin.cubin.empty()) {
      rejected = std::move(twin);
      return std::nullopt;
    }
    const PtxModule twin_module(twin.ptx);
    const auto debug = read_types(ElfFile(twin.cubin), twin_module, flags);
    auto code = pending_code.get();
    if (!code.compiled) rejected = code;
    if (!code.compiled || !debug) return std::nullopt;
    if (recipe_.cpu) drop_folder_of_label(code.ptx);

    const std::string& image = recipe_.cpu || leaves_ptx ? code.ptx : code.cubin;
    ImageContents contents(image, *debug);
    const PtxModule ptx(code.ptx);
    contents.toolkit = ptx.toolkit_version;
    std::erase_if(contents.entries, [&](const KernelInfo& entry) {
      if (!entry.variable) return false;
      const auto found = debug->variables.find(entry.name);
      return found == debug->variables.end() || is_host_constant(found->second, recipe_.sources[0]);
    });
    const PtxUses uses(twin.ptx);
    const auto stateful = uses.functions_with_state();
    Strings variables = debug->variable_symbols();
    for (const KernelInfo& each : writable_statics(twin_module)) variables.push_back(each.symbol);
    const auto with_variables = uses.functions_with(variables);
    for (KernelInfo& entry : contents.entries) {
      if (!is_alone_ && (entry.variable ? !is_told(entry.result) : !is_complete(entry, *debug)))
        return std::nullopt;
      entry.check_build = recipe_.check;
      entry.self_contained = !stateful.contains(entry.symbol);
      entry.uses_variables = with_variables.contains(entry.symbol);
      for (size_t index = 0; index < code.instances.size(); ++index) {
        if (code.instances[index] == entry.symbol)
          entry.aliases.push_back(recipe_.instantiate[index]);
      }
    }
    const bool lacks_defaults = has_default_arguments(files_.user, contents.entries);
    std::ranges::move(writable_statics(ptx), std::back_inserter(contents.entries));
    std::ranges::move(template_entries(templates_), std::back_inserter(contents.entries));
    return BuiltLibrary{.bytes = contents.description(image),
                        .files = files_,
                        .repeatable = is_repeatable_,
                        .is_image = true,
                        .lacks_defaults = lacks_defaults};
  }

  /// Its debug information has none of them.
  [[nodiscard]] std::vector<KernelInfo> writable_statics(const PtxModule& ptx) const {
    std::vector<KernelInfo> found;
    for (const auto& [symbol, type] : ptx.variables) {
      const auto name = local_static_name(symbol);
      if (!name || is_const_static(files_.user, symbol)) continue;
      found.push_back({.symbol = symbol,
                       .name = *name,
                       .variable = true,
                       .result = {.type = share({any_bytes, type->size})},
                       .unlisted = true});
    }
    return found;
  }

  static bool is_complete(const KernelInfo& kernel, const DebugInfo& debug) {
    const auto found = debug.functions.find(kernel.symbol);
    return found != debug.functions.end() &&
           found->second.parameters.size() == kernel.parameters.size() &&
           std::ranges::count(found->second.parameters, nullptr, &ParameterInfo::type) == 0 &&
           std::ranges::all_of(kernel.parameters, is_told);
  }

  /// What the DWARF leaves open is put to the compiler, which answers in the sizes of arrays. That
  /// fails for a type in a namespace, which the DWARF names without it.
  std::optional<DebugInfo> read_types(const ElfFile& cubin, const PtxModule& ptx,
                                      const Strings& flags) const {
    const Wanted wanted = [&](const std::string& path) {
      return std::ranges::none_of(
                 toolkit_folders_,
                 [&](const std::string& folder) { return path.starts_with(folder); }) &&
             !path.ends_with("nvrtc_builtin_header.h");
    };
    const Wanted is_kernel = [&](const std::string& symbol) {
      return ptx.entries.contains(symbol);
    };
    const auto array_for = [](size_t index) { return fmt::format("kernport_answer_{}", index); };
    std::string questions;
    size_t count = 0;
    const Ask note = [&](const Question& question) {
      questions += fmt::format("\nstatic_assert(sizeof({0}) == {1}); __device__ char {2}[1 + {3}];",
                               question.name, question.size, array_for(count++),
                               question.topic == Question::alignment
                                   ? fmt::format("alignof({})", question.name)
                                   : fmt::format("kernport_sign<{}>(0)", question.name));
      return std::nullopt;
    };
    DebugInfo first(cubin, wanted, note, is_kernel);
    if (count == 0) return first;
    const auto answered =
        start(flags + architecture_flag("compute"), "\n" + (sign_test + questions)).get();
    if (!answered.compiled) return is_alone_ ? std::optional(std::move(first)) : std::nullopt;
    const PtxModule answers(answered.ptx);
    count = 0;
    const Ask answer = [&](const Question&) {
      return answers.variables.at(array_for(count++))->size - 1;
    };
    return DebugInfo(cubin, wanted, answer, is_kernel);
  }

  const Recipe& recipe_;
  fs::path nvrtc_;
  bool is_alone_;
  bool is_repeatable_ = true;
  std::string text_;
  Strings toolkit_folders_;
  std::map<std::string, std::string> substitutes_;
  KernelTemplates templates_;
  Strings addresses_;  ///< of the instances
  Strings folders_;
  Strings flags_;
  FilesRead files_;
};

}  // namespace

void expect_nvrtc_build() {
  const auto library = find_nvrtc(own_prefix());
  for (int count = 0; library && count < 2; ++count) NvrtcCompile::start_ahead(*library);
}

std::optional<BuiltLibrary> build_with_nvrtc(const Recipe& recipe) {
  const auto library =
      needs_nvcc(recipe) || !recipe.host_flags.empty() ? std::nullopt : find_nvrtc(own_prefix());
  return library ? QuickBuild(recipe, *library, false).run() : std::nullopt;
}

std::optional<BuiltLibrary> build_with_nvrtc_alone(const Recipe& recipe) {
  const auto library = needs_nvcc(recipe) ? std::nullopt : find_nvrtc(own_prefix());
  if (!library || !std::ranges::all_of(recipe.host_flags, is_for_host_code_alone))
    return std::nullopt;
  require_readable_encoding(recipe, recipe.sources[0]);
  QuickBuild first(recipe, *library, true);
  if (auto built = first.run()) return built;
  NvrtcCompile::Output rejected = first.rejected;
  const OfferedArchitectures offered{library->string(), rejected.architectures};
  const Recipe fitted = offered.numbers.empty() ? recipe : offered.fit(recipe);
  if (fitted.architectures != recipe.architectures) {
    QuickBuild second(fitted, *library, true);
    second.leaves_ptx = true;
    if (auto built = second.run()) return built;
    rejected = second.rejected;
  }
  const bool has_nvcc = find_nvcc(own_prefix()).has_value();
  fail(KP_COMPILE_ERROR,
       "cannot compile {}:\n{}\n\nNVRTC compiled it, because {} was not found. NVRTC takes no host "
       "code, and few of the C++ library's headers. For those: {}",
       recipe.sources[0], trim(rejected.log),
       has_nvcc ? host_compiler_name(recipe.host_compiler) : "nvcc",
       has_nvcc ? host_compiler_remedy : nvcc_remedy);
}

}  // namespace kp
