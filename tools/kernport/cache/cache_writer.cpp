#include "cache/cache_writer.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "build/build.hpp"
#include "cache/manifest.hpp"
#include "cache/shadows.hpp"
#include "cache/upkeep.hpp"
#include "device/selection.hpp"
#include "library/source.hpp"
#include "nvrtc/quick_build.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {

CacheWriter::CacheWriter() : Cache(own_command()) {}

void CacheWriter::prepare() const {
  const fs::path own = (folder() / "").parent_path();  // with no slash at its end
  std::error_code ignored;
  fs::create_directories(own.parent_path(), ignored);
  if ((mkdir(own.c_str(), S_IRWXU) != 0 && errno != EEXIST) || access(own.c_str(), W_OK) != 0) {
    fail(KP_SYSTEM_ERROR, "cannot use the cache, {}: {}. {}.", folder().string(),
         std::generic_category().message(errno), cache_remedy);
  }
  require_private();
}

void CacheWriter::store(const fs::path& file, const std::string& text) const {
  prepare();
  publish_file(file, text, for_owner);
}

CudaSystem CacheWriter::gpus() const {
  CudaSystem system = remembered_gpus();
  if (!system.gpus.empty()) return system;
  system = CudaSystem::query();
  std::string names;
  for (const Gpu& gpu : system.gpus) names += gpu.architecture + "\n";
  if (!names.empty()) store(gpus_file(), names);
  return system;
}

fs::path CacheWriter::library(const BuildRequest& request) const {
  const DeviceRequest device = DeviceRequest::from_id_or_environment(request.device);
  const auto gpu = device.kind == DeviceKind::cpu ? std::nullopt : device.choose(gpus());
  if (!request.options.sources.empty()) return library(recipe_for(request, gpu));

  const fs::path file = file_for(request.text);
  if (!is_recent(file) || read_file(file) != request.text) store(file, request.text);
  try {
    return library(recipe_for(request, gpu));
  } catch (const Error& error) {
    throw Error(error.status(), replace_all(error.what(), file.native(), inline_label));
  }
}

fs::path CacheWriter::library(const Recipe& recipe) const {
  timespec start{};
  clock_gettime(CLOCK_REALTIME, &start);
  const std::string entry = entry_for(recipe);
  if (auto library = library_of(entry)) return *library;

  // One process builds while the others wait.
  const uintmax_t limit = cache_limit();
  prepare();
  const auto lock = lock_entry(entry, true);
  if (auto library = library_of(entry)) return *library;

  const auto image = recipe.from_text ? build_with_nvrtc(recipe) : std::nullopt;
  const BuiltLibrary built = image ? *image : build_library(recipe, Toolchain(recipe));
  const Manifest manifest{entry + (image ? ".image" : ".so"), built.files.user, built.files.system,
                          shadowing_places(recipe, built.files)};
  fs::remove(entry + ".manifest");
  store(manifest.library, built.bytes);
  if (const auto record = built.repeatable ? manifest.record(start) : std::nullopt)
    store(entry + ".manifest", *record);
  shrink_cache(folder(), limit);
  return manifest.library;
}

}  // namespace kp
