#include "tuning/winner_cache.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "library/command.hpp"
#include "memory/texture.hpp"
#include "model/cache/digest.hpp"
#include "model/format_limits.hpp"
#include "values/host_array.hpp"

namespace kp {
namespace {

std::string array_text(const Type* type, Shape shape) {
  return fmt::format("{}[{}]", type ? type->name : "", fmt::join(shape, ","));
}

/// Empty for a value with no array in it, or one that no launch would take. `seen` has the lists
/// that have been read, since a caller may share them.
std::string shapes_in(const kp_value& value, std::set<const kp_value*>& seen, size_t depth = 0) {
  if (const auto buffer =
          value.tag == KP_VALUE_BUFFER ? handles::find<Buffer>(value.as.bits) : nullptr)
    return array_text(&buffer->type(), buffer->shape());
  if (const auto texture =
          value.tag == KP_VALUE_TEXTURE ? handles::find<Texture>(value.as.bits) : nullptr)
    return "texture " + array_text(&texture->type(), texture->shape());
  if (is_host_array(value)) {
    const HostArray array(value.as.array);
    if (array.type()) return array.shape().empty() ? "" : array_text(array.type(), array.shape());
    return fmt::format("list[{}]", array.fields().value->count);
  }
  if ((value.tag != KP_VALUE_LIST && value.tag != KP_VALUE_RECORD) || !value.as.items ||
      depth > limits::nesting || !seen.insert(value.as.items).second)
    return "";
  std::string all;
  for (const kp_value& item : std::span(value.as.items, value.count))
    all += shapes_in(item, seen, depth + 1);
  return all;
}

std::string sizes_text(const kp_launch_options& options) {
  std::string all = fmt::format("{} {}", options.shared, options.flags);
  for (const kp_extent& extent : {options.threads, options.grid, options.block, options.cluster}) {
    const auto count = static_cast<size_t>(std::clamp<int64_t>(extent.count, 0, 3));
    all += fmt::format(" ({})", fmt::join(std::span(extent.sizes).first(count), ","));
  }
  return all;
}

}  // namespace

std::string shapes_key(Arguments arguments) {
  std::set<const kp_value*> seen;
  std::string key;
  std::map<std::string_view, std::string> named;
  for (const kp_value& argument : arguments) {
    const std::string own = shapes_in(argument, seen);
    if (!own.empty()) (argument.name ? named[argument.name] : key) += own + ";";
  }
  for (const auto& [name, own] : named) key += fmt::format("{}={}", name, own);
  return key;
}

WinnerFile::WinnerFile(const Device& device, Revision& revision, const std::string& kernel,
                       const SearchSpace& space, std::span<const kp_launch_options> options,
                       const std::string& shapes)
    : candidates_(space.size()) {
  // A source's build lacks its templates, so the record of its files and options stands for it.
  const auto& source = revision.builds().source();
  const bool has_record = source && !source->record().empty();
  Strings words{KERNPORT_VERSION,
                device.identity().name,
                device.identity().architecture,
                std::to_string(device.properties().multiprocessors),
                has_record ? source->record() : revision.build().bytes(),
                kernel,
                space.fingerprint(),
                shapes};
  for (const kp_launch_options& each : options) words.push_back(sizes_text(each));
  name_ = digest(words) + ".winner";
}

fs::path WinnerFile::path() const { return Cache(command_file()).folder() / name_; }

std::optional<WinnerFile::Contents> WinnerFile::read() const try {
  const fs::path file = path();
  const auto json = nlohmann::json::from_cbor(read_file(file));
  utimensat(AT_FDCWD, file.c_str(), nullptr, 0);  // the least recently used go first
  return Contents{TuningReport::from_json(json, candidates_), json.at("code")};
} catch (const std::exception&) {
  return std::nullopt;
}

void WinnerFile::write(const Contents& contents) const try {
  nlohmann::json json = contents.report.json();
  json["code"] = contents.code;
  std::string bytes;  // CBOR, because a compiler's message need not be UTF-8
  nlohmann::json::to_cbor(json, bytes);
  const fs::path file = path();
  fs::create_directories(file.parent_path().parent_path());
  mkdir(file.parent_path().c_str(), S_IRWXU);
  const fs::path partial = fmt::format("{}.{}.partial", file.native(), syscall(SYS_gettid));
  File(partial, O_WRONLY | O_CREAT | O_TRUNC, for_owner).write(bytes, file);
  fs::rename(partial, file);
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): see its declaration
}

}  // namespace kp
