// mutate READER ROUNDS FILE...: gives a reader each file and seeded variations of it, and prints
// how many of the files, and of the variations, it accepted.
#include <array>
#include <random>

#include "readers.hpp"
#include "support/file.hpp"

namespace {

std::string vary(std::string bytes, std::mt19937& random) {
  constexpr std::array<char, 8> edges{0, 1, 0x7f, '\x80', '\xff', '(', '<', '\n'};
  for (auto edits = 1 + random() % 4; edits > 0 && !bytes.empty(); --edits) {
    // Headers and tables are near the ends.
    const size_t near = random() % std::min<size_t>(bytes.size(), 2048);
    const size_t at =
        std::array{near, bytes.size() - 1 - near, random() % bytes.size()}[random() % 3];
    const size_t length = 1 + random() % 16;
    switch (random() % 8) {
      case 0: bytes.resize(at); break;
      case 1: bytes.erase(at, length); break;
      case 2: bytes.insert(at, bytes.substr(random() % bytes.size(), length)); break;
      case 3:
      case 4: bytes[at] = edges[random() % edges.size()]; break;
      case 5: bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8)); break;
      default: bytes[at] = static_cast<char>(random());
    }
  }
  return bytes;
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): that is a failure
  const auto read = fuzz::readers.at(argv[1]);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int files = 0;
  int variations = 0;
  for (int index = 3; index < argc; ++index) {
    const std::string bytes = kp::read_file(argv[index]);
    files += read(bytes) ? 1 : 0;
    for (int round = std::stoi(argv[2]); round > 0; --round)
      variations += read(vary(bytes, random)) ? 1 : 0;
  }
  std::printf("%d %d\n", files, variations);
}
