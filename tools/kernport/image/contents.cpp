#include "image/contents.hpp"

#include <algorithm>
#include <span>

#include "image/cubin.hpp"
#include "image/narrowing.hpp"
#include "model/fatbin.hpp"
#include "signature/declaration.hpp"
#include "signature/names.hpp"
#include "signature/ptx_state.hpp"
#include "support/elf_check.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace kp {
namespace {

/// The compiler's own, those of the toolkit's headers, and the statics of functions.
bool is_hidden_variable(std::string_view name) {
  constexpr std::array prefixes{"$",   "__nv",   "__cudart", "__unnamed", "__const_$",
                                "__T", "cuda::", "thrust::", "cub::",     "vtable for "};
  return name.find(")::") != std::string_view::npos ||
         std::ranges::any_of(prefixes,
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

/// Gathers one module's entries, by symbol, from each of its forms.
class Gatherer {
 public:
  template <class Form>
  void add(const Form& form) {
    for (const auto& [symbol, entry] : form.entries) {
      std::vector<ParameterInfo> parameters;
      for (const SharedType& type : entry.parameters) parameters.push_back(size_only(type));
      const auto [found, added] = entries_.try_emplace(symbol);
      KernelInfo& kernel = found->second;
      if (added) kernel.parameters = parameters;
      narrow(kernel.parameters, parameters);
      const auto name = demangle_function(symbol);
      kernel.name = name ? name->name : symbol;
      kernel.max_threads = entry.max_threads;
      kernel.required = entry.required;
    }
    for (const auto& [symbol, type] : form.variables) {
      const std::string name = demangle(symbol);
      if (is_hidden_variable(name)) continue;
      const auto [found, added] = entries_.try_emplace(symbol);
      KernelInfo& variable = found->second;
      if (added) variable = {.name = name, .variable = true, .result = size_only(type)};
      if (variable.variable) narrow(variable.result, size_only(type));
    }
  }

  void add(const DebugInfo& debug) {
    std::erase_if(entries_, [&](const auto& each) { return debug.unwanted.contains(each.first); });
    for (auto& [symbol, entry] : entries_) {
      const auto& entities = entry.variable ? debug.variables : debug.functions;
      const auto found = entities.find(entry.variable ? entry.name : symbol);
      if (found == entities.end()) continue;
      entry.line = found->second.line;
      if (entry.variable) narrow(entry.result, found->second.result);
      narrow(entry.parameters, found->second.parameters);
    }
  }

  void finish(size_t module, std::vector<KernelInfo>& out) {
    const auto first = static_cast<std::ptrdiff_t>(out.size());
    for (auto& [symbol, entry] : entries_) {
      if (const auto name = entry.variable ? std::nullopt : demangle_function(symbol);
          name && !name->parameters.empty())
        narrow(entry.parameters, read_parameters(name->parameters));
      entry.symbol = symbol;
      entry.module = module;
      out.push_back(std::move(entry));
    }
    std::ranges::stable_sort(out.begin() + first, out.end(), {}, &KernelInfo::line);
  }

 private:
  std::map<std::string, KernelInfo> entries_;
};

}  // namespace

ImageContents::ImageContents(const std::string& bytes) {
  if (bytes.starts_with(fatbin_magic)) {
    add_fatbin(bytes, 0);
    return;
  }
  std::string copy = bytes;
  const auto sections = ElfFile(copy).sections();
  const auto section = std::ranges::find(sections, fatbin_section, &ElfFile::Section::name);
  if (section == sections.end()) {
    const bool cubin = bytes.starts_with(ELFMAG);
    add_module(cubin ? bytes : "", cubin ? "" : bytes);
    modules.push_back({0, bytes.size()});
    return;
  }
  // One fatbin for each source file, with zeros between them.
  const std::string_view all =
      std::string_view(bytes).substr(0, section->header.sh_offset + section->header.sh_size);
  for (size_t at = section->header.sh_offset; (at = all.find_first_not_of('\0', at)) < all.size();
       at += modules.back().size)
    add_fatbin(all, at);
  // A template's instance is in each module that uses it.
  std::set<std::string> seen;
  std::erase_if(entries, [&](const KernelInfo& entry) {
    return !entry.variable && entry.name.ends_with('>') && !seen.insert(entry.symbol).second;
  });
}

ImageContents::ImageContents(const std::string& code, const DebugInfo& debug) {
  const bool cubin = code.starts_with(ELFMAG);
  add_module(cubin ? code : "", cubin ? "" : code, &debug);
  modules.push_back({0, code.size()});
}

void ImageContents::add_fatbin(std::string_view bytes, size_t offset) {
  const Fatbin fatbin(bytes.substr(offset));
  if (fatbin.items.empty()) fail(KP_LIBRARY_ERROR, "its fatbin has neither PTX nor a cubin");
  std::string cubin;
  std::string ptx;
  for (const Fatbin::Item& item : fatbin.items) {
    add_once(architectures, item.architecture);
    if (std::string& code = item.is_ptx ? ptx : cubin; code.empty()) code = item.unpack();
  }
  add_module(std::move(cubin), ptx);
  modules.push_back({offset, fatbin.size});
}

void ImageContents::add_module(std::string cubin, const std::string& ptx, const DebugInfo* debug) {
  const bool childless = !calls_device_runtime(cubin) && !calls_device_runtime(ptx);
  const size_t first = entries.size();
  Gatherer gatherer;
  if (!ptx.empty()) {
    const PtxModule module(ptx);
    gatherer.add(module);
    if (architectures.empty())
      architectures = {"compute" + module.target.substr(module.target.find('_'))};
    if (!module.toolkit_version.empty()) toolkit = module.toolkit_version;
  }
  if (!cubin.empty()) {
    const ElfFile file(cubin);
    require_whole(file, cubin.size());
    const CubinModule module(file);
    gatherer.add(module);
    if (architectures.empty()) architectures = {module.target};
    if (!debug && module.has_debug_info)
      gatherer.add(DebugInfo(file, [](const std::string&) { return true; }));
  }
  if (debug) gatherer.add(*debug);
  gatherer.finish(modules.size(), entries);
  for (KernelInfo& entry : std::span(entries).subspan(first)) entry.childless = childless;
}

}  // namespace kp
