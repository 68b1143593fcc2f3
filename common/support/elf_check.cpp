#include "support/elf_check.hpp"

#include <algorithm>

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

const Elf64_Ehdr& own_elf_header() { return __ehdr_start; }

void require_whole(const ElfFile& file, size_t size) {
  require_inside(0, sizeof(Elf64_Ehdr), size);
  GElf_Ehdr header{};
  if (!gelf_getehdr(file.get(), &header)) fail(KP_LIBRARY_ERROR, "its ELF header is broken");
  require_inside(header.e_phoff, uint64_t{header.e_phnum} * header.e_phentsize, size);
  require_inside(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize, size);
  GElf_Phdr segment{};
  for (int index = 0; gelf_getphdr(file.get(), index, &segment); ++index) {
    require_inside(segment.p_offset, segment.p_filesz, size);
  }
  for (const ElfFile::Section& section : file.sections()) {
    if (section.header.sh_type == SHT_PROGBITS)
      require_inside(section.header.sh_offset, section.header.sh_size, size);
  }
}

bool is_code_image(std::string& bytes) {
  if (bytes.empty()) fail(KP_LIBRARY_ERROR, "it is empty");
  if (!bytes.starts_with(ELFMAG)) {
    if (bytes.starts_with(fatbin_magic) || bytes.find(".version") != std::string::npos) return true;
    fail(KP_LIBRARY_ERROR,
         "it is not a shared library, PTX, a cubin or a fatbin. CUDA source goes to compile, or in "
         "a file that ends in .cu.");
  }
  const ElfFile file(bytes);
  require_whole(file, bytes.size());
  GElf_Ehdr header{};
  gelf_getehdr(file.get(), &header);
  if (header.e_machine == EM_CUDA) return true;
  if (header.e_machine != own_elf_header().e_machine) {
    fail(KP_LIBRARY_ERROR, "it was built for another processor (ELF machine {}, not {})",
         header.e_machine, own_elf_header().e_machine);
  }
  if (header.e_type != ET_DYN) fail(KP_LIBRARY_ERROR, "it is not a shared library");

  const auto is_entry = [](const ElfFile::Symbol& symbol) {
    return symbol.name == "kernport_module" && symbol.section != SHN_UNDEF;
  };
  if (std::ranges::any_of(file.symbols(SHT_DYNSYM), is_entry)) return false;
  if (std::ranges::count(file.sections(), fatbin_section, &ElfFile::Section::name) > 0) return true;
  fail(KP_LIBRARY_ERROR,
       "it is not a kernel library: it does not export kernport_module, and has no GPU code. Make "
       "it with `kernport build`.");
}

}  // namespace kp
