#include "toolchain/source_text.hpp"

#include <algorithm>

#include "model/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "toolchain/include_names.hpp"

namespace kp {
namespace {

constexpr std::string_view kernel_keyword = "__global__";

std::set<std::string> files_of(const Recipe& recipe, const std::string& source) {
  return reachable_files(Strings{source} + recipe.pre_includes,
                         recipe.include_dirs + recipe.system_include_dirs)
      .value_or(std::set{source});
}

struct KernelText {
  Strings heads;            ///< of the definitions, from the keyword to the body
  bool has_macros = false;  ///< which may stand for the keyword
};

KernelText kernel_text(const std::string& file) {
  const std::string text = read_file(file);
  KernelText found;
  for (size_t at = 0; (at = text.find(kernel_keyword, at)) != std::string::npos; ++at) {
    const size_t line = text.rfind('\n', at) + 1;
    const std::string_view before = trim(std::string_view(text).substr(line, at - line));
    if (before.starts_with('#')) {
      found.has_macros = found.has_macros || split(before, "# \t").size() > 1;
    } else if (const size_t end = text.find_first_of(";{", at);
               end != std::string::npos && text[end] == '{' && !before.starts_with('*') &&
               before.find("//") == std::string_view::npos) {
      found.heads.push_back(text.substr(at, end - at));
    }
  }
  return found;
}

const char* wide_encoding(std::string_view text) {
  using namespace std::string_view_literals;
  if (text.starts_with("\xFF\xFE\0\0"sv) || text.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) return "UTF-16";
  // With no byte order mark, every other byte of its first characters is zero.
  return text.size() >= 4 && std::ranges::count(text.substr(0, 4), '\0') == 2 &&
                 (text[0] == 0) == (text[2] == 0)
             ? "UTF-16"
             : nullptr;
}

/// nvcc hands a .cpp file to the host compiler. One that is written as CUDA is compiled as that.
std::vector<FileKind> languages_to_try(const Recipe& recipe, const std::string& source) {
  const FileKind kind = recipe.all_cuda ? FileKind::cuda : kind_of_file(source);
  if (kind != FileKind::cpp) return {kind};
  const CudaUse use = cuda_use(recipe, source);
  if (use == CudaUse::none) return {FileKind::cpp, FileKind::cuda};
  if (use == CudaUse::certain || recipe.sources.size() == 1) return {FileKind::cuda};
  return {FileKind::cuda, FileKind::cpp};
}

}  // namespace

CudaUse cuda_use(const Recipe& recipe, const std::string& source) {
  if (!kernel_text(source).heads.empty()) return CudaUse::certain;
  const std::string text = read_file(source);
  for (const char* word : {"__device__", "__constant__", "__managed__", "<<<", "KERNPORT_CPU"}) {
    if (text.find(word) != std::string::npos) return CudaUse::possible;
  }
  for (const std::string& file : files_of(recipe, source)) {
    const KernelText kernels = kernel_text(file);
    if (kernels.has_macros || !kernels.heads.empty()) return CudaUse::possible;
  }
  return CudaUse::none;
}

size_t source_of_instance(const Recipe& recipe, const std::string& instance) {
  if (recipe.sources.size() == 1) return 0;
  const std::string name(trim(stem(instance)));
  for (size_t index = 0; index < recipe.sources.size(); ++index) {
    for (const std::string& file : files_of(recipe, recipe.sources[index])) {
      for (const std::string& head : kernel_text(file).heads) {
        if (std::ranges::count(split(head, " \t\r\n():"), name) > 0) return index;
      }
    }
  }
  return 0;
}

void require_readable_encoding(const Recipe& recipe, const std::string& source) {
  for (const std::string& file : files_of(recipe, source)) {
    if (const char* encoding = wide_encoding(read_file(file))) {
      fail(KP_COMPILE_ERROR,
           "cannot compile {}: it is {}, which the compilers do not read. Save it as UTF-8.", file,
           encoding);
    }
  }
}

void compile_in_its_language(const Recipe& recipe, const std::string& source,
                             const std::function<void(FileKind)>& compile) {
  std::exception_ptr first_failure;
  for (const FileKind language : languages_to_try(recipe, source)) {
    try {
      compile(language);
      return;
    } catch (const Error& error) {
      if (error.status() != KP_COMPILE_ERROR) throw;
      if (!first_failure) first_failure = std::current_exception();
    }
  }
  require_readable_encoding(recipe, source);
  std::rethrow_exception(first_failure);
}

}  // namespace kp
