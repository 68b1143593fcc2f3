#include "signature/ptx.hpp"

#include <algorithm>

#include "build/preprocessed.hpp"
#include "support/text.hpp"

namespace kp {

PtxModule::PtxModule(std::string_view text) {
  PtxEntry* entry = nullptr;  // while in its head
  for_each_line(text, [&](std::string_view line) {
    line = trim(line);
    if (line.starts_with('{') || line.starts_with(';')) entry = nullptr;
    if (!line.starts_with('.') && !line.starts_with("// Cuda")) return;
    if (!entry && line.starts_with('.') && line.find(".entry ") == std::string_view::npos) return;

    const auto words = split(line, " \t,(");
    const auto word_after = [&](std::string_view word) {
      const auto found = std::ranges::find(words, word);
      return words.end() - found >= 2 ? found[1] : std::string();
    };
    if (words[0] == "//") {
      toolkit_version = word_after("release");
    } else if (!entry) {
      if (words[0] != ".extern" && words[0] != ".file")
        entry = &(entries[word_after(".entry")] = {});
    } else if (words[0] == ".param") {
      ++entry->parameter_count;
    } else if (words[0] == ".maxntid") {
      entry->max_threads = 1;
      for (size_t i = 1; i < words.size(); ++i) {
        entry->max_threads *= static_cast<uint32_t>(std::stoul(words[i]));
      }
    }
  });
}

}  // namespace kp
