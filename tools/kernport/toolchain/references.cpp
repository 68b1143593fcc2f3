#include "toolchain/references.hpp"

#include "support/elf.hpp"

namespace kp {

References::References(const fs::path& object) {
  std::string bytes = read_file(object);
  const ElfFile file(bytes);
  const auto sections = file.sections();
  const auto symbols = file.symbols(SHT_SYMTAB);
  sections_.resize(sections.size());
  for (const ElfFile::Symbol& symbol : symbols) definitions_[symbol.name] = symbol.section;

  for (size_t index = 0; index < sections.size(); ++index) {
    const GElf_Shdr& header = sections[index].header;
    if (header.sh_type == SHT_INIT_ARRAY) constructors_.push_back(index);
    if (header.sh_type != SHT_RELA ||
        (sections.at(header.sh_info).header.sh_flags & SHF_ALLOC) == 0) {
      continue;
    }
    Section& from = sections_[header.sh_info];
    Elf_Data* data = elf_getdata(sections[index].handle, nullptr);
    GElf_Rela relocation{};
    for (int i = 0; gelf_getrela(data, i, &relocation); ++i) {
      const ElfFile::Symbol& target = symbols.at(GELF_R_SYM(relocation.r_info));
      if (target.section == SHN_UNDEF) {
        from.undefined.push_back(target.name);
      } else if (target.section < sections.size()) {
        from.sections.insert(target.section);
      }
    }
  }
}

std::vector<std::string> References::undefined_from(const std::string& symbol) const {
  return walk({definitions_.at(symbol)});
}

std::vector<std::string> References::undefined_at_start() const { return walk(constructors_); }

std::vector<std::string> References::walk(std::vector<size_t> queue) const {
  std::set<size_t> seen(queue.begin(), queue.end());
  std::vector<std::string> undefined;
  for (size_t next = 0; next < queue.size(); ++next) {
    const Section& section = sections_[queue[next]];
    undefined.insert(undefined.end(), section.undefined.begin(), section.undefined.end());
    for (const size_t other : section.sections) {
      if (seen.insert(other).second) queue.push_back(other);
    }
  }
  return undefined;
}

}  // namespace kp
