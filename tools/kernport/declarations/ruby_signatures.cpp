#include <fmt/format.h>

#include "declarations/declarations.hpp"
#include "declarations/target_names.hpp"
#include "signature/class_vectors.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr std::string_view rbs_keywords =
    "alias as attr_accessor attr_reader attr_writer bool bot class def end extend false in include "
    "instance interface module nil out prepend private public self singleton top true type "
    "unchecked untyped use void ";

/// The public methods of Kernport::Library, which hide kernels; and one that RBS takes for `new`.
constexpr std::string_view ruby_members =
    "close globals info kernels reload types __id__ __send__ class clone define_singleton_method "
    "display dup enum_for extend freeze hash inspect instance_eval instance_exec "
    "instance_variable_get instance_variable_set instance_variables itself method methods "
    "object_id "
    "private_methods protected_methods public_method public_methods public_send "
    "remove_instance_variable send singleton_class singleton_method singleton_methods tap then "
    "to_enum to_json to_s yield_self initialize";

constexpr std::string_view ruby_aliases = "integer real boolean sequence pointer record sizes";

constexpr std::string_view ruby_prelude = R"(  interface _NumoArray
    def to_binary: () -> ::String
  end

  interface _IOBuffer
    def get_string: () -> ::String
  end

  interface _RawMemory
    def null?: () -> bool
  end

  interface _Fields
    def members: () -> ::Array[::Symbol]
  end

  type integer = ::Integer | ::Kernport::Scalar
  type real = integer | ::Float | ::Rational
  type boolean = bool | 0 | 1 | ::Kernport::Scalar
  type sequence = ::Array[untyped] | _NumoArray
  type pointer = ::Kernport::Buffer | ::Kernport::Pointer | sequence | ::String | _IOBuffer | _RawMemory | nil
  type record = _Fields | ::Hash[::String, untyped]
  type sizes = ::Kernport::sizes?

)";

constexpr const char* ruby_call_options = "?stream: ::Kernport::Stream?";
constexpr const char* ruby_launch_options =
    "?threads: sizes, ?grid: sizes, ?block: sizes, ?shared: ::Integer?, ?cooperative: bool, "
    "?cluster: sizes, ?stream: ::Kernport::Stream?";

/// With more parameters than this, a call gives by position either all or as few as it can.
constexpr size_t most_mixed_parameters = 24;

std::string rbs_name(const std::string& name) {
  return NameScope(rbs_keywords).is_free(name) ? name : "`" + name + "`";
}

std::string ruby_result(const TypeInfo* type) {
  if (!type) return "nil";
  if (is_float8(*type)) return "::Float";
  switch (type->kind) {
    case KP_TYPE_VOID: return "nil";
    case KP_TYPE_BOOL: return "bool";
    case KP_TYPE_SIGNED:
    case KP_TYPE_UNSIGNED: return "::Integer";
    case KP_TYPE_FLOAT:
    case KP_TYPE_BFLOAT: return "::Float";
    case KP_TYPE_COMPLEX: return "::Complex";
    case KP_TYPE_POINTER: return is_text(*type) ? "::String?" : "::Kernport::Pointer?";
    case KP_TYPE_ARRAY: return fmt::format("::Array[{}]", ruby_result(type->element.get()));
    case KP_TYPE_OPAQUE: return "::String";
    default: return "untyped";
  }
}

class RubySignatures {
 public:
  explicit RubySignatures(const DescribedLibrary& library) : library_(library) {}

  std::string text() {
    for (const auto& [name, type] : library_.types) {
      if (type->name != "(unnamed)") argument(*type, name);
    }
    const NameScope members(ruby_members);
    std::string methods;
    Strings keys;
    for (const auto& [name, functions] : library_.by_name()) {
      keys.push_back(name);
      if (members.is_free(name) && std::ranges::count(library_.templates, name) == 0)
        methods += method(name, functions);
    }
    for (const std::string& name : library_.templates) {
      if (members.is_free(name))
        methods += fmt::format("    def {}: (*untyped, **untyped) -> nil\n\n", rbs_name(name));
    }
    if (!library_.may_add_names && !keys.empty())
      methods += fmt::format("    def []: ({}) -> ::Kernport::Kernel\n", symbols_or_strings(keys));
    return fmt::format(
        "# {}\nmodule {}Kernels\n{}{}  # The type of the loaded library. No such class exists when "
        "the program runs.\n"
        "  class Library < ::Kernport::Library\n{}  end\nend\n",
        library_.banner("ruby"), module_name(), ruby_prelude, types_, methods);
  }

 private:
  [[nodiscard]] std::string module_name() const {
    std::string name;
    for (std::string& word : split(library_.identifier, "_")) {
      word[0] = static_cast<char>(std::toupper(word[0]));
      name += word;
    }
    return name;
  }

  static std::string symbol(const std::string& name) {
    return ":" + (NameScope("").is_free(name) ? name : script_literal(name));
  }

  static std::string symbols_or_strings(const Strings& names) {
    Strings literals;
    for (const std::string& name : names)
      literals.push_back(symbol(name) + " | " + script_literal(name));
    return join(literals, " | ");
  }

  /// What a parameter or a field of this type takes. `otherwise` names an unnamed type.
  std::string argument(const TypeInfo& type, const std::string& otherwise) {
    if (is_float8(type)) return "real";
    switch (type.kind) {
      case KP_TYPE_BOOL: return "boolean";
      case KP_TYPE_SIGNED:
      case KP_TYPE_UNSIGNED: return "integer";
      case KP_TYPE_FLOAT:
      case KP_TYPE_BFLOAT: return "real";
      case KP_TYPE_COMPLEX: return "real | ::Complex";
      case KP_TYPE_POINTER: return "pointer";
      case KP_TYPE_STREAM: return "::Kernport::Stream?";
      case KP_TYPE_TEXTURE:
      case KP_TYPE_SURFACE: return "::Kernport::Texture | ::Kernport::Pointer";
      case KP_TYPE_ARRAY: return may_be_class_vector(type.name) ? "untyped" : "sequence";
      case KP_TYPE_OPAQUE: return "::String";
      case KP_TYPE_ENUM:
        return type.members.empty() ? "integer" : defined(type, otherwise) + " | integer";
      case KP_TYPE_STRUCT:
        return (type.members.empty() ? "::Hash[untyped, untyped]" : defined(type, otherwise)) +
               " | record";
      default: return "untyped";
    }
  }

  /// The alias of a struct's Hash, or of an enum's names.
  std::string defined(const TypeInfo& type, const std::string& otherwise) {
    if (aliases_.contains(&type)) return aliases_[&type];
    std::string wanted = flat_name(type, otherwise);
    for (char& c : wanted) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    std::string name = aliases_[&type] =
        names_.claim(wanted.starts_with('_') ? "t" + wanted : wanted);
    Strings enumerators;
    std::string fields;
    for (const MemberInfo& member : type.members) {
      if (type.kind == KP_TYPE_ENUM) {
        enumerators.push_back(member.name);
      } else {
        fields += fmt::format("    {} => {}{} # at byte {}\n", symbol(member.name),
                              argument(*member.type, name + "_" + member.name),
                              &member == &type.members.back() ? "" : ",", member.value);
      }
    }
    types_ += fmt::format(
        "  # {}\n  type {} = {}\n\n", size_comment(type), name,
        type.kind == KP_TYPE_ENUM ? symbols_or_strings(enumerators) : "{\n" + fields + "  }");
    return name;
  }

  /// RBS has no parameter that goes by position or by name, so there is a form for each number of
  /// arguments that go by position.
  Strings forms(const DescribedFunction& function) {
    const size_t count = function.parameters.size();
    Strings positional;
    Strings named;
    size_t fewest = 0;
    for (size_t index = 0; index < count; ++index) {
      const ParameterInfo& each = function.parameters[index];
      const std::string name = NameScope("").claim(parameter_name(function, index));
      const std::string type =
          argument(*each.type, function.name + "_" + name) +
          (function.host && each.type->kind == KP_TYPE_POINTER ? " | ::Kernport::Host" : "");
      const bool by_name = function.by_name[index] && name == each.name;
      positional.push_back(fmt::format("{} {}", type, rbs_name(name)));
      named.push_back(
          by_name ? fmt::format("{}{}: {}", function.optional[index] ? "?" : "", name, type) : "");
      if (!by_name && !function.optional[index]) fewest = index + 1;
    }
    Strings all;
    for (size_t given = count + 1; given-- > fewest;) {
      if (count > most_mixed_parameters && given != count && given != fewest) continue;
      Strings parts;
      for (size_t index = 0; index < count; ++index)
        parts.push_back((index < given ? positional : named)[index]);
      std::erase(parts, "");
      parts.emplace_back(function.host ? ruby_call_options : ruby_launch_options);
      all.push_back(
          fmt::format("({}) -> {}", join(parts, ", "), ruby_result(function.result.type.get())));
    }
    return all;
  }

  std::string method(const std::string& name,
                     const std::vector<const DescribedFunction*>& functions) {
    std::string text;
    Strings all;
    for (const DescribedFunction* function : functions) {
      text += fmt::format("    # {}\n", comment_text(function->signature));
      all = std::move(all) + forms(*function);
    }
    return text + fmt::format("    def {}: {}\n\n", rbs_name(name), join(all, "\n      | "));
  }

  const DescribedLibrary& library_;
  NameScope names_{std::string(rbs_keywords) + std::string(ruby_aliases)};
  std::map<const TypeInfo*, std::string> aliases_;
  std::string types_;
};

}  // namespace

std::string ruby_signatures(const DescribedLibrary& library) {
  return RubySignatures(library).text();
}

}  // namespace kp
