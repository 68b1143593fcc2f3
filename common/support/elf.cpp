#include "support/elf.hpp"

namespace kp {

ElfFile::ElfFile(std::string& bytes) : elf_(nullptr, elf_end) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(bytes.data(), bytes.size()));
  if (elf_kind(get()) != ELF_K_ELF) elf_.reset();
}

ElfFile::ElfFile(const File& file) : elf_(nullptr, elf_end) {
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(file.descriptor(), ELF_C_READ, nullptr));
  if (elf_kind(get()) != ELF_K_ELF) elf_.reset();
}

std::vector<ElfFile::Section> ElfFile::sections() const {
  size_t names = 0;
  elf_getshdrstrndx(get(), &names);
  std::vector<Section> sections(1);
  for (Elf_Scn* handle = nullptr; (handle = elf_nextscn(get(), handle));) {
    GElf_Shdr header{};
    gelf_getshdr(handle, &header);
    const char* name = elf_strptr(get(), names, header.sh_name);
    sections.push_back({handle, name ? name : "", header});
  }
  return sections;
}

std::string_view ElfFile::contents(const Section& section) {
  const Elf_Data* data = elf_rawdata(section.handle, nullptr);
  if (!data || !data->d_buf) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::vector<ElfFile::Symbol> ElfFile::symbols(GElf_Word table) const {
  Elf_Data* entries = nullptr;
  Elf_Data* extended = nullptr;
  size_t names = 0;
  for (const Section& section : sections()) {
    if (section.header.sh_type == SHT_SYMTAB_SHNDX) extended = elf_getdata(section.handle, nullptr);
    if (section.header.sh_type != table) continue;
    entries = elf_getdata(section.handle, nullptr);
    names = section.header.sh_link;
  }
  std::vector<Symbol> symbols;
  GElf_Sym entry{};
  Elf32_Word index = 0;
  while (gelf_getsymshndx(entries, extended, static_cast<int>(symbols.size()), &entry, &index)) {
    const char* name = elf_strptr(get(), names, entry.st_name);
    symbols.push_back(
        {name ? name : "", entry, entry.st_shndx == SHN_XINDEX ? index : entry.st_shndx});
  }
  return symbols;
}

}  // namespace kp
