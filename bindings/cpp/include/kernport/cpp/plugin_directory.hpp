#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <kernport/cpp/library.hpp>
#include <map>
#include <optional>
#include <thread>

namespace kernport {

/// Finds a kernel that every plugin must have, or throws.
using Requirement = std::function<Kernel(const Library&)>;

/// Such as `require<void(const float*, float*, int)>("filter")`.
template <class Signature>
Requirement require(std::string name) {
  return [name = std::move(name)](const Library& library) {
    return library.kernel<Signature>(name).untyped();
  };
}

/// The libraries of a folder that have the required kernels, each under its file's name.
///
/// One thread at a time may use it. Any thread may use the plugins' kernels meanwhile.
class PluginDirectory {
 public:
  struct Options {
    std::vector<std::string> suffixes = {".so"};  ///< of the files to load
    BuildOptions load = {};
  };

  struct Change {
    /// A plugin whose new file is `rejected` stays in service as it was.
    enum Kind : uint8_t { added, reloaded, removed, rejected };

    Kind kind;
    std::string name;
    std::string reason = {};
  };

  PluginDirectory(const std::filesystem::path& folder, std::vector<Requirement> required)
      : PluginDirectory(folder, std::move(required), Options()) {}

  /// Throws a LibraryError if the folder cannot be read.
  PluginDirectory(const std::filesystem::path& folder, std::vector<Requirement> required,
                  Options options)
      : folder_(std::filesystem::absolute(folder)),
        required_(std::move(required)),
        options_(std::move(options)) {
    std::error_code error;
    if (std::filesystem::directory_iterator(folder_, error); error)
      throw LibraryError(KP_LIBRARY_ERROR,
                         "cannot read " + folder.string() + ": " + error.message());
    refresh();
  }

  /// Those that are in service, in order.
  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (const auto& [name, file] : files_) {
      if (file.serves()) found.push_back(name);
    }
    return found;
  }

  /// The reference lasts until the plugin is reported as removed.
  const Library& operator[](const std::string& name) const {
    const auto file = files_.find(name);
    if (file != files_.end() && file->second.serves()) return file->second.plugin->library;
    throw NotFoundError(KP_NOT_FOUND_ERROR, folder_.string() + " has no plugin named " + name);
  }

  /// Why each file that is not in service, as it is now, was turned down.
  [[nodiscard]] std::map<std::string, std::string> rejections() const {
    std::map<std::string, std::string> found;
    for (const auto& [name, file] : files_) {
      if (!file.reason.empty()) found[name] = file.reason;
    }
    return found;
  }

  /// Loads the new files, reloads those that have changed, and drops those that have gone.
  std::vector<Change> refresh() {
    const std::map<std::string, Stamp> present = scan();
    std::vector<Change> changes;
    note_missing(present, changes);
    const bool any_new = std::ranges::any_of(
        present, [this](const auto& each) { return files_[each.first].stamp != each.second; });
    for (const auto& [name, stamp] : present) {
      File& file = files_[name];
      // What a rejected one lacked may have come.
      if (file.stamp != stamp || (any_new && !file.reason.empty()))
        update(name, file, stamp, changes);
    }
    return changes;
  }

  /// The same, again and again until something has changed or the time is up.
  std::vector<Change> wait(std::chrono::milliseconds most) {
    constexpr std::chrono::milliseconds pause(50);
    std::vector<Change> changes = refresh();
    for (; changes.empty() && most.count() > 0; most -= pause) {
      std::this_thread::sleep_for(std::min(pause, most));
      changes = refresh();
    }
    return changes;
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Stamp = std::optional<std::tuple<ino_t, off_t, time_t, long>>;

  struct Plugin {
    Library library;
    std::vector<Kernel> required;  ///< which hold a reload to their signatures
  };

  struct File {
    [[nodiscard]] bool serves() const { return plugin && listed; }

    Stamp stamp;  ///< none while it is missing
    Clock::time_point missed;
    std::unique_ptr<Plugin> plugin;
    bool listed = false;
    std::string reason;
  };

  [[nodiscard]] std::map<std::string, Stamp> scan() const {
    std::map<std::string, Stamp> present;
    std::error_code missing;  // a build may be making the folder again
    for (const std::filesystem::path& path :
         std::filesystem::directory_iterator(folder_, missing)) {
      struct stat status{};
      if (std::ranges::count(options_.suffixes, path.extension().native()) == 0 ||
          ::stat(path.c_str(), &status) != 0)
        continue;
      present[path.filename()].emplace(status.st_ino, status.st_size, status.st_ctim.tv_sec,
                                       status.st_ctim.tv_nsec);
    }
    return present;
  }

  /// A linker removes a file before it writes the next, so a plugin is remembered for a while. If
  /// it comes back by then, its kernel handles follow it.
  void note_missing(const std::map<std::string, Stamp>& present, std::vector<Change>& changes) {
    for (auto& [name, file] : files_) {
      if (present.contains(name) || !file.stamp) continue;
      if (file.serves()) changes.push_back({Change::removed, name});
      file = {std::nullopt, Clock::now(), std::move(file.plugin), false, ""};
    }
    std::erase_if(files_, [](const auto& each) {
      return !each.second.stamp && Clock::now() - each.second.missed > std::chrono::minutes(1);
    });
  }

  void update(const std::string& name, File& file, const Stamp& stamp,
              std::vector<Change>& changes) {
    const bool changed = std::exchange(file.stamp, stamp) != stamp;
    try {
      file.plugin ? file.plugin->library.reload() : void(file.plugin = open(name));
      changes.push_back(
          {std::exchange(file.listed, true) ? Change::reloaded : Change::added, name});
      file.reason.clear();
    } catch (const std::exception& error) {
      if (std::exchange(file.reason, error.what()) != error.what() || changed)
        changes.push_back({Change::rejected, name, file.reason});
      if (file.plugin && !std::exchange(file.listed, true))
        changes.push_back({Change::added, name});
    }
  }

  [[nodiscard]] std::unique_ptr<Plugin> open(const std::string& name) const {
    BuildOptions options = options_.load;
    // The host's own callback sees only libraries that have the kernels.
    options.on_load = [required = required_, own = options.on_load](const Library& library) {
      for (const Requirement& requirement : required) requirement(library);
      if (own) own(library);
    };
    auto plugin = std::make_unique<Plugin>(Plugin{load(folder_ / name, options), {}});
    for (const Requirement& requirement : required_)
      plugin->required.push_back(requirement(plugin->library));
    return plugin;
  }

  std::filesystem::path folder_;
  std::vector<Requirement> required_;
  Options options_;
  std::map<std::string, File> files_;
};

}  // namespace kernport
