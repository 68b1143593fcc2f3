#pragma once

#include <map>
#include <set>

#include "signature/model.hpp"

namespace kp {

/// A kernel or a host function that some device can call.
struct DescribedFunction : KernelInfo {
  std::string signature;       ///< such as "vadd(const float* a, int n)"
  std::string overload_name;   ///< such as "vadd(const float*, int)"
  std::vector<bool> optional;  ///< for each parameter: whether it has a default argument
  std::vector<bool> by_name;   ///< and whether a script may give it by its name
  Strings identifiers;         ///< see function_identifiers
  Strings direct_symbols;      ///< those of its direct stubs that the file exports
};

/// The overloads or the instances that a name stands for.
using NamedFunctions = std::map<std::string, std::vector<const DescribedFunction*>>;

/// What the loader tells of a library, in the types that its build had. Equal types are one object.
class DescribedLibrary {
 public:
  /// `description` is the JSON of `file`, which is `given` or its build.
  DescribedLibrary(const fs::path& given, const fs::path& file, const std::string& description);

  /// By each name that finds them: "f<int>", "f" and "f<int>(int*)".
  [[nodiscard]] NamedFunctions by_name() const;
  /// The first line of a file, less the comment's mark.
  [[nodiscard]] std::string banner(std::string_view language) const;

  std::string file_name;
  std::string identifier;  ///< "vadd", for libvadd.so
  std::vector<DescribedFunction> functions;
  Strings templates;           ///< the names of those that a call instantiates
  bool may_add_names = false;  ///< whether an instance may be asked for that is not there yet
  Strings variables;
  std::map<std::string, SharedType> types;         ///< as `lib.types` has them
  std::map<const TypeInfo*, std::string> layouts;  ///< of each type, as KP_EXPECT_LAYOUT takes it
  std::map<const TypeInfo*, uint64_t> alignments;  ///< of those that a parameter points to
};

/// Whether it is CUDA's struct for an 8-bit float, which scripts take for a number.
bool is_float8(const TypeInfo& type);

/// Whether it is `const char*`, which a host function takes and gives as text.
bool is_text(const TypeInfo& type);

}  // namespace kp
