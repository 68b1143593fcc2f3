#pragma once

#include <boost/noncopyable.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "ptx/syntax.hpp"

/// The PTX interpreter of the CPU device. docs/architecture.md says how it works.
namespace kp::engine {

class Program;
struct Code;

/// A kernel that has been made ready to run. It lasts as long as its program.
struct Kernel {
  struct Parameter {
    uint32_t offset;
    uint32_t size;
  };

  Program* program = nullptr;
  const ptx::Function* declaration = nullptr;
  std::string name;  ///< demangled, without its parameters
  std::vector<Parameter> parameters;
  uint32_t parameter_bytes = 0;
  uint32_t max_threads = 0;  ///< from __launch_bounds__, or 0
  uint32_t static_shared = 0;
  uint32_t local_bytes = 0;  ///< of its own frame
  /// Why it is GPU-only, such as "it uses the instruction wgmma.fence, at a.cu:3"; else empty.
  std::string obstacle;
  std::shared_ptr<const Code> code;
};

/// PTX modules that are linked together, with their variables. Any thread may use it.
class Program : boost::noncopyable {
 public:
  /// Fails with a LibraryError if a text is not PTX. Bodies are read when a kernel needs them.
  explicit Program(std::vector<std::string> texts);
  ~Program();

  /// Null if it has no such kernel. `module` is the index of a text, which is searched first.
  const Kernel* kernel(std::string_view symbol, size_t module = 0);
  /// The form of one of its kernels that has the checker's steps. It may have an obstacle.
  const Kernel& checked(const Kernel& kernel);
  /// The kernel whose address device code has taken; null for any other number.
  const Kernel* kernel_at(uint64_t address);
  /// A global or constant variable; with a null address if there is none.
  [[nodiscard]] std::span<std::byte> variable(std::string_view symbol, size_t module = 0) const;
  [[nodiscard]] const ptx::Module& module(size_t index) const;
  /// Gives every variable its initial value again.
  void reset_variables();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kp::engine
