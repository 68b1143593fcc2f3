#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kp {

/// Whether PTX or a cubin names a function of CUDA's device runtime, which launches kernels.
bool calls_device_runtime(std::string_view code);

/// What the functions of nvcc's PTX refer to, themselves or through those that they call.
class PtxUses {
 public:
  using Users = std::map<std::string, std::set<std::string>>;

  /// Fails with a LibraryError if the text is not PTX.
  explicit PtxUses(std::string_view text);

  /// Each gives the functions' symbols.
  [[nodiscard]] std::set<std::string> users_of(const std::string& symbol) const;
  /// Those that may reach memory other than through their parameters: by a variable, or by code
  /// that the module does not show.
  [[nodiscard]] std::set<std::string> functions_with_state() const;

  /// Those that use one of the variables, or make an indirect call.
  [[nodiscard]] std::set<std::string> functions_with(std::vector<std::string> variables) const;

 private:
  Users users_;  ///< of each name in a body
  std::vector<std::string> state_;
};

}  // namespace kp
