#include "api/describe.hpp"

#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace kp {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array device_kinds{DeviceKind::cuda, DeviceKind::cpu};

/// Paths and compilers' messages need not be UTF-8.
std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

const char* packed_form(const Type& type) {
  switch (packed_tag(type)) {
    case KP_VALUE_BOOL: return "bool";
    case KP_VALUE_REAL: return "real";
    case KP_VALUE_BUFFER: return "buffer";
    case KP_VALUE_UNSIGNED: return "unsigned";
    default: return "integer";
  }
}

Json json_of(const Parameter& parameter) {
  return {{"name", parameter.name},
          {"spelling", parameter.spelling},
          {"type", parameter.type ? Json(parameter.type->name) : Json()},
          {"packed", parameter.type ? Json(packed_form(*parameter.type)) : Json()}};
}

Json json_of(const Kernel& kernel) {
  const Signature& signature = kernel.signature();
  Json json{{"name", signature.name},       {"signature", signature.text()},
            {"host", signature.host},       {"result", signature.result.spelling},
            {"parameters", Json::array()},  {"devices", Json::array()},
            {"unavailable", Json::object()}};
  for (const Parameter& parameter : signature.parameters) {
    json["parameters"].push_back(json_of(parameter));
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

}  // namespace

std::string describe(const Kernel& kernel) { return dump(json_of(kernel)); }

std::string describe(Version& version) {
  const kp_module& module = version.module();
  Json json{{"path", version.path().string()},
            {"abi_version", module.abi_version},
            {"targets", Json::array()},
            {"architectures", split(module.architectures ? module.architectures : "", " ")},
            {"toolkit", module.toolkit ? Json(module.toolkit) : Json()},
            {"kernels", Json::array()}};
  for (const DeviceKind kind : device_kinds) {
    const auto runs = [kind](const Kernel& kernel) { return !kernel.obstacle(kind); };
    if (std::ranges::any_of(version.kernels(), runs)) json["targets"].push_back(name_of(kind));
  }
  for (const Kernel& kernel : version.kernels()) json["kernels"].push_back(json_of(kernel));
  return dump(json);
}

}  // namespace kp
