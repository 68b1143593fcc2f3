#pragma once

#include "declarations/described_library.hpp"
#include "declarations/target_names.hpp"

namespace kp {

/// The keywords of C and C++, and the macros and types that any header may meet.
NameScope c_scope();

/// Defines a library's types in C or C++, and asserts their layouts.
class CTypes {
 public:
  struct Defined {
    std::string flat;       ///< its name in one word
    std::string scope;      ///< its namespaces in C++, if it keeps them
    std::string own;        ///< its name there
    std::string reference;  ///< its name from anywhere
    uint64_t alignment = 1;
    bool started = false;
  };

  CTypes(const DescribedLibrary& library, bool cpp);

  /// Such as "const float* x". With an empty `name`, the type alone.
  [[nodiscard]] std::string declare(const TypeInfo& type, const std::string& name,
                                    bool is_const = false) const;

  [[nodiscard]] std::string text() const { return forward_ + definitions_; }
  /// The types that it has named, and the complete ones in the order of their definitions.
  [[nodiscard]] const Defined& operator[](const TypeInfo& type) const { return named_.at(&type); }
  [[nodiscard]] const std::vector<const TypeInfo*>& complete() const { return complete_; }
  /// The names at file scope, which a parameter must not hide.
  [[nodiscard]] const NameScope& globals() const { return globals_; }

 private:
  [[nodiscard]] const TypeInfo* resolved(const TypeInfo* type) const;
  [[nodiscard]] uint64_t alignment_of(const TypeInfo& type) const;
  Defined& name(const TypeInfo& type, const std::string& otherwise);
  void require(const TypeInfo& given, const std::string& otherwise, bool by_value = true);
  void define_enum(const TypeInfo& type);
  void define_struct(const TypeInfo& type);
  void add(const TypeInfo& type, const std::string& definition, const std::string& assertions);

  const DescribedLibrary& library_;
  bool cpp_;
  NameScope globals_ = c_scope();
  std::map<const TypeInfo*, Defined> named_;
  std::vector<const TypeInfo*> complete_;
  std::vector<const TypeInfo*> pointed_to_;  ///< those that were first met behind a pointer
  std::string forward_;
  std::string definitions_;
};

}  // namespace kp
