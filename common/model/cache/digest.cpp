#include "model/cache/digest.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>

#include "support/text.hpp"

namespace kp {

std::string digest(std::string_view bytes) {
  return to_string(
      boost::uuids::name_generator_sha1(boost::uuids::uuid{})(bytes.data(), bytes.size()));
}

std::string digest(const Strings& words) { return digest(join(words, std::string_view("\0", 1))); }

std::string stamp(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return "";
  return fmt::format("{} {} {}.{} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

}  // namespace kp
