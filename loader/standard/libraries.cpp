#include "standard/libraries.hpp"

#include "checking/settings.hpp"
#include "library/command.hpp"
#include "library/loading.hpp"
#include "support/error.hpp"
#include "support/memo.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

using SharedLibrary = std::shared_ptr<Library>;

/// Null if there is none.
const SharedLibrary& built_ahead(const StandardBuild& build) {
  static auto& libraries = *new Memo<StandardBuild, SharedLibrary>;
  return libraries.get(build, [&]() -> SharedLibrary {
    // A check needs a build of its own to find all that it can.
    if (checking::checks_from_environment().any() && command_has_toolchain()) return nullptr;
    const fs::path chosen = environment("KERNPORT_STD");
    if (!chosen.empty() && !fs::is_directory(chosen))
      fail(KP_LIBRARY_ERROR, "KERNPORT_STD is {}, which is not a folder", chosen.string());
    const fs::path folder = chosen.empty() ? packaged_standard_folder(installed_prefix()) : chosen;
    if (!is_there(folder)) return nullptr;
    const fs::path file = folder / build.library_name(installed_prefix());
    return is_there(file) ? load_library({file}, {}) : nullptr;
  });
}

const SharedLibrary& built_from_source(const StandardBuild& build) {
  static auto& libraries = *new Memo<StandardBuild, SharedLibrary>;
  return libraries.get(build, [&] {
    const std::string define = build.define();
    const kp_build_option option{"defines", define.c_str()};
    try {
      return load_library({build.source(installed_prefix())}, {&option, define.empty() ? 0U : 1U});
    } catch (const Error& error) {
      if (error.status() != KP_COMPILE_ERROR) throw;
      fail(KP_COMPILE_ERROR,
           "{}\n\nThe standard kernels need no compiler if KERNPORT_STD names a folder that "
           "`kernport std` of "
           "this version has made for this device. {} was looked for.",
           error.what(), build.library_name(installed_prefix()));
    }
  });
}

/// A library has the PTX of its oldest architecture, which serves all later GPUs.
bool has_code_for(const Library& library, const Device& device) {
  if (device.kind() == DeviceKind::cpu) return true;
  const auto number = [](const std::string& name) {
    return std::stoi(name.substr(name.find('_') + 1));
  };
  return std::ranges::any_of(split(library.current()->build().provenance().architectures, " "),
                             [&](const std::string& name) {
                               return name.starts_with("compute_") &&
                                      number(name) <= number(device.identity().architecture);
                             });
}

}  // namespace

KernelHandle& find_standard_kernel(const StandardBuild& build, const std::string& name,
                                   const Device& device) {
  using Key = std::tuple<StandardBuild, std::string, const Device*>;
  static auto& kernels = *new Memo<Key, std::shared_ptr<KernelHandle>>;
  return *kernels.get({build, name, &device}, [&] {
    const SharedLibrary& ahead = built_ahead(build);
    return KernelHandle::find(
        ahead && has_code_for(*ahead, device) ? ahead : built_from_source(build), name);
  });
}

void preload_standard(const StandardElement& element) {
  for (const StandardBuild& build : StandardBuild::all_for(element)) {
    if (!built_ahead(build)) built_from_source(build);
  }
}

}  // namespace kp
