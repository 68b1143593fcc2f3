#include "call/image_launcher.hpp"

namespace kp {
namespace {

class ImageLauncher final : public Launcher {
 public:
  using Launcher::Launcher;

 private:
  int32_t start(const kp_launch& launch, std::byte* frame) const override {
    PerArgument<void*> addresses;
    for (const Parameter& parameter : signature().parameters) {
      void* value = frame + parameter.offset;
      addresses.push_back(parameter.by_address ? *static_cast<void**>(value) : value);
    }
    return launch.host->launch_cuda(&launch, addresses.data());
  }
};

class VariableLauncher final : public Launcher {
 public:
  VariableLauncher(const Signature& signature, void* address)
      : Launcher(signature, {}), address_(address) {}

 private:
  int32_t start(const kp_launch& launch, std::byte* /*frame*/) const override {
    *static_cast<void**>(launch.result) = address_;
    return 0;
  }

  void* address_;
};

}  // namespace

std::unique_ptr<Launcher> make_image_launcher(const Signature& signature,
                                              const ReadyKernel& kernel) {
  return std::make_unique<ImageLauncher>(signature, kernel);
}

std::unique_ptr<Launcher> make_variable_launcher(const Signature& signature, void* address) {
  return std::make_unique<VariableLauncher>(signature, address);
}

}  // namespace kp
