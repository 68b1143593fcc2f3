#include "model/cache/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/cache/digest.hpp"
#include "model/cache/programs.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

fs::path choose_folder() {
  if (const fs::path chosen = environment("KERNPORT_CACHE_DIR"); !chosen.empty())
    return fs::absolute(chosen);
  if (const fs::path base = environment("XDG_CACHE_HOME"); base.is_absolute())
    return base / "kernport";
  if (const fs::path home = environment("HOME"); home.is_absolute())
    return home / ".cache/kernport";
  fail(KP_SYSTEM_ERROR, "there is no folder for the cache, because HOME is not set. {}.",
       cache_remedy);
}

/// Changes when the GPUs that this process would see may have.
std::string machine_key() {
  Strings words;
  for (const char* variable : {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH"}) {
    words.push_back(std::getenv(variable) ? fmt::format("={}", environment(variable)) : "");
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

Cache::Cache(fs::path command) : command_(std::move(command)), folder_(choose_folder()) {
  require_private();
}

void Cache::require_private() const {
  struct stat status{};
  if (stat(folder_.c_str(), &status) != 0) return;
  const bool foreign = status.st_uid != geteuid() && status.st_uid != 0;
  if (!foreign && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0) return;
  fail(KP_SYSTEM_ERROR, "refusing the cache, {}: {}, and its libraries would run as you. {}{}.",
       folder_.string(), foreign ? "it belongs to another user" : "other users can write to it",
       cache_remedy, foreign ? "" : ", or empty this one and run chmod go-w on it");
}

std::optional<fs::path> Cache::find(const BuildRequest& request) const {
  const DeviceRequest device = DeviceRequest::from_id_or_environment(request.device);
  if (request.options.sources.empty() && !is_there(file_for(request.text))) return std::nullopt;
  std::optional<Gpu> gpu;
  if (device.kind != DeviceKind::cpu) {
    const CudaSystem system = remembered_gpus();
    if (system.gpus.empty()) return std::nullopt;
    gpu = device.choose(system);
  }
  const Recipe recipe = recipe_for(request, gpu);
  return library_for(recipe, entry_for(recipe));
}

Recipe Cache::recipe_for(const BuildRequest& request, const std::optional<Gpu>& gpu) const {
  BuildOptions options = request.options;
  if (options.sources.empty()) options.sources = {file_for(request.text)};
  Recipe recipe(options);
  recipe.from_text = request.options.sources.empty();
  if (options.targets.empty()) {
    recipe.cuda = gpu.has_value();
    recipe.cpu = !gpu;
  }
  recipe.check = recipe.check && recipe.cpu;
  if (gpu && recipe.cuda && recipe.architectures.empty()) {
    recipe.add_architecture(gpu->architecture);
    recipe.adapts_architectures = true;
  }
  return recipe;
}

/// Everything that decides the result and is known before the build. The manifest has the rest.
std::string Cache::entry_for(const Recipe& recipe) const {
  Strings words;
  const bool may_use_nvrtc = recipe.from_text || !has_toolchain(prefix(), recipe.host_compiler);
  for (const auto& program :
       {find_nvcc(prefix()), find_program(host_compiler_name(recipe.host_compiler)),
        may_use_nvrtc ? find_nvrtc(prefix()) : std::nullopt, std::optional(command_)}) {
    words.push_back(program ? program->string() + " " + stamp(*program) : "");
  }
  for (const char* variable : include_variables) {
    words.push_back(environment(variable));
    if (!words.back().empty()) words.push_back(recipe.directory);  // a path there may be relative
  }
  words.push_back(environment("LIBRARY_PATH"));
  return folder_ / digest(words + Strings{entry_for_any_compiler(recipe)});
}

std::string Cache::entry_for_any_compiler(const Recipe& recipe) const {
  Strings words = recipe.words() + Strings{KERNPORT_VERSION};
  const bool may_name_relative_paths = !recipe.nvcc_flags.empty() || !recipe.code_flags.empty() ||
                                       !recipe.host_flags.empty() || !recipe.linker_flags.empty();
  if (may_name_relative_paths) words.push_back(recipe.directory);
  for (const std::string& source : recipe.sources + recipe.objects)
    words.push_back(digest(read_file(source)));
  return folder_ / digest(words);
}

std::optional<fs::path> Cache::library_for(const Recipe& recipe, const std::string& entry) const {
  auto own = library_of(entry);
  if (own || has_toolchain(prefix(), recipe.host_compiler)) return own;
  return library_of(entry_for_any_compiler(recipe), Compared::users_files);
}

std::optional<fs::path> Cache::library_of(const std::string& entry, Compared compared) {
  const std::string manifest = entry + ".manifest";
  std::optional<fs::path> library;
  try {
    library = unchanged_library(read_file(manifest), compared);
  } catch (const Error&) {
    return std::nullopt;
  }
  // A copy of the cache still names the original's library.
  if (!library || library->parent_path() != fs::path(entry).parent_path()) return std::nullopt;
  utimensat(AT_FDCWD, manifest.c_str(), nullptr, 0);  // the least recently used go first
  return library;
}

fs::path Cache::file_for(const std::string& text) const { return folder_ / (digest(text) + ".cu"); }

fs::path Cache::gpus_file() const { return folder_ / (machine_key() + ".gpus"); }

CudaSystem Cache::remembered_gpus() const {
  const fs::path file = gpus_file();
  CudaSystem system;
  for (const std::string& name : split(is_there(file) ? read_file(file) : "", "\n")) {
    if (!name.starts_with("sm_")) break;
    system.gpus.push_back({static_cast<int>(system.gpus.size()), "", name});
  }
  return system;
}

}  // namespace kp
