#pragma once

#include <gelf.h>

#include <memory>
#include <string>
#include <vector>

#include "support/file.hpp"

namespace kp {

/// An ELF file, read through libelf.
class ElfFile {
 public:
  struct Section {
    Elf_Scn* handle;
    std::string name;
    GElf_Shdr header;
  };
  struct Symbol {
    std::string name;
    GElf_Sym entry;
    size_t section;  ///< st_shndx, or the extended index where there are many sections
  };

  /// The bytes or the file must outlive this.
  explicit ElfFile(std::string& bytes);
  explicit ElfFile(const File& file);

  /// Null if the bytes are not ELF.
  [[nodiscard]] Elf* get() const { return elf_.get(); }
  /// In the file's order, so that ELF's own indices apply.
  [[nodiscard]] std::vector<Section> sections() const;
  /// Empty if the file does not hold them.
  static std::string_view contents(const Section& section);
  /// `table` is SHT_SYMTAB or SHT_DYNSYM.
  [[nodiscard]] std::vector<Symbol> symbols(GElf_Word table) const;

 private:
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace kp
