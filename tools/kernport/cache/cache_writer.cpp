#include "cache/cache_writer.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "cache/shadows.hpp"
#include "cache/upkeep.hpp"
#include "cuda/system.hpp"
#include "model/cache/manifest.hpp"
#include "model/devices.hpp"
#include "model/names.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "targets/build.hpp"
#include "targets/nvrtc/quick_build.hpp"
#include "targets/program/program.hpp"

namespace kp {

namespace {

BuiltLibrary build_quickest(const Recipe& recipe, CacheWriter::Compilers compilers) {
  if (!has_toolchain(own_prefix(), recipe.host_compiler)) {
    if (auto only = build_with_nvrtc_alone(recipe)) return *only;
  }
  auto image = recipe.from_text ? build_with_nvrtc(recipe) : std::nullopt;
  if (image && !image->lacks_defaults) return *image;
  if (compilers == CacheWriter::Compilers::nvrtc) fail(KP_COMPILE_ERROR, "it needs nvcc");
  try {
    return build_library(recipe);
  } catch (const Error& error) {
    if (!image || error.status() != KP_COMPILE_ERROR) throw;
    return *image;
  }
}

}  // namespace

CacheWriter::CacheWriter(Compilers compilers) : Cache(own_command()), compilers_(compilers) {}

void CacheWriter::prepare() const {
  const fs::path own = (folder() / "").parent_path();  // with no slash at its end
  std::error_code cause;
  fs::create_directories(own.parent_path(), cause);
  if (!cause && ((mkdir(own.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
                 access((own / ".").c_str(), W_OK) != 0))
    cause.assign(errno, std::generic_category());
  if (cause) {
    fail(KP_SYSTEM_ERROR, "cannot use the cache, {}: {}. {}.", folder().string(), cause.message(),
         cache_remedy);
  }
  require_private();
}

bool CacheWriter::is_read_only() const {
  return is_there(folder()) && access(folder().c_str(), W_OK) != 0;
}

template <class Write>
auto CacheWriter::writing(Write write) const try {
  return write();
} catch (const std::exception& error) {
  fail(KP_SYSTEM_ERROR,
       "cannot add to the cache, {}: {}. {}, or make room with `kernport cache clear`.",
       folder().string(), error.what(), cache_remedy);
}

void CacheWriter::store(const fs::path& file, const std::string& text,
                        fs::perms permissions) const {
  prepare();
  writing([&] { publish_file(file, text, permissions); });
}

CudaSystem CacheWriter::gpus() const {
  CudaSystem system = remembered_gpus();
  if (!system.gpus.empty()) return system;
  system = query_cuda_system();
  std::string names;
  for (const Gpu& gpu : system.gpus) names += gpu.architecture + "\n";
  if (!names.empty() && !is_read_only()) store(gpus_file(), names);
  return system;
}

fs::path CacheWriter::library(const BuildRequest& request) const {
  const DeviceRequest device = DeviceRequest::from_id_or_environment(request.device);
  const auto gpu = device.kind == DeviceKind::cpu ? std::nullopt : device.choose(gpus());
  return library(request, [&] { return recipe_for(request, gpu); });
}

fs::path CacheWriter::library(const BuildRequest& request,
                              const std::function<Recipe()>& recipe) const {
  if (!request.options.sources.empty()) return library(recipe());
  const fs::path file = file_for(request.text);
  if (!(is_read_only() ? is_there(file) : is_recent(file)) || read_file(file) != request.text)
    store(file, request.text);
  try {
    return library(recipe());
  } catch (const Error& error) {
    throw Error(error.status(), replace_all(error.what(), file.native(), inline_label));
  }
}

fs::path CacheWriter::program(const BuildRequest& request, const std::optional<Gpu>& gpu) const {
  return library(request, [&] { return program_recipe(request, gpu); });
}

Recipe CacheWriter::program_recipe(const BuildRequest& request,
                                   const std::optional<Gpu>& gpu) const {
  Recipe recipe = recipe_for(request, gpu);
  if (!(gpu ? recipe.cuda : recipe.cpu)) {
    fail(KP_ARGUMENT_ERROR,
         "the program would run on {}, which --target leaves out. KERNPORT_DEVICE chooses the "
         "device.",
         gpu ? "a GPU" : "the CPU");
  }
  recipe.program = true;
  recipe.cuda = gpu.has_value();
  recipe.cpu = !gpu;
  return recipe;
}

fs::path CacheWriter::library(const Recipe& recipe) const {
  timespec start{};
  clock_gettime(CLOCK_REALTIME, &start);
  const std::string entry = entry_for(recipe);
  if (auto library = library_for(recipe, entry)) return *library;
  const std::string shared_entry = entry_for_any_compiler(recipe);

  // One process builds while the others wait.
  const uintmax_t limit = cache_limit();
  prepare();
  const auto lock = writing([&] { return lock_entry(entry, true); });
  if (auto library = library_of(entry)) return *library;

  const BuiltLibrary built =
      recipe.program ? build_program(recipe) : build_quickest(recipe, compilers_);
  const char* suffix = built.is_image ? ".image" : ".so";
  Manifest manifest{entry + (recipe.program ? ".program" : suffix), built.files.user,
                    built.files.system, shadowing_places(recipe, built.files), built.repeatable};
  manifest.by_content.insert(recipe.objects.begin(), recipe.objects.end());
  fs::remove(manifest_of(manifest.library));
  store(manifest.library, built.bytes, recipe.program ? fs::perms::owner_all : for_owner);
  const std::string record = manifest.record(start);
  store(manifest_of(manifest.library), record);
  if (has_toolchain(own_prefix(), recipe.host_compiler)) store(manifest_of(shared_entry), record);
  const uintmax_t source = recipe.from_text ? fs::file_size(recipe.sources[0]) : 0;
  writing([&] { make_room(folder(), source + built.bytes.size() + 2 * record.size(), limit); });
  return manifest.library;
}

}  // namespace kp
