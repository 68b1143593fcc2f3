#include <map>

#include "commands/commands.hpp"
#include "commands/library_description.hpp"
#include "declarations/declarations.hpp"
#include "support/error.hpp"

namespace kp::commands {
namespace {

const std::map<std::string, std::string (*)(const DescribedLibrary&)> writers{
    {"c", c_header}, {"cpp", cpp_header}, {"python", python_stub}, {"ruby", ruby_signatures}};

}  // namespace

Strings stub_languages() {
  Strings names;
  for (const auto& [name, writer] : writers) names.push_back(name);
  return names;
}

void stubs(const fs::path& library, const Strings& signatures, const std::string& language) {
  const fs::path file = library_file(library);
  const DescribedLibrary described(library, file, describe_library(file, signatures));
  if (!(std::cout << writers.at(language)(described) << std::flush))
    fail_errno(KP_SYSTEM_ERROR, "cannot write the declarations");
}

}  // namespace kp::commands
