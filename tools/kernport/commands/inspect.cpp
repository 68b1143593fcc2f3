#include <nlohmann/json.hpp>

#include "commands/commands.hpp"
#include "commands/library_description.hpp"
#include "image/contents.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp::commands {

namespace {

std::string description_of(const std::string& bytes, const Strings& signatures, bool only) {
  ImageContents contents(bytes);
  std::vector<KernelInfo> declared;
  for (const std::string& signature : signatures) {
    for (const size_t index : contents.declare(signature))
      declared.push_back(contents.entries[index]);
  }
  if (only) contents.entries = std::move(declared);
  return contents.description();
}

void print_declarations(const fs::path& library, const nlohmann::ordered_json& description) {
  const auto architectures = description.at("architectures").get<Strings>();
  fmt::print("// {}: {}\n", library.string(), counted(description.at("kernels").size(), "kernel"));
  if (!architectures.empty()) fmt::print("// GPU code: {}\n", join(architectures, " "));
  for (const auto& [name, spelling] : description.at("globals").items()) {
    auto text = spelling.get<std::string>();
    fmt::print("__device__ {};\n", text.insert(std::min(text.find('['), text.size()), " " + name));
  }
  for (const auto& kernel : description.at("kernels")) {
    const auto devices = kernel.at("devices").get<Strings>();
    fmt::print(
        "{} {};  // {}\n",
        kernel.at("host") == true ? kernel.at("result").get<std::string>() : "__global__ void",
        kernel.at("signature").get<std::string>(),
        devices.empty() ? "cannot be called" : join(devices, ", "));
    for (const auto& [device, reason] : kernel.at("unavailable").items()) {
      fmt::print("    // not on {}: {}\n", device,
                 replace_all(reason.get<std::string>(), "\n", "\n    // "));
    }
  }
  for (const auto& declaration : description.at("template_declarations"))
    fmt::print("{};  // a kernel's template\n", declaration.get<std::string>());
}

}  // namespace

void describe_image(const Strings& signatures, bool only) {
  std::cout << description_of(read_input(), signatures, only) << '\n';
}

void inspect(const fs::path& library, const Strings& signatures, bool as_json) {
  const std::string description = describe_library(library_file(library), signatures);
  as_json ? fmt::print("{}\n", description)
          : print_declarations(library, nlohmann::ordered_json::parse(description));
}

}  // namespace kp::commands
