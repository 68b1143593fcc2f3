#include "backends/cpu/runtime/stand_in.hpp"

#include <utility>
#include <vector>

#include "backends/cpu/runtime/cuda12.hpp"
#include "backends/cpu/runtime/errors.hpp"
#include "backends/cpu/runtime/runtime.hpp"
#include "support/error.hpp"
#include "support/spin_lock.hpp"

namespace kp::runtime {
namespace {

struct Refusal : std::exception {
  explicit Refusal(cudaError_t its_error) : error(its_error) {}
  cudaError_t error;
};

struct PendingActions : std::vector<std::function<void()>> {};

constinit SpinLock state_lock;
constinit const Symbol* first_symbol = nullptr;
thread_local bool per_thread_default = false;

void unlock_state() {
  const PendingActions actions = std::exchange(lasting<PendingActions>(), {});
  state_lock.unlock();
  for (const auto& action : actions) action();
}

}  // namespace

void refuse(cudaError_t error) { throw Refusal(error); }

void refuse_unsupported(std::string_view feature) {
  report_failure(KP_LAUNCH_ERROR, fmt::format("the CPU device does not have {}", feature));
  refuse(cudaErrorNotSupported);
}

Locked::Locked() { state_lock.lock(); }
Locked::~Locked() { unlock_state(); }
Unlocked::Unlocked() { unlock_state(); }
Unlocked::~Unlocked() { state_lock.lock(); }

void after_unlocking(std::function<void()> action) {
  lasting<PendingActions>().push_back(std::move(action));
}

bool has_per_thread_default() { return per_thread_default; }

cudaError_t call_stand_in(void (*body)(const void*), const void* context, AfterFault after_fault,
                          bool per_thread) {
  const Locked locked;
  if (sticky_error() != cudaSuccess && after_fault != AfterFault::works &&
      (after_fault == AfterFault::fails || !is_in_host_call()))
    return set_last_error(sticky_error());
  per_thread_default = per_thread;
  try {
    body(context);
    return cudaSuccess;
  } catch (const Refusal& refusal) {
    return refusal.error == cudaErrorNotReady ? refusal.error : set_last_error(refusal.error);
  } catch (const Error& error) {
    report_failure(error.status(), error.what());
    return set_last_error(error.status() == KP_OUT_OF_MEMORY_ERROR
                              ? cudaErrorMemoryAllocation
                              : cudaErrorNoKernelImageForDevice);
  } catch (const std::bad_alloc&) {
    return set_last_error(cudaErrorMemoryAllocation);
  } catch (const std::length_error&) {
    return set_last_error(cudaErrorMemoryAllocation);
  }
}

Symbol::Symbol(std::string_view its_name, void* its_function, void* its_per_thread_form)
    : name(its_name),
      function(its_function),
      per_thread_form(its_per_thread_form),
      next(std::exchange(first_symbol, this)) {}

const Symbol* find_symbol(std::string_view name) {
  const Symbol* symbol = first_symbol;
  while (symbol && symbol->name != name) symbol = symbol->next;
  return symbol;
}

void* find_function(std::string_view name) {
  const bool per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds");
  if (per_thread) name = name.substr(0, name.rfind('_'));
  if (name.starts_with(cuda12_prefix)) name = name_since_cuda12(name);
  // Each object that was compiled with -rdc adds its own suffix.
  constexpr std::string_view linked = "__cudaRegisterLinkedBinary";
  if (name.starts_with(linked)) return find_symbol(linked)->function;
  const Symbol* symbol = find_symbol(name);
  if (!symbol) return nullptr;
  return per_thread ? symbol->per_thread_form : symbol->function;
}

}  // namespace kp::runtime
