#pragma once

#include <cuda_runtime_api.h>

#include <boost/noncopyable.hpp>
#include <functional>
#include <string_view>

#include "support/lasting.hpp"

/// Defines the stand-in for the CUDA function `name`, whose parameters follow and are checked
/// against the real ones. The body runs under the runtime's lock, and fails by refuse().
#define STAND_IN(name, ...) STAND_IN_WITH(AfterFault::fails, name, __VA_ARGS__)
/// The same, for a function that still works once a kernel has faulted.
#define STAND_IN_DESPITE_FAULT(name, ...) STAND_IN_WITH(AfterFault::works, name, __VA_ARGS__)
/// For one that releases something. It works after a fault in a host function's call, since the
/// device goes on afterwards, and a destructor that failed would end the process.
#define STAND_IN_TO_RELEASE(name, ...) STAND_IN_WITH(AfterFault::works_in_calls, name, __VA_ARGS__)

#define STAND_IN_WITH(after_fault, name, ...)                               \
  static void stand_in_##name(__VA_ARGS__);                                 \
  static const Symbol symbol_##name =                                       \
      Entry<stand_in_##name, after_fault>::symbol<decltype(::name)>(#name); \
  static void stand_in_##name(__VA_ARGS__)

namespace kp::runtime {

/// Ends the current stand-in, which returns `error`.
[[noreturn]] void refuse(cudaError_t error);

inline void require(bool condition, cudaError_t error = cudaErrorInvalidValue) {
  if (!condition) refuse(error);
}

/// Tells the user that the CPU device lacks `feature`, and refuses.
[[noreturn]] void refuse_unsupported(std::string_view feature);

/// What a pointer argument points to. A null one is refused.
template <class T>
T& pointee(T* pointer) {
  if (!pointer) refuse(cudaErrorInvalidValue);
  return *pointer;
}

template <class T, class Value>
void set_if_given(T* pointer, const Value& value) {
  if (pointer) *pointer = value;
}

inline void require_flags(uint64_t flags, uint64_t known) { require((flags & ~known) == 0); }

/// Holds the lock that guards all of the runtime's state.
class Locked : boost::noncopyable {
 public:
  Locked();
  ~Locked();
};

/// Lets go of the lock, around what takes long or runs the user's code.
class Unlocked : boost::noncopyable {
 public:
  Unlocked();
  ~Unlocked();
};

/// Calls `action` once this thread has let go of the lock. For destructors.
void after_unlocking(std::function<void()> action);

/// Whether the current call takes a null stream for the thread's own, and not the legacy one.
bool has_per_thread_default();

/// Lists a function for find_function(). It must be a static variable.
struct Symbol {
  Symbol(std::string_view its_name, void* its_function, void* its_per_thread_form = nullptr);

  std::string_view name;
  void* function;
  void* per_thread_form;  ///< for the name with _ptds or _ptsz
  const Symbol* next;
};

/// Null if there is none.
const Symbol* find_symbol(std::string_view name);

template <class Function>
void* checked(Function* function) {
  return reinterpret_cast<void*>(function);
}

enum class AfterFault : uint8_t { fails, works_in_calls, works };

/// Calls `body(context)` under the lock. What it throws becomes the thread's last error.
cudaError_t call_stand_in(void (*body)(const void*), const void* context, AfterFault after_fault,
                          bool per_thread);

/// Gives a stand-in's body the form of the real function.
template <auto Body, AfterFault After>
struct Entry;

template <class... Arguments, void (*Body)(Arguments...), AfterFault After>
struct Entry<Body, After> {
  template <class Real>
  static Symbol symbol(const char* name) {
    return {name, checked<Real>(call<false>), checked<Real>(call<true>)};
  }

  template <bool PerThread>
  static cudaError_t call(Arguments... arguments) {
    return call_as(PerThread, arguments...);
  }

  [[gnu::noinline]] static cudaError_t call_as(bool per_thread, Arguments... arguments) {
    const auto bound = [&] { Body(arguments...); };
    return call_stand_in([](const void* it) { (*static_cast<decltype(&bound)>(it))(); }, &bound,
                         After, per_thread);
  }
};

}  // namespace kp::runtime
