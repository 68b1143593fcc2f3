// Runs the cases that every binding shares.
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "support.hpp"

namespace {

using Json = nlohmann::json;
using namespace kernport;

/// Calls visit with a value of the C++ type that a dtype names.
template <class Visit>
void with_type(const std::string& name, Visit visit) {
  const auto dtype = detail::get<kp_dtype>(kp_dtype_find, name.c_str());
  const auto offer = [&](auto... values) {
    ((dtype_of<decltype(values)> == dtype ? visit(values) : void()), ...);
  };
  offer(bool{}, int8_t{}, int16_t{}, int32_t{}, int64_t{}, uint8_t{}, uint16_t{}, uint32_t{},
        uint64_t{}, float{}, double{});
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
  explicit Call(const Json& test) : test_(test) {
    for (const auto& [position, spec] : test["args"].items())
      values_.push_back(make(position, spec));
    if (!test.contains("named")) return;
    for (const auto& [name, spec] : test["named"].items()) {
      values_.push_back(arg(name.c_str(), make(name, spec)));
    }
  }

  void run(const Library& library) const {
    const Json& options = test_["options"];
    library[test_["kernel"].get<std::string>()].launch(
        {extent_of(options, "threads"), extent_of(options, "grid"), extent_of(options, "block"),
         options.value("shared", int64_t{0})},
        values_);
    synchronize();
  }

  /// Buffers that `expected` leaves out must be as they were.
  void check_buffers(const Json& expected) const {
    for (const auto& entry : buffers_) {
      const auto& [spec, buffer] = entry.second;
      const Json elements = expected.value(entry.first, spec["data"]);
      const AnyBuffer& from = buffer;
      with_type(spec["dtype"], [&]<class T>(T) {
        const auto host = std::make_unique<T[]>(from.size());
        from.read(std::span(host.get(), from.size()));
        CHECK(std::vector<T>(host.get(), host.get() + from.size()) ==
              elements.get<std::vector<T>>());
      });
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
    Value value = nullptr;
    if (spec.is_string()) {
      value.tag = KP_VALUE_OTHER;
      value.as.text = spec.get_ref<const std::string&>().c_str();
    } else {
      value.tag = KP_VALUE_WIDE_INTEGER;
      value.as.real = std::stod(spec["wide"].get<std::string>());
    }
    return value;
  }

  Value make_buffer(const std::string& key, const Json& spec) {
    with_type(spec["dtype"], [&]<class T>(T) {
      const size_t size = spec["data"].size();
      const auto host = std::make_unique<T[]>(size);
      for (size_t i = 0; i < size; ++i) host[i] = spec["data"][i].get<T>();
      buffers_.try_emplace(key, spec, array(std::span(host.get(), size)));
    });
    return buffers_.at(key).second;
  }

  const Json& test_;
  std::map<std::string, std::pair<Json, AnyBuffer>> buffers_;
  std::vector<kp_value> values_;
};

std::string failure_of(const Call& call, const Library& library, const std::string& error) {
  const auto run = [&] { call.run(library); };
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
      const Call call(test);
      if (test.contains("error")) {
        const std::string message = failure_of(call, library, test["error"]);
        INFO(message);
        for (const Json& part : test["message"]) CHECK(contains(message, part.get<std::string>()));
      } else {
        call.run(library);
      }
      call.check_buffers(test.value("expect", Json::object()));
      ++count;
    }
  }
  CHECK(count > 0);
}
