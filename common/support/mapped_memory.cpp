#include "support/mapped_memory.hpp"

#include <link.h>

#include <algorithm>
#include <span>
#include <sstream>

#include "support/file.hpp"
#include "support/fork.hpp"

namespace kp {

/// The segments of loaded files are quick to list, and hold nearly all that is asked about.
MappedMemory::MappedMemory() {
  const auto add = [](dl_phdr_info* file, size_t /*size*/, void* data) {
    for (const auto& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || (segment.p_flags & PF_R) == 0) continue;
      const uintptr_t begin = file->dlpi_addr + segment.p_vaddr;
      static_cast<std::vector<Range>*>(data)->push_back(
          {begin, begin + segment.p_memsz, (segment.p_flags & PF_X) != 0});
    }
    return 0;
  };
  const ForkGuard guard;  // for the dynamic linker's lock
  dl_iterate_phdr(add, &ranges_);
  std::ranges::reverse(ranges_);  // the file that was loaded last is the likeliest
}

void MappedMemory::add_all_mappings() {
  is_whole_ = true;
  std::istringstream lines(read_file("/proc/self/maps"));
  Range range{};
  char dash = 0;
  for (std::string rest;
       std::getline(lines >> std::hex >> range.begin >> dash >> range.end, rest);) {
    range.is_code = rest.at(3) == 'x';
    if (rest.at(1) != 'r' || rest.find("[vvar") != std::string::npos) continue;
    const bool goes_on =
        ranges_.back().end == range.begin && ranges_.back().is_code == range.is_code;
    goes_on ? void(ranges_.back().end = range.end) : ranges_.push_back(range);
  }
}

const MappedMemory::Range* MappedMemory::find(uintptr_t address) {
  for (const Range& range : ranges_) {
    if (range.begin <= address && address < range.end) return &range;
  }
  if (is_whole_) return nullptr;
  add_all_mappings();
  return find(address);
}

size_t MappedMemory::readable_from(const void* address) {
  const auto at = reinterpret_cast<uintptr_t>(address);
  const Range* range = find(at);
  return range ? range->end - at : 0;
}

bool MappedMemory::is_code(const void* address) {
  const Range* range = find(reinterpret_cast<uintptr_t>(address));
  return range && range->is_code;
}

}  // namespace kp
