#include "backends/cpu/engine/program.hpp"

#include <mutex>

#include "backends/cpu/engine/lowering/code_builder.hpp"
#include "support/error.hpp"
#include "support/spin_lock.hpp"

namespace kp::engine {
namespace {

void lay_out_parameters(Kernel& kernel) {
  constexpr uint64_t most_bytes = 32764;
  for (const ptx::Variable& parameter : kernel.declaration->parameters) {
    const uint32_t offset = aligned(kernel.parameter_bytes, parameter.alignment);
    if (offset + parameter.size() > most_bytes)
      fail(KP_LIBRARY_ERROR, "the parameters of {} take more than {} bytes", kernel.name,
           most_bytes);
    kernel.parameters.push_back({offset, static_cast<uint32_t>(parameter.size())});
    kernel.parameter_bytes = offset + kernel.parameters.back().size;
  }
}

}  // namespace

struct Program::State {
  const Kernel* kernel(const Symbols::Symbol* entry, Program* program) {
    if (!entry || !entry->function || !entry->function->is_kernel) return nullptr;
    if (const auto known = kernels.find(entry); known != kernels.end()) return &known->second;
    const ptx::Function& function = *entry->function;
    Kernel made{program, &function, plain_name(function.name)};
    lay_out_parameters(made);
    const auto& bound =
        function.max_threads[0] != 0 ? function.max_threads : function.required_block;
    made.max_threads = bound[0] * std::max(bound[1], 1U) * std::max(bound[2], 1U);
    CodeBuilder(symbols, made).build(*entry);
    return &(kernels[entry] = std::move(made));
  }

  Symbols symbols;
  std::map<const Symbols::Symbol*, Kernel> kernels;
  std::map<const Kernel*, Kernel> checked_kernels;
  SpinLock lock;
};

Program::Program(std::vector<std::string> texts) : state_(new State{Symbols(std::move(texts))}) {}
Program::~Program() = default;

const Kernel* Program::kernel(std::string_view symbol, size_t module) {
  const std::scoped_lock guard(state_->lock);
  return state_->kernel(state_->symbols.find_defined(symbol, module), this);
}

const Kernel& Program::checked(const Kernel& kernel) {
  const std::scoped_lock guard(state_->lock);
  if (const auto known = state_->checked_kernels.find(&kernel);
      known != state_->checked_kernels.end())
    return known->second;
  const Symbols::Symbol& entry = *std::ranges::find(state_->kernels, &kernel, [](const auto& own) {
                                    return &own.second;
                                  })->first;
  Kernel made;
  // Inlining gives up where a parameter is used in an unusual way.
  for (const auto mode : {CodeBuilder::Mode::checked_and_inlined, CodeBuilder::Mode::checked}) {
    made = kernel;
    made.static_shared = 0;
    CodeBuilder(state_->symbols, made, mode).build(entry);
    if (made.obstacle.empty()) break;
  }
  return state_->checked_kernels[&kernel] = std::move(made);
}

const Kernel* Program::kernel_at(uint64_t address) {
  for (const Symbols::Symbol& symbol : state_->symbols.all()) {
    if (symbol.address() != address || !symbol.is_defined()) continue;
    const std::scoped_lock guard(state_->lock);
    return state_->kernel(&symbol, this);
  }
  return nullptr;
}

std::span<std::byte> Program::variable(std::string_view symbol, size_t module) const {
  const Symbols::Symbol* found = state_->symbols.find_defined(symbol, module);
  return found ? found->bytes : std::span<std::byte>();
}

const ptx::Module& Program::module(size_t index) const { return state_->symbols.module(index); }

void Program::reset_variables() {
  const std::scoped_lock guard(state_->lock);
  state_->symbols.reset_variables();
}

}  // namespace kp::engine
