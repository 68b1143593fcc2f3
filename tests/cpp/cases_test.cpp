// Runs the cases that every binding shares.
#include <deque>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "support.hpp"

namespace {

using Json = nlohmann::json;
using namespace kernport;

/// A value as the cases write it.
Json json_of(const kp_value& value) {
  Json items = Json::array();
  Json fields = Json::object();
  const bool nested =
      value.tag == KP_VALUE_LIST || value.tag == KP_VALUE_RECORD || value.tag == KP_VALUE_COMPLEX;
  for (const kp_value& item : std::span(value.as.items, nested ? value.count : 0)) {
    items.push_back(fields[item.name ? item.name : ""] = json_of(item));
  }
  switch (value.tag) {
    case KP_VALUE_BOOL: return value.as.bits != 0;
    case KP_VALUE_INTEGER: return value.as.integer;
    case KP_VALUE_UNSIGNED: return value.as.bits;
    case KP_VALUE_REAL: return value.as.real;
    case KP_VALUE_TEXT: return value.as.text;
    case KP_VALUE_RECORD: return {{"record", fields}};
    case KP_VALUE_COMPLEX: return {{"complex", items}};
    case KP_VALUE_BYTES:
      return {{"bytes", std::vector<uint8_t>(value.as.text, value.as.text + value.count)}};
    default: return items;
  }
}

Extent extent_of(const Json& options, const char* name) {
  Extent extent;
  if (!options.contains(name)) return extent;
  const Json sizes = options[name].is_array() ? options[name] : Json::array({options[name]});
  extent.count = static_cast<int64_t>(sizes.size());
  for (size_t i = 0; i < std::min<size_t>(sizes.size(), 3); ++i) extent.sizes[i] = sizes[i];
  return extent;
}

class Call {
 public:
  Call(const Json& test, const Library& library) : test_(test), library_(library) {
    for (const auto& [position, spec] : test["args"].items())
      values_.push_back(make(position, spec));
    if (!test.contains("named")) return;
    for (const auto& [name, spec] : test["named"].items()) {
      values_.push_back(arg(name.c_str(), make(name, spec)));
    }
  }

  void run() const {
    const Json& options = test_["options"];
    library_[test_["kernel"].get<std::string>()].launch(
        {extent_of(options, "threads"), extent_of(options, "grid"), extent_of(options, "block"),
         options.value("shared", int64_t{0})},
        values_);
    synchronize();
  }

  /// Buffers that `expected` leaves out must be as they were.
  void check_buffers(const Json& expected) const {
    for (const auto& entry : buffers_) {
      const auto& [spec, buffer] = entry.second;
      Json actual = Json::array();
      for (const kp_value& value : buffer.read_values()) actual.push_back(json_of(value));
      CHECK(actual == expected.value(entry.first, spec["data"]));
    }
  }

 private:
  Value make(const std::string& key, const Json& spec) {
    if (spec.is_null()) return nullptr;
    if (spec.is_boolean()) return spec.get<bool>();
    if (spec.is_number_unsigned()) return spec.get<uint64_t>();
    if (spec.is_number_integer()) return spec.get<int64_t>();
    if (spec.is_number_float()) return spec.get<double>();
    if (spec.contains("pointer")) return Pointer(spec["pointer"].get<uint64_t>());
    if (spec.contains("freed")) return zeros<float>(3);
    if (spec.contains("dtype")) return make_buffer(key, spec);
    if (spec.is_string()) return spec.get_ref<const std::string&>();
    if (spec.is_array()) return make_items(KP_VALUE_LIST, key, spec);
    if (spec.contains("record")) return make_items(KP_VALUE_RECORD, key, spec["record"]);
    if (spec.contains("complex")) return make_items(KP_VALUE_COMPLEX, key, spec["complex"]);
    if (spec.contains("bytes"))
      return bytes(
          std::as_bytes(std::span(bytes_.emplace_back(spec["bytes"].get<std::vector<uint8_t>>()))));
    Value value = std::stod(spec["wide"].get<std::string>());
    value.tag = KP_VALUE_WIDE_INTEGER;
    return value;
  }

  Value make_items(uint32_t tag, const std::string& key, const Json& specs) {
    std::vector<kp_value> items;
    for (auto item = specs.begin(); item != specs.end(); ++item) {
      items.push_back(
          arg(specs.is_object() ? item.key().c_str() : nullptr, make(key + "/", *item)));
    }
    Value value = nullptr;
    value.tag = tag;
    value.count = static_cast<uint32_t>(items.size());
    value.as.items = lists_.emplace_back(std::move(items)).data();
    return value;
  }

  Value make_buffer(const std::string& key, const Json& spec) {
    const std::string name = spec["dtype"];
    kp_dtype dtype = KP_BYTES;
    if (kp_dtype_find(name.c_str(), &dtype) != KP_OK) dtype = library_.type(name);
    Shape shape = spec["data"].size();
    shape.sizes = spec.value("shape", shape.sizes);
    AnyBuffer buffer(dtype, shape);
    const Value data = make(key, spec["data"]);
    buffer.write_values({data.as.items, data.count});
    return buffers_.try_emplace(key, spec, std::move(buffer)).first->second.second;
  }

  const Json& test_;
  const Library& library_;
  std::map<std::string, std::pair<Json, AnyBuffer>> buffers_;
  std::deque<std::vector<kp_value>> lists_;
  std::deque<std::vector<uint8_t>> bytes_;
  std::vector<kp_value> values_;
};

std::string failure_of(const Call& call, const std::string& error) {
  const auto run = [&] { call.run(); };
  if (error == "ArgumentError") return message_of<ArgumentError>(run);
  if (error == "NotFoundError") return message_of<NotFoundError>(run);
  if (error == "LaunchError") return message_of<LaunchError>(run);
  return "no such class: " + error;
}

}  // namespace

TEST_CASE("the shared cases") {
  size_t count = 0;
  for (const std::filesystem::path& path :
       std::filesystem::directory_iterator(tests_folder / "cases")) {
    if (path.extension() != ".json") continue;
    const Json file = Json::parse(std::ifstream(path));
    const Library library = load(tests_folder / "kernels" / file["source"].get<std::string>());
    for (const Json& test : file["cases"]) {
      INFO(test["name"]);
      const Call call(test, library);
      if (test.contains("error")) {
        const std::string message = failure_of(call, test["error"]);
        INFO(message);
        for (const Json& part : test["message"]) CHECK(contains(message, part.get<std::string>()));
      } else {
        call.run();
      }
      call.check_buffers(test.value("expect", Json::object()));
      ++count;
    }
  }
  CHECK(count > 0);
}
