#pragma once

/// KP_SIMD compiles a function, and all that it calls, for AVX2 with FMA.
#ifdef __x86_64__
#define KP_SIMD [[gnu::target("avx2,fma,bmi,bmi2,lzcnt,popcnt,f16c"), gnu::flatten]]
#else
#define KP_SIMD [[gnu::flatten]]
#endif

/// These come before a loop whose turns do not depend on one another: over a warp, or over a group,
/// which GCC must not unroll before it vectorises.
#ifdef __clang__
#define KP_INDEPENDENT_LANES _Pragma("clang loop vectorize(assume_safety)")
#define KP_ONE_GROUP KP_INDEPENDENT_LANES
#else
#define KP_INDEPENDENT_LANES _Pragma("GCC ivdep") _Pragma("GCC unroll 4")
#define KP_ONE_GROUP _Pragma("GCC ivdep") _Pragma("GCC unroll 1")
#endif

/// The elements of a vector that another one's numbers choose.
#ifdef __clang__
#define KP_PICK_LANES __builtin_shufflevector
#else
#define KP_PICK_LANES __builtin_shuffle
#endif

namespace kp::engine {

/// Whether KP_SIMD functions may be called. KERNPORT_CPU_SIMD=0 chooses the portable forms.
extern const bool has_simd;

template <class Body, class... Arguments>
KP_SIMD auto as_simd(Body body, Arguments... arguments) {
  return body(arguments...);
}

template <class Body, class... Arguments>
[[gnu::noinline]] auto as_portable(Body body, Arguments... arguments) {
  return body(arguments...);
}

/// Runs `body` as it is compiled for AVX2, or else as it is.
template <class Body, class... Arguments>
[[gnu::always_inline]] inline auto with_simd(Body body, Arguments... arguments) {
  return has_simd ? as_simd(body, arguments...) : as_portable(body, arguments...);
}

/// Takes the cache line from other cores. For x86-64, the builtin only reads it.
[[gnu::always_inline]] inline void prefetch_to_write(const void* address) {
#ifdef __x86_64__
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace kp::engine
