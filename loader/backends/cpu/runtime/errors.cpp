#include "backends/cpu/runtime/errors.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "backends/cpu/runtime/runtime.hpp"
#include "backends/cpu/runtime/stand_in.hpp"
#include "backends/cpu/runtime/stream.hpp"
#include "device/stub_failure.hpp"
#include "support/error.hpp"
#include "support/fork.hpp"

namespace kp::runtime {

struct HostCall::State {
  bool reaches_host_memory = false;
  State* outer = nullptr;
  const CheckedCall* checked = nullptr;
  const char* name = nullptr;
  uint32_t generation = process_generation;
  cudaError_t sticky_error = cudaSuccess;
  std::optional<Error> failure_on_another_thread;
};

namespace {

struct ActiveCalls : std::vector<HostCall::State*> {};

/// The latest, which a call that fails in a loop does not repeat.
struct PrintedMessage {
  std::string text;
};

thread_local HostCall::State* own_call = nullptr;
thread_local cudaError_t last_error = cudaSuccess;
cudaError_t sticky_error_outside_calls = cudaSuccess;
/// That of a fault outside calls, until a function has returned it.
std::atomic<cudaError_t> unseen_error = cudaSuccess;

/// glibc goes on with the remaining handlers when one calls exit.
void fail_for_unseen_error(int status, void* /*unused*/) {
  if (status == 0 && unseen_error != cudaSuccess) std::exit(EXIT_FAILURE);
}

/// A thread that is in no host function is taken for a helper of the latest one.
HostCall::State* current_call() {
  if (own_call) return own_call;
  const ActiveCalls& calls = lasting<ActiveCalls>();
  return calls.empty() || calls.back()->generation != process_generation ? nullptr : calls.back();
}

cudaError_t& current_sticky_error() {
  HostCall::State* call = current_call();
  return call ? call->sticky_error : sticky_error_outside_calls;
}

cudaError_t error_for(engine::Fault::Kind kind) {
  using enum engine::Fault::Kind;
  switch (kind) {
    case illegal_address:
    case stack_overflow: return cudaErrorIllegalAddress;
    case misaligned_address: return cudaErrorMisalignedAddress;
    case assertion: return cudaErrorAssert;
    case deadlock:
    case interrupted: return cudaErrorLaunchTimeout;
    default: return cudaErrorLaunchFailure;
  }
}

cudaError_t peek_at_last_error() { return last_error; }
cudaError_t take_last_error() { return std::exchange(last_error, cudaSuccess); }

const Symbol error_symbols[] = {
    {"cudaGetLastError", checked<decltype(cudaGetLastError)>(take_last_error)},
    {"cudaPeekAtLastError", checked<decltype(cudaPeekAtLastError)>(peek_at_last_error)},
    // The real ones need no driver.
    {"cudaGetErrorName", checked(cudaGetErrorName)},
    {"cudaGetErrorString", checked(cudaGetErrorString)},
};

}  // namespace

cudaError_t set_last_error(cudaError_t error) {
  if (unseen_error == error) unseen_error = cudaSuccess;
  return last_error = error;
}

void report_failure(kp_status status, const std::string& message) {
  if (own_call) return record_stub_failure(status, message);
  if (HostCall::State* call = current_call()) {
    if (!call->failure_on_another_thread) call->failure_on_another_thread.emplace(status, message);
    return;
  }
  if (std::exchange(lasting<PrintedMessage>().text, message) == message) return;
  after_unlocking([message] { std::fprintf(stderr, "kernport: %s\n", message.c_str()); });
}

void report_fault(const engine::Fault& fault) {
  if (sticky_error() != cudaSuccess) return;
  current_sticky_error() = error_for(fault.kind);
  report_failure(KP_DEVICE_ERROR, fault.text);
  if (is_in_host_call()) return;
  unseen_error = sticky_error();
  on_exit(fail_for_unseen_error, nullptr);
}

cudaError_t sticky_error() { return current_sticky_error(); }
void clear_sticky_error() { current_sticky_error() = cudaSuccess; }

bool is_in_host_call() { return current_call() != nullptr; }

const CheckedCall* checked_call() {
  const HostCall::State* call = current_call();
  return call ? call->checked : nullptr;
}

std::string host_function_name() {
  const HostCall::State* call = current_call();
  return call && call->name ? call->name : "";
}

bool reaches_host_memory() {
  const HostCall::State* call = current_call();
  return call && call->reaches_host_memory;
}

void accept_stream(void* stream) {
  const Locked locked;
  adopt_stream(static_cast<cudaStream_t>(stream));
}

HostCall::HostCall(const kp_launch& launch, bool reaches_host_memory, const CheckedCall* checked)
    : state_(std::make_unique<State>(State{reaches_host_memory, own_call, checked, launch.name})) {
  const Locked locked;
  adopt_stream(static_cast<cudaStream_t>(launch.stream));
  lasting<ActiveCalls>().push_back(state_.get());
  own_call = state_.get();
}

HostCall::~HostCall() {
  const Locked locked;
  own_call = state_->outer;
  std::erase(lasting<ActiveCalls>(), state_.get());
  if (state_->sticky_error != cudaSuccess) last_error = cudaSuccess;
  if (const auto& failure = state_->failure_on_another_thread)
    record_stub_failure(failure->status(), failure->what());
}

}  // namespace kp::runtime
