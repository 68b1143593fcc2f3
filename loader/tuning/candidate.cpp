#include "tuning/candidate.hpp"

#include "launch/deduction.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

/// Turns the request for one CUDA file into that for a text which includes it. NVRTC then builds
/// it if it can, in a fraction of nvcc's time.
void offer_to_nvrtc(BuildRequest& request) {
  BuildOptions& options = request.options;
  if (options.sources.size() != 1 || !options.exports.empty()) return;
  const std::string path = options.sources[0];
  if (kind_of_file(path) != FileKind::cuda || path.find_first_of("\"\\?\r\n") != std::string::npos)
    return;
  request.text = fmt::format("#include \"{}\"\n", path);
  options.sources.clear();
}

Source source_of(const Source& tuned, const SearchSpace& space, size_t configuration,
                 const Device& device) {
  BuildRequest request = tuned.request();
  request.device = device.id();
  Strings& defines = request.options.defines;
  const auto name_of = [](const std::string& define) { return define.substr(0, define.find('=')); };
  for (const std::string& own : space.defines(configuration)) {
    std::erase_if(defines, [&](const std::string& each) { return name_of(each) == name_of(own); });
    defines.push_back(own);
  }
  if (space.has_template_arguments()) request.options.instantiate.clear();
  offer_to_nvrtc(request);
  return tuned.with_request(std::move(request), "tuning");
}

std::shared_ptr<Library> library_of(Revision& tuned, Source source) {
  const auto builds = std::make_shared<BuildSet>(std::move(source));
  tuned.builds().add_instance(builds);
  const auto refuse = []() -> std::shared_ptr<Revision> {
    fail(KP_ARGUMENT_ERROR, "it is a tuner's candidate");
  };
  return std::make_shared<Library>(std::make_shared<Revision>(tuned.label(), builds, refuse));
}

}  // namespace

std::shared_ptr<KernelHandle> make_candidate(const KernelHandle& tuned, Revision& revision,
                                             const SearchSpace& space, size_t configuration,
                                             const Device& device, const RunBuild& run_build) {
  auto library = tuned.library().shared_from_this();
  if (const auto& source = revision.builds().source(); source && space.needs_builds()) {
    const Source own = source_of(*source, space, configuration, device);
    run_build([&] { library = library_of(revision, own); });
  }
  std::shared_ptr<KernelHandle> handle;
  const std::string name = space.kernel_name(tuned.name(), configuration);
  run_build([&] { handle = KernelHandle::find(library, name); });
  return handle;
}

std::shared_ptr<Kernel> Contender::kernel() const {
  const auto revision = handle->library().current();
  kp_launch_options own = options;
  const KernelHandle& named =
      handle->deduces() ? deduce(*handle, own, arguments, stream, nullptr) : *handle;
  Kernel& chosen = choose_kernel(named, *revision, own, arguments, stream);
  require_kernel(chosen.signature());
  return chosen.share();
}

std::unique_ptr<Call> Contender::bind(Arguments values,
                                      const Encoder::Substitutes& substitutes) const {
  auto call = std::make_unique<Call>(*kernel(), stream);
  call->frame().encoder().substitute(substitutes);
  call->frame().set_tagged(values, &stream);
  return call;
}

}  // namespace kp
