#include "library/code_image.hpp"

#include <nlohmann/json.hpp>

#include "device/backends.hpp"
#include "model/format_limits.hpp"

namespace kp {
namespace {

using Json = nlohmann::json;

Provenance provenance_of(const Json& json) {
  return {json.at("architectures"), json.at("toolkit")};
}

Listing list_json(CodeImage& image, const Json& json) {
  std::vector<const Type*> types;  // each refers to earlier ones by their index
  const auto type_at = [&](const Json& index) {
    return index.is_null() ? nullptr : types.at(index);
  };
  for (const Json& each : json.at("types")) {
    Type type{each.at("kind").get<Kind>(), each.at("size"), each.at("name"),
              type_at(each.at("element")), each.at("read_only")};
    type.alignment = each.at("alignment");
    for (const Json& member : each.at("members"))
      type.members.push_back({member.at("name"), type_at(member.at("type")), member.at("value")});
    types.push_back(&make_type(std::move(type)));
  }
  const auto parameter = [&](const Json& each) {
    return Parameter{each.at("name"), each.at("spelling"), type_at(each.at("type"))};
  };

  Listing listing{.types = types, .provenance = provenance_of(json)};
  limits::require(json.at("entries").size(), limits::kernels, "kernels and variables");
  for (const Json& each : json.at("entries")) {
    Signature signature(each.at("name").get<std::string>());
    limits::require(signature.name.size(), limits::name_length, "characters in a name");
    signature.recordable = true;
    signature.self_contained = each.at("self_contained");
    // A saved library may be from before these.
    signature.uses_variables = each.value("uses_variables", false);
    signature.childless = each.value("childless", false);
    signature.read_only = each.value("read_only", false);
    signature.unlisted = each.value("unlisted", false);
    signature.check_build = each.value("check_build", false);
    signature.aliases = each.value("aliases", std::vector<std::string>());
    signature.required = {each.value("block", Size3()), each.value("cluster", Size3()),
                          each.value("grid_of_clusters", false)};
    for (const Json& given : each.at("parameters"))
      signature.add(parameter(given), signature.template_head().empty());
    const bool variable = each.contains("variable");
    signature.result = variable ? parameter(each.at("variable")) : Parameter{"", "void"};
    (variable ? listing.variables : listing.kernels)
        .push_back({std::move(signature), ImageSymbol{&image, each.at("symbol"), each.at("module"),
                                                      each.at("max_threads")}});
  }
  return listing;
}

}  // namespace

CodeImage::Loaded CodeImage::read(const std::string& name, std::string bytes,
                                  const std::string& description) try {
  const Json json = Json::from_cbor(description);
  const auto image = std::make_shared<CodeImage>();
  image->name_ = name;
  image->bytes_ = bytes.empty() ? json.at("code").get<std::string>() : std::move(bytes);
  image->provenance_ = provenance_of(json);
  for (const Json& range : json.at("modules"))
    image->ranges_.push_back({range.at("offset"), range.at("size")});
  return {image, list_json(*image, json), description};
} catch (const Error&) {
  throw;
} catch (const std::exception& error) {
  fail(KP_LIBRARY_ERROR, "the description of {} is damaged: {}", name, error.what());
}

CodeImage::Loaded CodeImage::describe_again(const std::string& description) {
  return {shared_from_this(), list_json(*this, Json::from_cbor(description)), description};
}

Module& CodeImage::module(size_t index, Device& device) {
  const bool is_first_cpu = device.kind() == DeviceKind::cpu && device.identity().index == 0;
  return module_of(index, is_first_cpu ? nullptr : &device);
}

Module& CodeImage::module_of(size_t index, Device* device) {
  const std::scoped_lock guard(mutex_);
  auto& found = modules_[{device, index}];
  if (found) return *found;
  // The copy is aligned, and has the NUL that ends PTX.
  const ModuleRange& range = ranges_.at(index);
  const std::string code = bytes_.substr(range.offset, range.size);
  found = device ? device->load_module(code, name_, provenance_)
                 : backends.load_cpu_module(code, name_);
  return *found;
}

}  // namespace kp
