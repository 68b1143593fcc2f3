#include "checking/call_stack.hpp"

#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <charconv>
#include <span>

#include "checking/users_files.hpp"
#include "support/error.hpp"
#include "support/function_name.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace kp::checking {

CallStack this_call_stack() {
  struct Search {
    std::array<void*, 128> frames{};
    size_t count = 0;
    CallStack stack;
  } search;
  const ForkGuard guard;  // for the dynamic linker's lock
  search.count =
      static_cast<size_t>(backtrace(search.frames.data(), static_cast<int>(search.frames.size())));
  // The first file is the program.
  const auto keep_own = [](dl_phdr_info* file, size_t /*size*/, void* data) {
    auto& [frames, count, stack] = *static_cast<Search*>(data);
    for (const void* frame : std::span(frames).first(count)) {
      const uintptr_t address = reinterpret_cast<uintptr_t>(frame) - file->dlpi_addr;
      for (const auto& segment : std::span(file->dlpi_phdr, file->dlpi_phnum)) {
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_memsz)
          stack.push_back(address);
      }
    }
    return 1;
  };
  dl_iterate_phdr(keep_own, &search);
  return search.stack;
}

LaunchSite site_of(const CallStack& stack) try {
  if (stack.empty()) return {};
  Strings command{"addr2line", "--inlines", "--functions", "--demangle",
                  fmt::format("--exe=/proc/{}/exe", getpid())};
  // A return address may belong to the line after its call.
  for (const uintptr_t address : stack) command.push_back(fmt::format("{:x}", address - 1));
  // Each frame has a line for its function, and one like "a.cu:12 (discriminator 1)".
  const Strings lines = split(run_process(command).output, "\n");
  for (size_t at = 0; at + 1 < lines.size(); at += 2) {
    const std::string& place = lines[at + 1];
    const size_t colon = place.rfind(':');
    if (colon == std::string::npos) continue;
    LaunchSite site{lines[at], {place.substr(0, colon)}};
    std::from_chars(&place[colon + 1], place.data() + place.size(), site.place.line);
    if (site.place.line == 0 || !is_users(site.place.file)) continue;
    if (const auto function = split_function(site.function)) site.function = function->name;
    return site;
  }
  return {};
} catch (const Error&) {
  return {};
}

}  // namespace kp::checking
