#pragma once

#include <string>

#include "support/elf.hpp"

namespace kp {

inline constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";
inline constexpr std::string_view fatbin_section = ".nv_fatbin";

/// That of the loader itself.
const Elf64_Ehdr& own_elf_header();

/// Fails with a LibraryError unless all that an ELF file's headers promise is inside its `size`.
/// dlopen answers a truncated file with SIGBUS, and the driver is not told an image's size.
void require_whole(const ElfFile& file, size_t size);

/// True for a code image; false for a whole shared library for this machine that exports
/// kernport_module. Fails with a LibraryError for anything else, whose constructors dlopen would
/// run.
bool is_code_image(std::string& bytes);

}  // namespace kp
