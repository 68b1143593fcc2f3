#include "signature/plain_source.hpp"

#include <fmt/format.h>

#include "toolchain/diagnostics.hpp"

namespace kp {
namespace {

fs::path plain_file(const fs::path& folder, const Unit& unit) {
  return folder / fmt::format("unit{}.{}", unit.index, unit.language == FileKind::c ? "c" : "cpp");
}

}  // namespace

std::string preprocess_plain(Workspace& workspace, const Unit& unit) {
  const fs::path folder = workspace.folder(fmt::format("probe-{}", unit.index));
  const fs::path text = plain_file(folder, unit);
  write_file(text, workspace.include_source(unit.source));
  const ProcessResult result =
      workspace.nvcc(Workspace::Purpose::probe, folder, {"-E", text, "-o", folder / "unit.ii"},
                     workspace.preprocessor_flags(unit.source));
  if (result.status != 0) fail_to_compile(unit.source, text, result.errors);
  return read_file(folder / "unit.ii");
}

std::string compile_plain(Workspace& workspace, const Unit& unit, const fs::path& folder,
                          const std::function<std::string()>& text_of,
                          const std::function<bool(const std::string& errors)>& mend) {
  const fs::path text = plain_file(folder, unit);
  ProcessResult result;
  do {
    write_file(text, text_of());
    result = workspace.nvcc(Workspace::Purpose::code, folder, {"-c", text, "-o", folder / "unit.o"},
                            object_flags() + workspace.preprocessor_flags(unit.source));
  } while (result.status != 0 && mend && mend(result.errors));
  if (result.status != 0) fail_to_compile(unit.source, text, result.errors);
  return folder / "unit.o";
}

}  // namespace kp
