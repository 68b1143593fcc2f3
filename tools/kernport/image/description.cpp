#include <nlohmann/json.hpp>

#include "image/contents.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

using Json = nlohmann::json;

/// A list in which each type follows its parts.
struct TypeTable {
  Json index_of(const SharedType& type) {
    if (!type) return nullptr;
    if (const auto found = indices.find(type); found != indices.end()) return found->second;
    index_of(type->definition);
    Json json{{"kind", type->kind},
              {"size", type->size},
              {"name", type->name},
              {"element", index_of(type->element)},
              {"read_only", type->read_only},
              {"alignment", type->kind == KP_TYPE_POINTER ? type->element->own_alignment() : 0},
              {"members", Json::array()}};
    for (const MemberInfo& member : type->members) {
      json["members"].push_back(
          {{"name", member.name}, {"type", index_of(member.type)}, {"value", member.value}});
    }
    types.push_back(std::move(json));
    return indices[type] = types.size() - 1;
  }

  Json of(const ParameterInfo& info) {
    return {{"name", info.name}, {"spelling", info.spelling}, {"type", index_of(info.type)}};
  }

  Json types = Json::array();
  std::map<SharedType, size_t> indices;
};

/// A variable is a buffer, so one of which only the size is known is an array of bytes.
ParameterInfo as_variable(ParameterInfo info) {
  if (info.type->kind == any_bytes)
    info.type = share({KP_TYPE_ARRAY, info.type->size, false, share({KP_TYPE_UNSIGNED, 1})});
  return info;
}

}  // namespace

std::string ImageContents::description(const std::string& code) const {
  TypeTable table;
  Json json{{"code", code},
            {"architectures", join(architectures, " ")},
            {"toolkit", toolkit},
            {"modules", Json::array()},
            {"entries", Json::array()}};
  for (const auto& [offset, size] : modules)
    json["modules"].push_back({{"offset", offset}, {"size", size}});
  for (const KernelInfo& entry : entries) {
    Json each{{"name", entry.name},
              {"symbol", entry.symbol},
              {"module", entry.module},
              {"max_threads", entry.max_threads},
              {"self_contained", entry.self_contained},
              {"childless", entry.childless},
              {"uses_variables", entry.uses_variables},
              {"read_only", entry.variable && entry.result.is_const},
              {"unlisted", entry.unlisted},
              {"check_build", entry.check_build},
              {"aliases", entry.aliases},
              {"block", entry.required.block},
              {"cluster", entry.required.cluster},
              {"grid_of_clusters", entry.required.grid_of_clusters},
              {"parameters", Json::array()}};
    for (const ParameterInfo& info : entry.parameters) each["parameters"].push_back(table.of(info));
    if (entry.variable) each["variable"] = table.of(as_variable(entry.result));
    json["entries"].push_back(std::move(each));
  }
  json["types"] = std::move(table.types);
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

}  // namespace kp
