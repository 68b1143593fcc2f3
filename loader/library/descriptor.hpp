#pragma once

#include <kernport/kernport_module.h>

#include <map>
#include <span>

#include "model/signature.hpp"
#include "support/mapped_memory.hpp"

namespace kp {

/// Reads what a kernel library says of itself, and follows no pointer that it has not checked. Each
/// function fails with a LibraryError for what is broken, or past a limit.
class DescriptorReader {
 public:
  explicit DescriptorReader(MappedMemory& memory) : memory_(memory) {}

  /// Of a version that this loader reads.
  const kp_module& module(const kp_module* given);
  std::span<const kp_function> functions(const kp_module& module);
  Signature signature(const kp_module& module, const kp_function& function);
  std::vector<const Type*> further_types(const kp_module& module);
  std::string text(const char* given, const char* otherwise = "");

 private:
  template <class T>
  std::span<const T> items(const T* first, size_t count, const char* what);
  void add_details(const kp_module& module, size_t index, Signature& signature);
  void check_code(const void* code);
  void check_entry(const kp_entry& entry);
  Parameter parameter(const kp_parameter& given, const char* no_type);
  const Type* type(const kp_type* given, size_t depth = 0);

  MappedMemory& memory_;
  std::map<const kp_type*, const Type*> types_;
};

}  // namespace kp
