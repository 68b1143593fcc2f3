// A trap or a failed assert ends the launch, and not the process.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include <kernport/cpu/threads.hpp>

namespace kernport_cpu {

[[noreturn]] inline void trap(const char* what) {
  if (block) host->trap(block, thread_rank(), what);
  abort();
}

}  // namespace kernport_cpu

[[noreturn]] inline void __trap() { kernport_cpu::trap("it called __trap()"); }
[[noreturn]] inline void __brkpt() { kernport_cpu::trap("it called __brkpt()"); }

// <assert.h> declares it only without NDEBUG.
extern "C" void __assert_fail(const char*, const char*, unsigned, const char*) noexcept
    __attribute__((noreturn));

extern "C" [[noreturn, gnu::noinline]] inline void kernport_assert_fail(
    const char* condition, const char* file, unsigned line, const char* function) noexcept {
  if (!kernport_cpu::block) __assert_fail(condition, file, line, function);
  char message[2048];
  snprintf(message, sizeof message, "assertion `%s` failed at %s:%u", condition, file, line);
  kernport_cpu::trap(message);
}
#define __assert_fail kernport_assert_fail
#include <assert.h>
