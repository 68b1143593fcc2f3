#include "cache/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <regex>

#include "build/build.hpp"
#include "build/workspace.hpp"
#include "cache/digest.hpp"
#include "cache/manifest.hpp"
#include "nvrtc/quick_build.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr const char* remedy = "Set KERNPORT_CACHE_DIR to a folder that you can write";

fs::path choose_folder() {
  if (const fs::path chosen = environment("KERNPORT_CACHE_DIR"); !chosen.empty())
    return fs::absolute(chosen);
  if (const fs::path base = environment("XDG_CACHE_HOME"); base.is_absolute())
    return base / "kernport";
  if (const fs::path home = environment("HOME"); home.is_absolute())
    return home / ".cache/kernport";
  fail(KP_SYSTEM_ERROR, "there is no folder for the cache, because HOME is not set. {}.", remedy);
}

/// Everything that decides the result and is known before the build. The manifest has the rest.
std::string key_for(const Recipe& recipe) {
  Strings words = recipe.words();
  for (const auto& program :
       {find_nvcc(), find_host_compiler(recipe), recipe.from_text ? find_nvrtc() : std::nullopt,
        std::optional(fs::canonical("/proc/self/exe"))}) {
    words.push_back(program ? program->string() + " " + stamp(*program) : "");
  }
  bool may_name_relative_paths = !recipe.nvcc_flags.empty() || !recipe.host_flags.empty();
  for (const char* variable : include_variables) {
    words.push_back(environment(variable));
    may_name_relative_paths = may_name_relative_paths || !words.back().empty();
  }
  words.push_back(environment("LIBRARY_PATH"));
  if (may_name_relative_paths) words.push_back(fs::current_path());
  for (const std::string& source : recipe.sources + recipe.objects)
    words.push_back(digest(read_file(source)));
  return digest(words);
}

/// Changes when the GPUs that this process would see may have.
std::string machine_key() {
  Strings words;
  for (const char* variable : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH"}) {
    words.push_back(std::getenv(variable) ? "=" + environment(variable) : "");
  }
  for (const char* file : {"/proc/sys/kernel/random/boot_id", "/proc/driver/nvidia/version"}) {
    words.push_back(access(file, R_OK) == 0 ? read_file(file) : "");
  }
  for (const fs::path& device : fs::directory_iterator("/dev")) {
    if (device.filename().native().starts_with("nvidia")) words.push_back(device);
  }
  return digest(words);
}

}  // namespace

Cache::Cache() : folder_(choose_folder()) {}

void Cache::prepare() const {
  std::error_code error;
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all);
  if (!error && access(folder_.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (error) {
    fail(KP_SYSTEM_ERROR, "cannot use the cache, {}: {}. {}.", folder_.string(), error.message(),
         remedy);
  }
}

fs::path Cache::library(const Recipe& recipe) const {
  timespec start{};
  clock_gettime(CLOCK_REALTIME, &start);
  const std::string entry = folder_ / key_for(recipe);
  const fs::path manifest = entry + ".manifest";
  if (auto library = cached_library(manifest)) return *library;

  // One process builds while the others wait. The lock ends with its owner.
  prepare();
  const File lock(entry + ".lock", O_RDWR | O_CREAT);
  TEMP_FAILURE_RETRY(flock(lock.descriptor(), LOCK_EX));
  if (auto library = cached_library(manifest)) return *library;

  const auto image = recipe.from_text ? build_with_nvrtc(recipe) : std::nullopt;
  const BuiltLibrary built = image ? *image : build_library(recipe, Toolchain(recipe));
  fs::path library = entry + (image ? ".image" : ".so");
  fs::remove(manifest);
  publish_file(library, built.bytes);
  const auto record =
      built.repeatable ? make_manifest(recipe, built.files, library, start) : std::nullopt;
  if (record) publish_file(manifest, *record);
  return library;
}

fs::path Cache::store_source(const std::string& text) const {
  fs::path file = folder_ / (digest(text) + ".cu");
  if (fs::exists(file) && read_file(file) == text) return file;
  prepare();
  publish_file(file, text);
  return file;
}

CudaSystem Cache::cuda_system() const {
  const fs::path file = folder_ / (machine_key() + ".gpus");
  CudaSystem system;
  for (const std::string& name : split(fs::exists(file) ? read_file(file) : "", "\n")) {
    if (!name.starts_with("sm_")) break;
    system.gpus.push_back({static_cast<int>(system.gpus.size()), "", name});
  }
  if (!system.gpus.empty()) return system;

  system = CudaSystem::query();
  if (system.gpus.empty()) return system;
  std::string names;
  for (const Gpu& gpu : system.gpus) names += gpu.architecture + "\n";
  prepare();
  publish_file(file, names);
  return system;
}

std::vector<fs::path> Cache::own_files() const {
  static const std::regex ours(
      R"([0-9a-f-]{36}\.(so|image|cu|manifest|lock|gpus)(\.\d+\.partial)?)");
  std::vector<fs::path> files;
  std::error_code missing;
  for (const fs::path& file : fs::directory_iterator(folder_, missing)) {
    if (std::regex_match(file.filename().native(), ours)) files.push_back(file);
  }
  return files;
}

Cache::Usage Cache::usage() const {
  Usage usage;
  for (const fs::path& file : own_files()) {
    std::error_code gone;
    if (const uintmax_t size = fs::file_size(file, gone); !gone) usage.bytes += size;
    if (file.extension() == ".so" || file.extension() == ".image") ++usage.libraries;
  }
  return usage;
}

void Cache::clear() const {
  for (const fs::path& file : own_files()) fs::remove(file);
}

}  // namespace kp
