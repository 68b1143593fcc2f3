#include <cstring>

#include "api/describe.hpp"
#include "image/contents.hpp"
#include "library/origin.hpp"
#include "model/cache/manifest.hpp"
#include "readers.hpp"
#include "support/elf_check.hpp"

using namespace kp;

bool fuzz::read_library(std::string bytes) {
  return accepts([&] {
    if (is_code_image(bytes)) return;
    const Needs needs{ElfFile(bytes)};
    auto shim = OriginShim::make(needs, "/no such folder", "copy");
    if (shim) require_whole(ElfFile(shim->bytes), shim->bytes.size());
  });
}

/// The bytes are the library's memory. A word whose top byte is 0xA5 is an offset into it.
bool fuzz::read_descriptor(std::string bytes) {
  std::vector<uint64_t> words(bytes.size() / sizeof(uint64_t));
  if (words.empty()) return false;
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint64_t));
  const auto base = reinterpret_cast<uintptr_t>(words.data());
  for (uint64_t& word : words) {
    if (word >> 56U == 0xA5) word = base + (word & 0xFFFFU);
  }
  const MappedMemory memory({{base, base + words.size() * sizeof(uint64_t), true}});
  return accepts([&] {
    const Listing listing = list_stubs(reinterpret_cast<const kp_module*>(words.data()), memory);
    for (const auto& [signature, place] : listing.kernels) {
      require(signature.text().starts_with(signature.name), "a signature starts with its name");
      if (obstacle_of(place, DeviceKind::cpu)) continue;
      for (const Slot& slot : signature.is_packed ? signature.slots : std::vector<Slot>())
        require(slot.offset + slot.type->size <= signature.frame_size, "a slot is in its frame");
      for (const Parameter& parameter : signature.parameters) describe(*parameter.type);
    }
  });
}

bool fuzz::read_image(std::string bytes) {
  return accepts([&] {
    if (!is_code_image(bytes)) return;
    const ImageContents contents(bytes);
    Build build("", CodeImage::read("image", bytes, contents.description()));
    require(build.kernels().size() + build.variables().size() == contents.entries.size(),
            "the loader lists what the command has found");
    for (const auto& [offset, size] : build.image()->ranges())
      require(offset <= bytes.size() && size <= bytes.size() - offset, "a module is in its file");
    describe(build);
  });
}

bool fuzz::read_cache_files(std::string bytes) {
  return unchanged_library(bytes) || accepts([&] {
           Build build("", CodeImage::read("image", "", bytes));
           describe(build);
         });
}
