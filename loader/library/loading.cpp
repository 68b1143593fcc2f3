#include "library/loading.hpp"

#include "library/command.hpp"
#include "library/saving.hpp"
#include "library/source.hpp"
#include "support/elf_check.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr const char* data_label = "<data>";

/// Gives what `kernport describe` prints for an image.
using Describe = std::function<std::string(const std::string& bytes)>;

std::shared_ptr<Build> load_bytes(const fs::path& path, const std::string& label, std::string bytes,
                                  const Describe& describe) try {
  if (!is_code_image(bytes)) return std::make_shared<Build>(path, std::move(bytes));
  const std::string description = describe(bytes);
  return std::make_shared<Build>(path, CodeImage::read(label, std::move(bytes), description));
} catch (const Error& error) {
  // A command that is killed counts as a failed build, and here nothing is built.
  fail(error.status() == KP_COMPILE_ERROR ? KP_LIBRARY_ERROR : error.status(), "cannot load {}: {}",
       label, error.what());
}

Describe by_command(Strings words, const std::string& label) {
  words.insert(words.begin(), "describe");
  return [=](const std::string& bytes) { return run_command(words, bytes, label); };
}

std::shared_ptr<BuildSet> built(const std::string& label, std::shared_ptr<Build> build,
                                const Strings& flags) {
  if (!flags.empty() && !build->image())
    fail(KP_ARGUMENT_ERROR, "signatures are for code images, and {} has its own", label);
  return std::make_shared<BuildSet>(std::move(build));
}

std::shared_ptr<Revision> revision_of(const std::string& label, const fs::path& path,
                                      const Strings& flags) {
  require_regular_file(path);
  auto build = load_bytes(path, label, read_file(path), by_command(flags, label));
  return std::make_shared<Revision>(label, built(label, std::move(build), flags),
                                    [=] { return revision_of(label, path, flags); });
}

std::shared_ptr<Revision> revision_of(const std::string& label, const Source& source) {
  return std::make_shared<Revision>(label, std::make_shared<BuildSet>(source),
                                    [=] { return revision_of(label, source.again()); });
}

}  // namespace

std::shared_ptr<Build> load_from_cache(const fs::path& path) {
  if (path.extension() == ".so")
    return load_bytes(path, path, read_file(path), by_command({}, path));
  return std::make_shared<Build>(path, CodeImage::read(inline_label, "", read_file(path)));
}

std::shared_ptr<Build> declare_kernel(const Build& build, const std::string& declaration) {
  const auto& image = build.image();
  const auto describe = by_command({"--only", "--signature=" + declaration}, declaration);
  return std::make_shared<Build>(build.path(), image->describe_again(describe(image->bytes())));
}

std::shared_ptr<Library> load_library(const Strings& paths, Options options) {
  if (paths.empty()) fail(KP_ARGUMENT_ERROR, "there is no file to load");
  for (const std::string& path : paths) {
    if (path.find('\n') != std::string::npos && path.find(".version") != std::string::npos)
      fail(KP_ARGUMENT_ERROR, "needs a path, got PTX. Give that as `data`.");
    require_regular_file(path);
  }
  const std::string label = join(paths, ", ");
  if (paths.size() > 1 || is_source(label))
    return std::make_shared<Library>(revision_of(label, Source(paths, options)));
  return std::make_shared<Library>(
      revision_of(label, fs::absolute(label), image_flags(options, label)));
}

std::shared_ptr<Library> load_library_data(std::string bytes, Options options) {
  const Strings flags = image_flags(options, data_label);
  const auto refuse = []() -> std::shared_ptr<Revision> {
    fail(KP_ARGUMENT_ERROR, "it was loaded from memory, and has no file");
  };
  if (bytes.starts_with(saved_magic)) {
    if (!flags.empty()) fail(KP_ARGUMENT_ERROR, "a saved library has its signatures already");
    try {
      return std::make_shared<Library>(restore(bytes, refuse));
    } catch (const Error& error) {
      fail(error.status(), "cannot load a saved library: {}", error.what());
    }
  }
  auto build = load_bytes("", data_label, std::move(bytes), by_command(flags, data_label));
  return std::make_shared<Library>(
      std::make_shared<Revision>(data_label, built(data_label, std::move(build), flags), refuse));
}

std::shared_ptr<Library> compile_library(std::string text, Options options) {
  return std::make_shared<Library>(revision_of(inline_label, Source({}, options, std::move(text))));
}

}  // namespace kp
