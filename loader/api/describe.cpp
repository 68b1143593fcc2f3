#include "api/describe.hpp"

#include <nlohmann/json.hpp>

#include "model/format_limits.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array device_kinds{DeviceKind::cuda, DeviceKind::cpu};

/// Paths and compilers' messages need not be UTF-8.
std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

Json packed_form(const Type& type) {
  if (type.kind == Kind::array) return Json::array_t(type.count(), packed_form(*type.element));
  if (type.kind == Kind::record) {
    Json fields = Json::object();
    for (const Member& member : type.members) fields[member.name] = packed_form(*member.type);
    return fields;
  }
  switch (packed_tag(type)) {
    case KP_VALUE_BOOL: return "bool";
    case KP_VALUE_REAL: return "real";
    case KP_VALUE_BUFFER: return "buffer";
    case KP_VALUE_UNSIGNED: return "unsigned";
    case KP_VALUE_INTEGER: return "integer";
    default: return nullptr;
  }
}

constexpr std::array kinds{"void",    "bool",    "int",     "uint",        "float",
                           "pointer", "stream",  "bfloat",  "complex",     "enum",
                           "array",   "struct",  "opaque",  "named",       "texture",
                           "surface", "integer", "unknown", "float8_e4m3", "float8_e5m2"};

const char* kind_of(const Type& type) { return kinds.at(static_cast<size_t>(type.kind)); }

Json json_of(const Type& type) {
  Json json{
      {"dtype", type.dtype}, {"name", type.name}, {"kind", kind_of(type)}, {"size", type.size}};
  if (type.element) json["element"] = json_of(*type.element);
  for (const Member& member : type.members) {
    json["members"].push_back(
        member.type
            ? Json{{"name", member.name}, {"offset", member.value}, {"type", json_of(*member.type)}}
            : Json{{"name", member.name}, {"value", static_cast<int64_t>(member.value)}});
  }
  return json;
}

const Type& type_of(const Json& json, size_t depth) {
  limits::require_nesting(depth);
  const auto* kind = std::ranges::find(kinds, json.at("kind").get<std::string>());
  if (kind == kinds.end()) fail(KP_ARGUMENT_ERROR, "{} is no kind of type", json.at("kind").dump());
  Type type{static_cast<Kind>(kind - kinds.begin()), json.at("size"), json.at("name")};
  if (type.kind == Kind::pointer || type.kind == Kind::texture || type.kind == Kind::surface)
    fail(KP_ARGUMENT_ERROR, "it has a {} in it, which means nothing to another process", *kind);
  if (json.contains("element")) type.element = &type_of(json.at("element"), depth + 1);
  for (const Json& member : json.value("members", Json::array())) {
    const bool field = member.contains("type");
    type.members.push_back({member.at("name"),
                            field ? &type_of(member.at("type"), depth + 1) : nullptr,
                            member.at(field ? "offset" : "value")});
  }
  return make_type(std::move(type));
}

Json json_of(const Parameter& parameter) {
  const Type* type = parameter.type;
  Json json{{"name", parameter.name},
            {"spelling", parameter.spelling},
            {"type", type ? Json(type->name) : Json()},
            {"kind", type ? Json(kind_of(*type)) : Json()},
            {"size", type ? Json(type->size) : Json()},
            {"dtype", type ? Json(type->dtype) : Json()},
            {"by_name", parameter.goes_by_name},
            {"packed", parameter.is_packed ? packed_form(*type) : Json()}};
  if (type && type->kind == Kind::pointer) {
    json["element"] = type->element->has_values() ? Json(type->element->dtype) : Json();
    json["const"] = type->read_only;
    json["alignment"] = type->alignment;
  }
  return json;
}

Json json_of(const Kernel& kernel) {
  const Signature& signature = kernel.signature();
  Json json{{"name", signature.name},       {"signature", signature.text()},
            {"host", signature.host},       {"result", signature.result.spelling},
            {"parameters", Json::array()},  {"devices", Json::array()},
            {"unavailable", Json::object()}};
  for (const Parameter& parameter : signature.parameters) {
    const bool optional = signature.has_default(json["parameters"].size());
    json["parameters"].emplace_back(json_of(parameter))["optional"] = optional;
  }
  if (signature.result.type) json["returns"] = json_of(signature.result);
  if (const ImageSymbol* symbol = kernel.symbol()) {
    json["symbol"] = symbol->name;
    json["image"] = symbol->module;
  }
  for (const DeviceKind kind : device_kinds) {
    if (const auto reason = kernel.obstacle(kind)) {
      json["unavailable"][name_of(kind)] = *reason;
    } else {
      json["devices"].push_back(name_of(kind));
    }
  }
  return json;
}

/// A number, a name, or a list of an operator and its two operands.
Json json_of(const ExtentExpression& expression, const Strings& names) {
  std::vector<Json> stack;
  for (const auto [kind, value] : expression.steps()) {
    if (kind == '#' || kind == '$') {
      stack.push_back(kind == '#' ? Json(value) : Json(names[static_cast<size_t>(value)]));
      continue;
    }
    const std::string sign = kind == 'c'   ? "cdiv"
                             : kind == '<' ? "min"
                             : kind == '>' ? "max"
                                           : std::string{kind};
    Json& left = stack[stack.size() - 2];
    left = Json::array({sign, left, stack.back()});
    stack.pop_back();
  }
  return stack[0];
}

/// Its "parameters" become those that a call gives.
void add_shaping(const Shaping& shaping, const Json& first, Json& json) {
  Json& own = json["shaped"] = {
      {"parameters", Json::array()}, {"arrays", Json::object()}, {"integers", Json::object()}};
  own["names"] = shaping.parameters;
  for (const size_t index : shaping.positional) {
    if (index < first["parameters"].size()) own["parameters"].push_back(first["parameters"][index]);
  }
  for (const Shaping::Array& array : shaping.arrays) {
    Json& rule = own["arrays"][shaping.parameters[array.parameter]] = {
        {"leading", array.has_leading}, {"strided", array.has_strides}, {"axes", Json::array()}};
    for (const Shaping::Axis& axis : array.axes)
      rule["axes"].push_back(json_of(axis.extent, shaping.names));
  }
  for (const Shaping::Integer& each : shaping.integers) {
    if (each.rule) own["integers"][shaping.names[each.name]] = json_of(*each.rule, shaping.names);
  }
  if (!json["parameters"].is_null()) json["parameters"] = Json(json["shaped"]["parameters"]);
}

}  // namespace

std::string describe(const Type& type) { return dump(json_of(type)); }

const Type& described_type(const char* json) try {
  return type_of_dtype(type_of(Json::parse(json), 0).dtype);
} catch (const std::exception& error) {
  fail(KP_ARGUMENT_ERROR, "cannot make that dtype: {}", error.what());
}

std::string describe(const Device& device) {
  const Device::Identity& identity = device.identity();
  const Device::Properties properties = device.properties();
  return dump({{"id", device.id()},
               {"kind", name_of(identity.kind)},
               {"index", identity.index},
               {"name", identity.name},
               {"architecture", identity.architecture},
               {"total_memory", properties.total_memory},
               {"multiprocessors", properties.multiprocessors},
               {"threads_per_multiprocessor", properties.threads_per_multiprocessor},
               {"warp_size", 32},
               {"max_threads", Limits::device_threads},
               {"max_block", Limits::block},
               {"max_grid", Limits::grid},
               {"max_shared", properties.max_shared},
               {"clusters", properties.clusters}});
}

std::string describe(const ReadyKernel& kernel) {
  const Limits& limits = kernel.limits;
  return dump({{"max_threads", limits.threads},
               {"best_block", kernel.best_block},
               {"registers", limits.registers},
               {"static_shared", limits.static_shared},
               {"max_dynamic_shared", limits.shared - limits.static_shared},
               {"local_memory", kernel.local_memory},
               {"constant_memory", kernel.constant_memory}});
}

std::string describe(const Bound& bound) {
  const Geometry geometry = bound.geometry().value_or(Geometry());
  Json json{{"kernel", bound.signature().text()},
            {"grid", geometry.grid},
            {"block", geometry.block},
            {"shared", geometry.shared},
            {"timings", Json::array()}};
  for (const auto& [block, seconds] : bound.timings) {
    json["timings"].push_back({{"block", block}, {"seconds", seconds}});
  }
  return dump(json);
}

std::string signatures_of(Kernels kernels) {
  std::vector<std::string> lines;
  for (const Kernel* kernel : kernels) lines.push_back(kernel->signature().text());
  return join(lines, "\n");
}

std::string describe(const KernelHandle& handle) {
  const auto revision = handle.library().current();
  const Kernels kernels = handle.kernels(*revision);
  Json json = json_of(*kernels[0]);
  if (kernels.size() > 1) {
    json = {{"name", handle.name()},
            {"signature", signatures_of(kernels)},
            {"host", json["host"]},
            {"parameters", nullptr}};
  }
  json["deduces"] = handle.deduces();
  if (const Shaping* shaping = handle.shaping()) add_shaping(*shaping, json_of(*kernels[0]), json);
  json["changed"] = handle.has_changed(*revision);
  return dump(json);
}

std::string describe(Build& build) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json{{"path", or_null(build.path())},
            {"abi_version", build.image() ? Json() : Json(KP_MODULE_ABI_VERSION)},
            {"targets", Json::array()},
            {"architectures", split(build.provenance().architectures, " ")},
            {"toolkit", or_null(build.provenance().toolkit)},
            {"images", Json::array()},
            {"kernels", Json::array()}};
  if (build.image()) {
    for (const auto& [offset, size] : build.image()->ranges())
      json["images"].push_back({{"offset", offset}, {"size", size}});
  }
  for (const DeviceKind kind : device_kinds) {
    const auto runs = [kind](const Kernel& kernel) { return !kernel.obstacle(kind); };
    if (std::ranges::any_of(build.kernels(), runs)) json["targets"].push_back(name_of(kind));
  }
  for (const Kernel& kernel : build.kernels()) json["kernels"].push_back(json_of(kernel));
  json["templates"] = json["template_declarations"] = Json::array();
  for (const Kernel& each : build.templates()) {
    const std::string& name = each.signature().name;
    if (std::ranges::count(json["templates"], Json(name)) == 0) json["templates"].push_back(name);
    json["template_declarations"].push_back(each.signature().text());
  }
  json["globals"] = json["types"] = Json::object();
  for (const Kernel& variable : build.variables())
    json["globals"][variable.signature().name] = variable.signature().result.spelling;
  for (const auto& [name, type] : build.types()) json["types"][name] = json_of(*type);
  return dump(json);
}

}  // namespace kp
