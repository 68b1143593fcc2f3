#include "api/describe.hpp"
#include "cache/cache.hpp"
#include "commands/commands.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp::commands {

void inspect(const fs::path& library, bool as_json) {
  const bool source = library.extension() == ".cu";
  const auto version =
      Version::load(source ? Cache().library(Recipe({.sources = {library}})) : library);
  if (as_json) {
    fmt::print("{}\n", describe(*version));
    return;
  }
  const kp_module& module = version->module();
  fmt::print("// {}: {}\n", library.string(), counted(version->kernels().size(), "kernel"));
  if (module.architectures) fmt::print("// GPU code: {}\n", module.architectures);
  for (const Kernel& variable : version->variables()) {
    std::string text = variable.signature().result.spelling;
    fmt::print("__device__ {};\n",
               text.insert(std::min(text.find('['), text.size()), " " + variable.signature().name));
  }
  for (const Kernel& kernel : version->kernels()) {
    Strings devices;
    std::string reasons;
    for (const DeviceKind kind : {DeviceKind::cuda, DeviceKind::cpu}) {
      if (const auto reason = kernel.obstacle(kind)) {
        reasons += fmt::format("    // not on {}: {}\n", name_of(kind),
                               replace_all(*reason, "\n", "\n    // "));
      } else {
        devices.emplace_back(name_of(kind));
      }
    }
    const Signature& signature = kernel.signature();
    fmt::print("{} {};  // {}\n{}", signature.host ? signature.result.spelling : "__global__ void",
               signature.text(), devices.empty() ? "cannot be called" : join(devices, ", "),
               reasons);
  }
}

}  // namespace kp::commands
