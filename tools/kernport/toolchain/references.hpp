#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/file.hpp"

namespace kp {

/// What refers to what in an object file that has a section for each function and variable.
class References {
 public:
  explicit References(const fs::path& object);

  /// The undefined symbols that can be reached from a defined one, nearest first.
  [[nodiscard]] std::vector<std::string> undefined_from(const std::string& symbol) const;
  /// The same, from the constructors that run when the library is loaded.
  [[nodiscard]] std::vector<std::string> undefined_at_start() const;

 private:
  struct Section {
    std::set<size_t> sections;
    std::vector<std::string> undefined;
  };

  [[nodiscard]] std::vector<std::string> walk(std::vector<size_t> queue) const;

  std::vector<Section> sections_;
  std::map<std::string, size_t> definitions_;
  std::vector<size_t> constructors_;
};

}  // namespace kp
