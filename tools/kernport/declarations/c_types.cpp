#include "declarations/c_types.hpp"

#include <fmt/format.h>

#include <limits>

#include "declarations/c_layout.hpp"
#include "generate/c_text.hpp"
#include "signature/toolkit_types.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

/// Empty for a type that a header must define.
std::string built_in_name(const TypeInfo& type) {
  switch (type.kind) {
    case KP_TYPE_VOID: return "void";
    case KP_TYPE_BOOL: return "bool";
    case KP_TYPE_SIGNED: return fmt::format("int{}_t", 8 * type.size);
    case KP_TYPE_TEXTURE:
    case KP_TYPE_SURFACE:
    case any_integer:
    case KP_TYPE_UNSIGNED: return fmt::format("uint{}_t", 8 * type.size);
    case KP_TYPE_FLOAT:
      return type.size == sizeof(float) ? "float" : type.size == sizeof(double) ? "double" : "";
    case KP_TYPE_STREAM: return "void*";
    default: return "";
  }
}

bool is_plain_array(const TypeInfo& type) {
  return type.kind == KP_TYPE_ARRAY && type.name.empty();
}

/// Whether CUDA's headers or the standard library's may define it, beside the generated header.
bool is_system_type(const TypeInfo& type) {
  const auto starts = [&](const char* prefix) { return type.name.starts_with(prefix); };
  return type.kind == KP_TYPE_COMPLEX || type.kind == any_bytes || toolkit_type(type.name) ||
         std::ranges::any_of(std::array{"_", "cuda", "curand", "CU", "std::", "thrust::", "cub::"},
                             starts);
}

SharedType bytes_of(uint64_t size) {
  return share({KP_TYPE_ARRAY, size, false, share({KP_TYPE_UNSIGNED, 1})});
}

/// The fields of the struct that stands for a type, by their offsets.
std::vector<MemberInfo> c_fields(const TypeInfo& type) {
  if (type.kind == KP_TYPE_FLOAT || type.kind == KP_TYPE_BFLOAT)
    return {{"bits", share({KP_TYPE_UNSIGNED, type.size}), 0}};
  if (type.kind == KP_TYPE_COMPLEX)
    return {{"real", type.element, 0}, {"imag", type.element, type.element->size}};
  std::vector<MemberInfo> fields = type.members;
  if (type.kind == KP_TYPE_ARRAY) {
    const uint64_t count = type.size / type.element->size;
    if (count > 4 || type.element->kind == KP_TYPE_ARRAY)
      return {{"values", share({KP_TYPE_ARRAY, type.size, false, type.element}), 0}};
    for (uint64_t axis = 0; axis < count; ++axis)
      fields.push_back({{"xyzw"[axis]}, type.element, axis * type.element->size});
  }
  std::ranges::stable_sort(fields, {}, &MemberInfo::value);
  const auto overlap = [](const MemberInfo& one, const MemberInfo& next) {
    return one.value + one.type->size > next.value;
  };
  if (!fields.empty() && std::ranges::adjacent_find(fields, overlap) == fields.end()) return fields;
  return {{"bytes", bytes_of(type.size), 0}};
}

/// An enumerator's value, and whether C's own enumerators can hold it.
std::pair<std::string, bool> enumerator_value(const TypeInfo& type, uint64_t bits) {
  const uint64_t spare = 64 - 8 * type.size;
  if (type.element->kind != KP_TYPE_SIGNED) {
    const uint64_t value = bits << spare >> spare;
    const bool fits = value <= std::numeric_limits<int>::max();
    return {fmt::format("{}{}", value, fits ? "" : "U"), fits};
  }
  const int64_t value = static_cast<int64_t>(bits << spare) >> spare;
  return {value == INT64_MIN ? "INT64_MIN" : std::to_string(value), std::in_range<int>(value)};
}

std::string aligned_attribute(uint64_t bytes) {
  return bytes == 0 ? "" : fmt::format(" __attribute__((aligned({})))", bytes);
}

std::string in_namespace(const std::string& scope, const std::string& text) {
  return scope.empty() ? text : fmt::format("namespace {} {{\n{}}}\n", scope, text);
}

/// Asserts a field's offset and size; and of numbers, whether they are real.
std::string field_assertion(const std::string& owner, const std::string& name,
                            const MemberInfo& field) {
  std::string first = name;
  const TypeInfo* inner = field.type.get();
  for (; is_plain_array(*inner); inner = inner->element.get()) first += "[0]";
  const bool is_number = !built_in_name(*inner).empty();
  return fmt::format(
      "static_assert(offsetof({0}, {1}) == {2} && KERNPORT_SIZE_OF({0}, {1}) == {3}{4}, {5});\n",
      owner, name, field.value, field.type->size,
      is_number ? fmt::format(" && {}KERNPORT_IS_REAL({}, {})",
                              inner->kind == KP_TYPE_FLOAT ? "" : "!", owner, first)
                : "",
      c_literal(fmt::format(
          "the library has {} as {} at byte {}", name,
          field.type->name.empty() ? counted(field.type->size, "byte") : field.type->name,
          field.value)));
}

}  // namespace

NameScope c_scope() {
  return NameScope(
      "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
      "char16_t "
      "char32_t class co_await co_return co_yield compl concept const const_cast consteval "
      "constexpr "
      "constinit continue decltype default delete do double dynamic_cast else enum explicit export "
      "extern false float for friend goto if inline int long mutable namespace new noexcept not "
      "not_eq nullptr operator or or_eq private protected public register reinterpret_cast "
      "requires "
      "restrict return short signed sizeof static static_assert static_cast struct switch template "
      "this thread_local throw true try typedef typeid typename typeof typeof_unqual union "
      "unsigned "
      "using virtual void volatile wchar_t while xor xor_eq NULL errno linux unix size_t int8_t "
      "int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t kernport std");
}

CTypes::CTypes(const DescribedLibrary& library, bool cpp) : library_(library), cpp_(cpp) {
  // A type whose name needs no change comes first, so that no made-up name takes its place.
  for (const auto& [key, type] : library.types) {
    if (type->kind != KP_TYPE_POINTER && globals_.is_free(type->name)) name(*type, key);
  }
  for (const DescribedFunction& function : library.functions) {
    if (function.result.type) require(*function.result.type, function.name + "_result");
    for (size_t index = 0; index < function.parameters.size(); ++index)
      require(*function.parameters[index].type,
              function.name + "_" + parameter_name(function, index));
  }
  for (const auto& [key, type] : library.types) require(*type, key);
  while (!pointed_to_.empty()) {
    for (const TypeInfo* type : std::exchange(pointed_to_, {})) require(*type, "");
  }
}

/// The struct that a KP_TYPE_NAMED stands for, if the library tells it.
const TypeInfo* CTypes::resolved(const TypeInfo* type) const {
  const auto found = library_.types.find(type->name);
  const bool known = type->kind == KP_TYPE_NAMED && found != library_.types.end() &&
                     (found->second->size == type->size || type->size == 0);
  return known ? found->second.get() : type;
}

uint64_t CTypes::alignment_of(const TypeInfo& type) const {
  if (is_plain_array(type) || type.kind == KP_TYPE_ENUM) return alignment_of(*type.element);
  return named_.contains(&type) ? named_.at(&type).alignment : type.size;
}

std::string CTypes::declare(const TypeInfo& type, const std::string& name, bool is_const) const {
  const std::string qualifier = is_const ? "const " : "";
  if (type.kind == KP_TYPE_POINTER) {
    const std::string inner = (is_const ? "* const " : "*") + name;
    return declare(*resolved(type.element.get()),
                   is_plain_array(*type.element) ? "(" + inner + ")" : inner, type.read_only);
  }
  if (is_plain_array(type))
    return declare(*type.element, fmt::format("{}[{}]", name, type.size / type.element->size),
                   is_const);
  const size_t stars = std::min(name.find_first_not_of('*'), name.size());
  const std::string_view rest = trim(std::string_view(name).substr(stars));
  return fmt::format("{}{}{}{}{}", qualifier,
                     named_.contains(&type) ? named_.at(&type).reference : built_in_name(type),
                     name.substr(0, stars), rest.empty() ? "" : " ", rest);
}

CTypes::Defined& CTypes::name(const TypeInfo& type, const std::string& otherwise) {
  if (named_.contains(&type)) return named_[&type];
  const bool system = is_system_type(type);
  std::string wanted = flat_name(type, otherwise);
  if (system)
    wanted = "kernport_" + wanted.substr(std::min(wanted.find_first_not_of('_'), wanted.size()));
  Defined made{globals_.claim(wanted)};
  made.own = made.flat;
  // C++ keeps a name's namespaces, unless one of its scopes is a struct or a template.
  const Strings parts = split(type.name, ":");
  bool keeps = cpp_ && !system && parts.size() > 1 && made.flat == wanted;
  const NameScope keywords = c_scope();
  for (size_t index = 0; keeps && index < parts.size(); ++index) {
    keeps = keywords.is_free(parts[index]) &&
            !library_.types.contains(
                join({parts.begin(), parts.begin() + std::ptrdiff_t(index)}, "::"));
  }
  if (keeps) {
    made.scope = join({parts.begin(), parts.end() - 1}, "::");
    made.own = parts.back();
  }
  made.reference = (cpp_ ? "::" : "") + (keeps ? type.name : made.flat);
  return named_[&type] = made;
}

/// Defines the type. One that is only pointed to is declared now and defined later, since it may
/// hold the struct that points to it.
void CTypes::require(const TypeInfo& given, const std::string& otherwise, bool by_value) {
  const TypeInfo& type = *resolved(&given);
  if (type.kind == KP_TYPE_POINTER) return require(*type.element, otherwise, false);
  if (is_plain_array(type)) return require(*type.element, otherwise);
  if (!built_in_name(type).empty()) return;
  Defined& own = name(type, otherwise);
  if (given.kind == KP_TYPE_NAMED && !by_value) {
    const std::string declaration = fmt::format(
        "#ifndef KERNPORT_HAS_{}\n{}#endif\n\n", own.flat,
        in_namespace(own.scope,
                     fmt::format(fmt::runtime(cpp_ ? "struct {};\n" : "typedef struct {0} {0};\n"),
                                 own.own)));
    if (forward_.find(declaration) == std::string::npos) forward_ += declaration;
    if (!own.started) pointed_to_.push_back(&type);
    return;
  }
  if (std::exchange(own.started, true) || type.kind == KP_TYPE_NAMED) return;
  type.kind == KP_TYPE_ENUM ? define_enum(type) : define_struct(type);
}

void CTypes::define_enum(const TypeInfo& type) {
  const Defined& own = named_.at(&type);
  const std::string integer = built_in_name(*type.element);
  NameScope names = c_scope();
  std::string enumerators;
  std::string assertions;
  for (const MemberInfo& member : type.members) {
    const auto [value, is_int] = enumerator_value(type, member.value);
    const std::string name =
        cpp_ ? names.claim(member.name) : globals_.claim(own.flat + "_" + member.name);
    if (cpp_) {
      enumerators += fmt::format("  {} = {},\n", name, value);
    } else {
      enumerators += is_int ? fmt::format("enum {{ {} = {} }};\n", name, value)
                            : fmt::format("#define {} (({}){})\n", name, own.flat, value);
    }
    assertions += fmt::format(
        "static_assert({} == {}, {});\n",
        cpp_ ? fmt::format("static_cast<{}>({}::{})", integer, own.reference, name) : name, value,
        c_literal(fmt::format("the library has {} as {}", name, value)));
  }
  if (cpp_)
    return add(type, fmt::format("enum class {} : {} {{\n{}}};\n", own.own, integer, enumerators),
               assertions);
  add(type, fmt::format("typedef {} {};\n", integer, own.own),
      fmt::format("#ifndef KERNPORT_DECLARES_{0}\n#define KERNPORT_DECLARES_{0}\n{1}#endif\n{2}",
                  own.flat, enumerators, assertions));
}

void CTypes::define_struct(const TypeInfo& type) {
  Defined& own = named_.at(&type);
  const std::vector<MemberInfo> fields = c_fields(type);
  std::vector<CField> places;
  for (const MemberInfo& field : fields) {
    require(*field.type, own.flat + "_" + field.name);
    places.push_back({field.value, field.type->size, alignment_of(*field.type)});
  }
  const SharedType vector = toolkit_type(type.name);
  const auto known = library_.alignments.find(&type);
  const CLayout layout(places, type.size,
                       vector                               ? vector->own_alignment()
                       : known == library_.alignments.end() ? 1
                                                            : known->second);
  own.alignment = layout.alignment;

  NameScope names = c_scope();
  const auto padding = [&](uint64_t size) {
    return size == 0 ? ""
                     : fmt::format("  uint8_t {}[{}];\n", names.claim("kernport_padding"), size);
  };
  std::string body;
  std::string assertions;
  for (size_t index = 0; index < fields.size(); ++index) {
    const std::string name = names.claim(fields[index].name);
    body += padding(layout.fields[index].padding);
    body += fmt::format("  {}{};\n", declare(*fields[index].type, name),
                        aligned_attribute(layout.fields[index].aligned));
    // A union's fields are not told, so another definition of it has none to compare.
    if (type.kind == KP_TYPE_STRUCT && fields.size() == type.members.size())
      assertions += field_assertion(own.reference, name, fields[index]);
  }
  const std::string definition =
      fmt::format("struct{}{} {} {{\n{}{}}}", layout.packed ? " __attribute__((packed))" : "",
                  aligned_attribute(layout.aligned), own.own, body, padding(layout.padding));
  add(type, cpp_ ? definition + ";\n" : fmt::format("typedef {} {};\n", definition, own.own),
      assertions);
}

/// The assertions are outside the guard, so that they hold another definition to the library's.
void CTypes::add(const TypeInfo& type, const std::string& definition,
                 const std::string& assertions) {
  const Defined& own = named_.at(&type);
  definitions_ += fmt::format(
      "// {0}\n#ifndef KERNPORT_HAS_{1}\n#define KERNPORT_HAS_{1}\n{2}#endif\n"
      "static_assert(sizeof({3}) == {4}, {5});\n{6}\n",
      size_comment(type), own.flat, in_namespace(own.scope, definition), own.reference, type.size,
      c_literal(fmt::format("the library's {} takes {}", own.flat, counted(type.size, "byte"))),
      assertions);
  complete_.push_back(&type);
}

}  // namespace kp
