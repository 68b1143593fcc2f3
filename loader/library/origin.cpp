#include "library/origin.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "support/elf_check.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

template <class T>
std::string_view bytes_of(const T* first, size_t count) {
  return {reinterpret_cast<const char*>(first), count * sizeof(T)};
}

std::string library_that_needs(const Needs& needs) {
  std::string strings(1, '\0');
  std::vector<Elf64_Dyn> entries;
  const auto add = [&](Elf64_Sxword tag, const std::string& text) {
    entries.push_back({tag, {strings.size()}});
    strings += text + '\0';
  };
  for (const std::string& name : needs.libraries) add(DT_NEEDED, name);
  add(needs.path_kind, needs.search_path);

  struct Head {
    Elf64_Ehdr file;
    std::array<Elf64_Phdr, 3> segments;
    Elf64_Sym no_symbol;
  } head{own_elf_header()};
  const size_t entries_size = (entries.size() + 4) * sizeof(Elf64_Dyn);
  const size_t size = sizeof head + entries_size + strings.size();
  entries.insert(entries.end(), {{DT_STRTAB, {sizeof head + entries_size}},
                                 {DT_STRSZ, {strings.size()}},
                                 {DT_SYMTAB, {offsetof(Head, no_symbol)}},
                                 {DT_NULL, {0}}});
  head.file.e_type = ET_DYN;
  head.file.e_entry = head.file.e_shoff = head.file.e_shnum = head.file.e_shstrndx = 0;
  head.file.e_phoff = offsetof(Head, segments);
  head.file.e_phnum = head.segments.size();
  constexpr Elf64_Word data = PF_R | PF_W;
  head.segments = {{
      {PT_LOAD, data, 0, 0, 0, size, size, static_cast<Elf64_Xword>(getpagesize())},
      {PT_DYNAMIC, data, sizeof head, sizeof head, sizeof head, entries_size, entries_size, 8},
      {PT_GNU_STACK, data},
  }};
  return std::string(bytes_of(&head, 1)).append(bytes_of(entries.data(), entries.size())) + strings;
}

void require_whole_file(const fs::path& path) try {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing) || access(path.c_str(), R_OK) != 0) return;
  const File file(path, O_RDONLY);
  if (const ElfFile elf(file); elf.get()) require_whole(elf, fs::file_size(path));
} catch (const Error& error) {
  fail(error.status(), "it needs {}, and {}", path.string(), error.what());
}

}  // namespace

Needs::Needs(const ElfFile& library) {
  for (const ElfFile::Section& section : library.sections()) {
    if (section.header.sh_type != SHT_DYNAMIC) continue;
    Elf_Data* entries = elf_getdata(section.handle, nullptr);
    GElf_Dyn entry{};
    for (int index = 0; gelf_getdyn(entries, index, &entry) && entry.d_tag != DT_NULL; ++index) {
      const char* text = elf_strptr(library.get(), section.header.sh_link, entry.d_un.d_val);
      if (!text) continue;
      if (entry.d_tag == DT_NEEDED) libraries.emplace_back(text);
      if (entry.d_tag != DT_RUNPATH && (entry.d_tag != DT_RPATH || path_kind == DT_RUNPATH))
        continue;
      path_kind = entry.d_tag;
      search_path = text;
    }
  }
}

std::optional<OriginShim> OriginShim::make(const Needs& needs, const fs::path& folder,
                                           const std::string& copy) {
  const std::string path = replace_all(needs.search_path, "${ORIGIN}", "$ORIGIN");
  if (folder.empty() || path.find("$ORIGIN") == std::string::npos) return std::nullopt;
  for (const std::string& place : split(path, ":")) {
    if (!place.starts_with("$ORIGIN")) continue;
    for (const std::string& name : needs.libraries)
      require_whole_file(fs::path(replace_all(place, "$ORIGIN", folder.native())) / name);
  }
  OriginShim shim;
  if (folder.native().find_first_of(":$") != std::string::npos)
    shim.folder_.emplace(folder, O_PATH | O_DIRECTORY);
  Needs own = needs;
  own.libraries.insert(own.libraries.begin(), copy);
  own.search_path = replace_all(
      path, "$ORIGIN", shim.folder_ ? shim.names_.emplace().of(*shim.folder_) : folder.native());
  shim.bytes = library_that_needs(own);
  return shim;
}

}  // namespace kp
