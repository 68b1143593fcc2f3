#include "library/elf_check.hpp"

#include <algorithm>

#include "support/elf.hpp"
#include "support/error.hpp"

extern "C" const Elf64_Ehdr __ehdr_start;  // NOLINT: the linker's name for our own ELF header

namespace kp {
namespace {

void require_inside(uint64_t offset, uint64_t length, size_t file_size) {
  if (offset <= file_size && length <= file_size - offset) return;
  fail(KP_LIBRARY_ERROR, "it is truncated: it has {} bytes and needs at least {}. Build it again.",
       file_size, offset + length);
}

}  // namespace

void check_kernel_library(std::string& bytes) {
  if (bytes.empty()) fail(KP_LIBRARY_ERROR, "it is empty");
  if (bytes.starts_with(ELFMAG)) require_inside(0, sizeof(Elf64_Ehdr), bytes.size());
  const ElfFile file(bytes);
  GElf_Ehdr header{};
  if (!gelf_getehdr(file.get(), &header)) {
    fail(KP_LIBRARY_ERROR, "it is not a shared library, and a CUDA source file must end in .cu");
  }
  if (header.e_machine != __ehdr_start.e_machine) {
    fail(KP_LIBRARY_ERROR, "it was built for another processor (ELF machine {}, not {})",
         header.e_machine, __ehdr_start.e_machine);
  }
  if (header.e_type != ET_DYN) fail(KP_LIBRARY_ERROR, "it is not a shared library");

  require_inside(header.e_phoff, uint64_t{header.e_phnum} * header.e_phentsize, bytes.size());
  require_inside(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize, bytes.size());
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(file.get(), index, &segment); ++index) {
    require_inside(segment.p_offset, segment.p_filesz, bytes.size());
  }

  const auto is_entry = [](const ElfFile::Symbol& symbol) {
    return symbol.name == "kernport_module" && symbol.section != SHN_UNDEF;
  };
  if (std::ranges::none_of(file.symbols(SHT_DYNSYM), is_entry)) {
    fail(KP_LIBRARY_ERROR,
         "it is not a kernel library: it does not export kernport_module. Make it with "
         "`kernport build`.");
  }
}

}  // namespace kp
