#include "targets/missing_symbols.hpp"

#include <algorithm>

#include "generate/defaults.hpp"
#include "generate/stubs.hpp"
#include "signature/names.hpp"
#include "toolchain/references.hpp"

namespace kp {

bool block_by_symbols(std::vector<Unit>& units, DeviceKind device, const fs::path& object,
                      const SymbolVerdict& verdict) {
  const References references(object);
  const Strings at_start = references.undefined_at_start();
  std::map<std::string, std::optional<std::string>> verdicts;
  const auto reason_for = [&](const std::string& symbol) -> const std::optional<std::string>& {
    if (!verdicts.contains(symbol)) verdicts[symbol] = verdict(symbol);
    return verdicts[symbol];
  };
  const auto stands_in_way = [&](const std::string& symbol) {
    return reason_for(symbol).has_value();
  };
  bool any = false;
  for (Unit& unit : units) {
    for (KernelInfo& kernel : unit.kernels) {
      if (kernel.obstacle(device)) continue;
      for (const std::string& symbol :
           references.undefined_from(stub_symbol(kernel, device)) + at_start) {
        if (const auto& reason = reason_for(symbol)) {
          kernel.block(device, *reason);
          any = true;
        }
      }
      for (size_t index = 0; index < kernel.defaults.size(); ++index) {
        bool& dropped = kernel.defaults[index].dropped[static_cast<size_t>(device)];
        if (!dropped &&
            std::ranges::any_of(references.undefined_from(default_symbol(kernel, index, device)),
                                stands_in_way))
          any = dropped = true;
      }
    }
  }
  return any;
}

SymbolVerdict missed_by_linker(const std::string& output) {
  return [&output](const std::string& symbol) -> std::optional<std::string> {
    if (output.find("undefined reference to `" + symbol + "'") == std::string::npos)
      return std::nullopt;
    return "it uses " + demangle(symbol) + ", which no source or library of this build defines";
  };
}

ProcessResult merge_objects(Workspace& workspace, const Strings& objects, const fs::path& merged) {
  return workspace.run(Strings{"ld", "-r", "--force-group-allocation", "-o", merged} + objects);
}

}  // namespace kp
