#include "backends/cpu/runtime/code.hpp"

#include <dlfcn.h>

#include <charconv>
#include <map>
#include <vector>

#include "backends/cpu/runtime/checked_program.hpp"
#include "backends/cpu/runtime/properties.hpp"
#include "backends/cpu/runtime/runtime.hpp"
#include "model/fatbin.hpp"
#include "support/error.hpp"

namespace kp::runtime {

/// What nvcc's host code registers. The toolkit declares it in a header that comes only with nvcc.
struct FatbinWrapper {
  int magic;
  int version;
  const void* data;
};

namespace {

struct VariablesByAddress : std::map<const std::byte*, VariableBytes, std::greater<>> {};

bool any_variable_is_managed = false;

/// The start of the shared object that holds an address. The dynamic linker has a lock of its own,
/// so the runtime's must not be held.
const void* library_of(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

std::string ptx_of(const FatbinWrapper& wrapper) {
  constexpr size_t unknown_size = size_t{1} << 40;  // a fatbin states its own
  std::string text =
      Fatbin({reinterpret_cast<const char*>(wrapper.data), unknown_size}).ptx_for_cpu();
  if (text.empty()) {
    fail(KP_LIBRARY_ERROR,
         "a kernel or variable has machine code for a GPU, and no PTX for the CPU device. Compile "
         "its file with -arch=compute_80.");
  }
  return text;
}

}  // namespace

/// The device code of one object file, or of all the relocatable ones of a shared object.
class Binary final : public Object {
 public:
  struct Variable {
    size_t module;
    std::string symbol;
    void** managed_pointer;  ///< through which host code reaches a __managed__ one; else null
    std::span<std::byte> bytes;
  };

  Binary(const void* its_library, bool relocatable)
      : library(its_library), takes_more_modules(relocatable) {}
  ~Binary() override {
    for (const Variable& variable : variables)
      lasting<VariablesByAddress>().erase(variable.bytes.data());
  }

  /// The first call lets go of the lock.
  engine::Program& program() {
    if (!program_) load();
    return *program_;
  }

  void on_reset() override {
    if (program_) program_->reset_variables();
  }

  const void* library;
  bool takes_more_modules;
  std::vector<const FatbinWrapper*> fatbins;
  std::vector<Variable> variables;
  /// Its modules, functions and variables, which own it in turn until it is unregistered.
  std::vector<std::shared_ptr<Object>> members;

 private:
  void load() {
    takes_more_modules = false;
    std::unique_ptr<engine::Program> loaded;
    {
      const Unlocked unlocked;
      std::vector<std::string> texts;
      for (const auto* fatbin : fatbins) texts.push_back(ptx_of(*fatbin));
      loaded = std::make_unique<engine::Program>(std::move(texts));
    }
    if (program_) return;  // another thread was faster
    program_ = std::move(loaded);
    for (Variable& variable : variables) {
      variable.bytes = program_->variable(variable.symbol, variable.module);
      if (!variable.bytes.data()) continue;
      lasting<VariablesByAddress>()[variable.bytes.data()] = {variable.bytes,
                                                              variable.managed_pointer != nullptr};
      set_if_given(variable.managed_pointer, variable.bytes.data());
    }
  }

  std::unique_ptr<engine::Program> program_;
};

namespace {

struct Binaries : std::vector<std::shared_ptr<Binary>> {};
struct TablesByLibrary : std::map<const void*, checking::PointerTable> {};

/// One of a binary's modules or variables.
template <int Kind>
struct BinaryPart final : Object {
  BinaryPart(const void* handle, std::shared_ptr<Binary> its_binary, size_t its_index)
      : Object(handle), binary(std::move(its_binary)), index(its_index) {}
  void on_reset() override {}

  std::shared_ptr<Binary> binary;
  size_t index;
};

/// Its handle is the address of its fatbin's wrapper.
using Module = BinaryPart<0>;
/// Its handle is the address of the host's copy, which has no other use.
using HostVariable = BinaryPart<1>;

void** register_module(void* wrapper, bool relocatable) {
  const void* library = library_of(wrapper);
  const Locked locked;
  Binaries& binaries = lasting<Binaries>();
  auto found = std::ranges::find_if(binaries, [&](const auto& binary) {
    return relocatable && binary->takes_more_modules && binary->library == library;
  });
  if (found == binaries.end())
    found = binaries.insert(found, std::make_shared<Binary>(library, relocatable));
  Binary& binary = **found;
  binary.members.push_back(std::make_shared<Module>(wrapper, *found, binary.fatbins.size()));
  binary.fatbins.push_back(static_cast<const FatbinWrapper*>(wrapper));
  return static_cast<void**>(wrapper);
}

std::shared_ptr<Module> module_of(void** handle) {
  return find_or_null<Module>(static_cast<const void*>(handle));
}

// These have the parameters that crt/host_runtime.h declares, less the last ones that go unused.

void** register_fatbin(void* wrapper) { return register_module(wrapper, false); }

void register_linked_binary(void (*register_members)(void**), void* wrapper) {
  register_members(register_module(wrapper, true));
}

void register_function(void** handle, const char* host_address, char* /*unused*/,
                       const char* symbol) {
  const Locked locked;
  // Several files may each have an instance of one template.
  if (find_or_null<Function>(host_address)) return;
  const auto module = module_of(handle);
  module->binary->members.push_back(
      std::make_shared<Function>(host_address, module->binary, module->index, symbol));
}

void register_variable(void** handle, char* host_address, char* /*unused*/, const char* symbol) {
  const Locked locked;
  if (find_or_null<HostVariable>(host_address)) return;
  const auto module = module_of(handle);
  Binary& binary = *module->binary;
  binary.members.push_back(
      std::make_shared<HostVariable>(host_address, module->binary, binary.variables.size()));
  binary.variables.push_back({module->index, symbol, nullptr});
}

void register_managed_variable(void** handle, void** pointer, char* /*unused*/,
                               const char* symbol) {
  const Locked locked;
  const auto module = module_of(handle);
  module->binary->variables.push_back({module->index, symbol, pointer});
  any_variable_is_managed = true;
}

void load_module(void** handle) {
  if (const auto module = module_of(handle)) module->binary->program();
}

/// Host code calls this before it uses a __managed__ variable.
char initialize_module(void** handle) {
  return Entry<load_module, AfterFault::works>::call<false>(handle) == cudaSuccess ? 1 : 0;
}

void ignore_module(void** /*handle*/) {}

void start_check_build(const char* table, int is_program) {
  const void* library = library_of(table);
  if (is_program != 0) start_checked_program();
  const Locked locked;
  lasting<TablesByLibrary>()[library] = checking::read_table(table);
}

const Symbol registration_symbols[] = {
    {checking::check_build_entry, checked(start_check_build)},
    {"__cudaRegisterFatBinary", checked(register_fatbin)},
    {"__cudaRegisterLinkedBinary", checked(register_linked_binary)},
    {"__cudaRegisterFunction", checked(register_function)},
    {"__cudaRegisterVar", checked(register_variable)},
    {"__cudaRegisterManagedVar", checked(register_managed_variable)},
    {"__cudaInitModule", checked(initialize_module)},
    {"__cudaRegisterFatBinaryEnd", checked(ignore_module)},
    // At exit, another thread may still be running the code. unregister_library() frees it.
    {"__cudaUnregisterFatBinary", checked(ignore_module)},
};

}  // namespace

Function::Function(const void* host_address, std::shared_ptr<Binary> binary, size_t module,
                   std::string symbol)
    : Object(host_address),
      binary_(std::move(binary)),
      module_(module),
      symbol_(std::move(symbol)) {}

const engine::Kernel& Function::kernel() {
  if (kernel_) return *kernel_;
  engine::Program& program = binary_->program();
  const engine::Kernel* found = nullptr;
  {
    const Unlocked unlocked;
    found = program.kernel(symbol_, module_);
  }
  if (!found) fail(KP_LIBRARY_ERROR, "the PTX for the CPU device has no kernel {}", symbol_);
  return *(kernel_ = found);
}

int Function::architecture() {
  if (!binary_) return 10 * properties().major + properties().minor;
  const std::string_view target = binary_->program().module(module_).target;
  int number = 0;
  std::from_chars(target.data() + target.find('_') + 1, target.data() + target.size(), number);
  return number;
}

bool Function::is_listed() const {
  const auto table = lasting<TablesByLibrary>().find(binary_->library);
  return table != lasting<TablesByLibrary>().end() && table->second.contains(symbol_);
}

const std::vector<checking::ListedPointer>& Function::pointers() const {
  if (!pointers_) {
    if (is_listed()) pointers_ = lasting<TablesByLibrary>()[binary_->library][symbol_];
    if (!pointers_ || pointers_->empty()) pointers_ = checking::pointers_by_symbol(symbol_);
  }
  return *pointers_;
}

std::shared_ptr<Function> find_kernel(const void* host_address) {
  require(host_address, cudaErrorInvalidDeviceFunction);
  return find<Function>(host_address);
}

std::span<std::byte> find_variable(const void* symbol) {
  std::span<std::byte> bytes;
  if (const auto variable = find_or_null<HostVariable>(symbol)) {
    variable->binary->program();
    bytes = variable->binary->variables[variable->index].bytes;
  } else if (const auto found = variable_at(symbol);
             found && found->is_managed && found->bytes.data() == symbol) {
    bytes = found->bytes;
  }
  require(bytes.data(), cudaErrorInvalidSymbol);
  return bytes;
}

std::optional<VariableBytes> variable_at(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  const VariablesByAddress& variables = lasting<VariablesByAddress>();
  const auto found = variables.lower_bound(byte);
  if (found == variables.end() || byte >= found->first + found->second.bytes.size())
    return std::nullopt;
  return found->second;
}

bool has_managed_variables() { return any_variable_is_managed; }

void mark_managed_variables_written() {
  if (!any_variable_is_managed) return;
  for (const auto& [address, variable] : lasting<VariablesByAddress>()) {
    if (variable.is_managed) engine::mark_written(address, variable.bytes.size());
  }
}

const engine::Kernel* kernel_of(const void* function) {
  const Locked locked;
  const auto found = find_or_null<Function>(function);
  if (!found) fail(KP_LIBRARY_ERROR, "a kernel has not been registered with the CPU device");
  return &found->kernel();
}

void unregister_library(const void* address) noexcept {
  const void* library = library_of(address);
  const Locked locked;
  lasting<TablesByLibrary>().erase(library);
  std::erase_if(lasting<Binaries>(), [&](const auto& binary) {
    if (binary->library != library) return false;
    for (const auto& member : std::exchange(binary->members, {})) member->destroy();
    return true;
  });
}

STAND_IN(cudaGetSymbolAddress, void** address, const void* symbol) {
  pointee(address) = find_variable(symbol).data();
}

STAND_IN(cudaGetSymbolSize, size_t* size, const void* symbol) {
  pointee(size) = find_variable(symbol).size();
}

STAND_IN_DESPITE_FAULT(cudaGetFuncBySymbol, cudaFunction_t* function, const void* host_address) {
  pointee(function) =
      find<Function>(host_address, cudaErrorInvalidDeviceFunction)->handle<cudaFunction_t>();
}

STAND_IN_DESPITE_FAULT(cudaGetKernel, cudaKernel_t* kernel, const void* host_address) {
  pointee(kernel) =
      find<Function>(host_address, cudaErrorInvalidDeviceFunction)->handle<cudaKernel_t>();
}

const Symbol get_kernel_symbol("__cudaGetKernel", symbol_cudaGetKernel.function);

}  // namespace kp::runtime
