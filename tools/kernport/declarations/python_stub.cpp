#include <fmt/format.h>

#include "declarations/declarations.hpp"
#include "declarations/target_names.hpp"
#include "signature/class_vectors.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr std::string_view python_keywords =
    "False None True and as assert async await break class continue def del elif else except "
    "finally for from global if import in is lambda nonlocal not or pass raise return try while "
    "with yield ";

/// What the prelude and the generated classes refer to. Their private names start with "_".
constexpr std::string_view python_globals =
    "Library bool bytes complex dict float int list object property range str tuple ";

/// The members of kernport.Library, which hide kernels.
constexpr std::string_view python_members = "close globals info kernels reload types _handle";

// A kernel's methods narrow those of kernport.Kernel, and C++ overloads may look alike here.
constexpr std::string_view python_prelude =
    R"(# mypy: disable-error-code="override, overload-overlap, overload-cannot-match"

import collections.abc as _abc
import ctypes as _ctypes
import typing as _t

import kernport as _kp
import typing_extensions as _te

class _DLPack(_t.Protocol):
    def __dlpack_device__(self) -> _t.Any: ...

class _CudaArray(_t.Protocol):
    @property
    def __cuda_array_interface__(self) -> _t.Any: ...

class _NumPyBool(_t.Protocol):
    def item(self) -> bool: ...

class _NumPyRecord(_t.Protocol):
    def setfield(self, val: _t.Any, dtype: _t.Any, /) -> None: ...

class _NamedTuple(_t.Protocol):
    def _asdict(self) -> _t.Any: ...

class _Dataclass(_t.Protocol):
    __dataclass_fields__: _t.ClassVar[dict[str, _t.Any]]

_Name = _t.NewType("_Name", str)
_Integer: _t.TypeAlias = _t.SupportsIndex | _kp.Scalar | _ctypes._SimpleCData[int]
_Bool: _t.TypeAlias = _Integer | _NumPyBool | _ctypes.c_bool
_Real: _t.TypeAlias = _t.SupportsFloat | _Integer | _ctypes._SimpleCData[float]
_Complex: _t.TypeAlias = complex | _t.SupportsComplex | _Real
_Sequence: _t.TypeAlias = list[_t.Any] | tuple[_t.Any, ...] | range | _DLPack | _te.Buffer
_Pointer: _t.TypeAlias = _kp.Buffer | _kp.Pointer | _CudaArray | _Sequence | None
_Record: _t.TypeAlias = _NamedTuple | _Dataclass | _NumPyRecord
_Sizes: _t.TypeAlias = _t.SupportsIndex | _Sequence | None

class _Call(_t.TypedDict, total=False):
    stream: object

class _Launch(_Call, total=False):
    threads: _Sizes
    grid: _Sizes
    block: _Sizes
    shared: _t.SupportsIndex | None
    cooperative: bool
    cluster: _Sizes

class _Tuning(_Launch, total=False):
    blocks: _abc.Sequence[_Sizes] | None
    shared_per_thread: _t.SupportsIndex
    reference_block: _Sizes

)";

// kernport.Library takes any attribute for a kernel, so this cannot derive from it.
constexpr std::string_view python_library = R"(class _Members:
    @property
    def kernels(self) -> list[_Name]: ...
    @property
    def info(self) -> dict[str, _t.Any]: ...
    @property
    def types(self) -> _abc.Mapping[{}, _kp.DType]: ...
    @property
    def globals(self) -> _abc.Mapping[{}, _kp.Buffer]: ...
    def reload(self) -> None: ...
    def close(self) -> None: ...
    def __iter__(self) -> _abc.Iterator[_Name]: ...
    def __enter__(self) -> _te.Self: ...
    def __exit__(self, *_: object) -> None: ...
{}
@_t.type_check_only
class Library(_Members):
    """The type of the loaded library: `lib = cast("Library", kernport.load(...))`."""

{})";

std::string python_literals(const Strings& names) {
  Strings literals;
  for (const std::string& name : names) literals.push_back(script_literal(name));
  return names.empty() ? "_t.NoReturn" : fmt::format("_t.Literal[{}]", join(literals, ", "));
}

/// One method, with each of its forms.
std::string python_overloads(const Strings& forms) {
  std::string text;
  for (const std::string& form : forms)
    text += fmt::format("{}    def {}: ...\n", forms.size() > 1 ? "    @_t.overload\n" : "", form);
  return text;
}

std::string python_result(const TypeInfo* type) {
  if (!type) return "None";
  if (is_float8(*type)) return "float";
  switch (type->kind) {
    case KP_TYPE_VOID: return "None";
    case KP_TYPE_BOOL: return "bool";
    case KP_TYPE_SIGNED:
    case KP_TYPE_UNSIGNED: return "int";
    case KP_TYPE_FLOAT:
    case KP_TYPE_BFLOAT: return "float";
    case KP_TYPE_COMPLEX: return "complex";
    case KP_TYPE_POINTER: return is_text(*type) ? "str | None" : "_kp.Pointer | None";
    case KP_TYPE_ARRAY: return fmt::format("list[{}]", python_result(type->element.get()));
    case KP_TYPE_OPAQUE: return "bytes";
    // A struct's TypedDict has all that its fields take, which is too wide for what they give.
    default: return "_t.Any";
  }
}

class PythonStub {
 public:
  explicit PythonStub(const DescribedLibrary& library) : library_(library) {}

  std::string text() {
    Strings type_names;
    for (const auto& [name, type] : library_.types) {
      type_names.push_back(name);
      if (type->name != "(unnamed)") argument(*type, name);
    }
    const NameScope members(std::string(python_keywords) + std::string(python_members));
    std::string attributes;
    std::map<std::string, Strings> names_by_class;
    const auto add = [&](const std::string& name, const std::string& kernel) {
      names_by_class[kernel].push_back(name);
      if (members.is_free(name) && !name.starts_with("__"))
        attributes += fmt::format("    {}: {}\n", name, kernel);
    };
    for (const auto& [name, functions] : library_.by_name()) {
      if (std::ranges::count(library_.templates, name) == 0) add(name, kernel_class(functions));
    }
    for (const std::string& name : library_.templates) add(name, "_kp.Kernel");

    Strings subscripts;
    for (const auto& [kernel, names] : names_by_class) {
      subscripts.push_back(
          fmt::format("__getitem__(self, name: {}) -> {}", python_literals(names), kernel));
    }
    // `for name in lib` gives a name of its own type, which no misspelt one has.
    subscripts.push_back(fmt::format("__getitem__(self, name: {}) -> _kp.Kernel",
                                     library_.may_add_names ? "str" : "_Name"));
    return fmt::format("# {}\n{}{}{}", library_.banner("python"), python_prelude, types_,
                       kernels_) +
           fmt::format(python_library, python_literals(type_names),
                       python_literals(library_.variables), python_overloads(subscripts),
                       attributes);
  }

 private:
  /// What a parameter or a field of this type takes. `otherwise` names an unnamed type.
  std::string argument(const TypeInfo& type, const std::string& otherwise) {
    if (is_float8(type)) return "_Real";
    switch (type.kind) {
      case KP_TYPE_BOOL: return "_Bool";
      case KP_TYPE_SIGNED:
      case KP_TYPE_UNSIGNED: return "_Integer";
      case KP_TYPE_FLOAT:
      case KP_TYPE_BFLOAT: return "_Real";
      case KP_TYPE_COMPLEX: return "_Complex";
      case KP_TYPE_POINTER: return "_Pointer";
      case KP_TYPE_STREAM: return "_kp.Stream | None";
      case KP_TYPE_TEXTURE:
      case KP_TYPE_SURFACE: return "_kp.Texture | _kp.Pointer";
      case KP_TYPE_ARRAY:
        return may_be_class_vector(type.name) ? "_Sequence | _Record | dict[str, _t.Any]"
                                              : "_Sequence";
      case KP_TYPE_OPAQUE: return "_te.Buffer";
      case KP_TYPE_ENUM: return defined(type, otherwise) + " | _Integer";
      case KP_TYPE_STRUCT: return defined(type, otherwise) + " | _Record";
      default: return "object";
    }
  }

  /// The name of a struct's TypedDict, or of an enum's names.
  std::string defined(const TypeInfo& type, const std::string& otherwise) {
    if (type_names_.contains(&type)) return type_names_[&type];
    const std::string wanted = flat_name(type, otherwise);
    std::string name = type_names_[&type] =
        globals_.claim(wanted.starts_with('_') ? "T" + wanted : wanted);
    Strings enumerators;
    std::string fields;
    for (const MemberInfo& member : type.members) {
      if (type.kind == KP_TYPE_ENUM) {
        enumerators.push_back(member.name);
      } else {
        fields += fmt::format("    {}: {},  # at byte {}\n", script_literal(member.name),
                              argument(*member.type, name + "_" + member.name), member.value);
      }
    }
    types_ += fmt::format("# The library's {}\n", size_comment(type));
    types_ += type.kind == KP_TYPE_ENUM
                  ? fmt::format("{}: _t.TypeAlias = {}\n\n", name, python_literals(enumerators))
                  : fmt::format("{0} = _t.TypedDict(\"{0}\", {{\n{1}}})\n\n", name, fields);
    return name;
  }

  /// `options` is the TypedDict of the keywords, and `hidden` the parameters' names that it takes.
  std::string parameters(const DescribedFunction& function, const char* options,
                         const char* hidden) {
    NameScope names(std::string(python_keywords) + hidden);
    Strings parts;
    size_t positional = 0;
    for (size_t index = 0; index < function.parameters.size(); ++index) {
      const ParameterInfo& each = function.parameters[index];
      if (!function.by_name[index] || !names.is_free(each.name) || each.name.starts_with("__"))
        positional = index + 1;
      const bool on_host = function.host && each.type->kind == KP_TYPE_POINTER;
      parts.push_back(
          fmt::format("{}: {}{}{}{}",
                      names.claim((function.by_name[index] || each.name.empty() ? "" : "_") +
                                  parameter_name(function, index)),
                      argument(*each.type, function.name + "_" + parameter_name(function, index)),
                      on_host ? " | _kp.Host" : "", on_host && is_text(*each.type) ? " | str" : "",
                      function.optional[index] ? " = ..." : ""));
    }
    parts.insert(parts.begin() + static_cast<std::ptrdiff_t>(positional), "/");
    const std::string self = names.claim("self");
    return fmt::format("{}, {}, **{}: _te.Unpack[{}]", self, join(parts, ", "),
                       names.claim("options"), options);
  }

  std::string kernel_class(const std::vector<const DescribedFunction*>& functions) {
    std::string& name = class_names_[functions];
    if (!name.empty()) return name;
    name = globals_.claim("_Kernel_" + functions[0]->name);
    std::map<std::string, Strings> forms;
    for (const DescribedFunction* function : functions) {
      kernels_ += fmt::format("# The library's {}\n", comment_text(function->signature));
      const auto add = [&](const char* method, const std::string& taken,
                           const std::string& result) {
        forms[method].push_back(fmt::format("{}({}) -> {}", method, taken, result));
      };
      const std::string taken = parameters(*function, function->host ? "_Call" : "_Launch", "");
      add("__call__", taken, python_result(function->result.type.get()));
      add("check", taken, "_kp.CheckReport");
      if (function->host) continue;
      add("bind", taken, "_kp.BoundLaunch");
      add("tune", parameters(*function, "_Tuning", "blocks shared_per_thread reference_block"),
          "_kp.BoundLaunch");
    }
    kernels_ += fmt::format("class {}(_kp.Kernel):\n", name);
    for (const auto& [method, each] : forms) kernels_ += python_overloads(each);
    kernels_ += '\n';
    return name;
  }

  const DescribedLibrary& library_;
  NameScope globals_{std::string(python_keywords) + std::string(python_globals)};
  std::map<const TypeInfo*, std::string> type_names_;
  std::map<std::vector<const DescribedFunction*>, std::string> class_names_;
  std::string types_;
  std::string kernels_;
};

}  // namespace

std::string python_stub(const DescribedLibrary& library) { return PythonStub(library).text(); }

}  // namespace kp
