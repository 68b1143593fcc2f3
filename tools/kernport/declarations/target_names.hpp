#pragma once

#include <set>
#include <string>

#include "signature/model.hpp"

/// A library's names, as another language can have them.
namespace kp {

/// The identifiers of one scope of a generated file.
class NameScope {
 public:
  /// `reserved` has words between spaces.
  explicit NameScope(std::string_view reserved);

  /// Gives an identifier for `name`, with underscores at its end if that is needed to make it new.
  std::string claim(std::string_view name);
  /// Whether `name` can be used as it is.
  [[nodiscard]] bool is_free(const std::string& name) const;

 private:
  std::set<std::string> taken_;
};

/// A type's name in one word, such as "paint_Colour". `otherwise` is for an unnamed type.
std::string flat_name(const TypeInfo& type, const std::string& otherwise);

/// A parameter's name, or such as "arg2" if it has none.
std::string parameter_name(const KernelInfo& function, size_t index);

/// Text that cannot end a comment of one line, nor continue it.
std::string comment_text(std::string_view text);

/// A string literal of Python and of RBS.
std::string script_literal(const std::string& text);

/// Such as "Body: 64 bytes".
std::string size_comment(const TypeInfo& type);

}  // namespace kp
