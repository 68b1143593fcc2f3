#include "library/lookup.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace kp {
namespace {

constexpr size_t most_listed = 8;

/// "ns::scale<float>" gives "scale".
std::string_view stem(std::string_view name) {
  name = name.substr(0, name.find_first_of("<("));
  return name.substr(name.rfind(':') + 1);
}

[[noreturn]] void refuse_unknown(const Library& library, Version& version, std::string_view name) {
  std::vector<std::pair<size_t, std::string>> ranked;
  for (const Kernel& kernel : version.kernels()) {
    const Signature& signature = kernel.signature();
    ranked.emplace_back(edit_distance(stem(name), stem(signature.name)),
                        name.ends_with(')') ? signature.text_without_names() : signature.name);
  }
  if (ranked.empty()) {
    fail(KP_NOT_FOUND_ERROR, "{} has no kernel named {}, nor any other.", library.label(), name);
  }
  std::ranges::sort(ranked);
  ranked.erase(std::unique(ranked.begin(), ranked.end()), ranked.end());
  const size_t near = std::max<size_t>(2, stem(name).size() / 3);
  const bool any_near = ranked.front().first <= near;
  std::vector<std::string> names;
  for (const auto& [distance, candidate] : ranked) {
    if (any_near && distance > near) break;
    names.push_back(names.size() < most_listed ? candidate : "...");
    if (names.size() > most_listed) break;
  }
  fail(KP_NOT_FOUND_ERROR, "{} has no kernel named {}. {} {}{}", library.label(), name,
       any_near ? "Did you mean" : "It has", join(names, any_near ? " or " : ", "),
       any_near ? "?" : ".");
}

/// The indices of the kernels for which `test` holds.
template <class Test>
std::vector<size_t> select(Version& version, Test test) {
  std::vector<size_t> found;
  for (size_t index = 0; index < version.kernels().size(); ++index) {
    if (test(version.kernels()[index].signature())) found.push_back(index);
  }
  return found;
}

std::vector<size_t> select_named(Version& version, std::string_view name) {
  const std::string wanted = without_spaces(name);
  for (size_t index = 0; index < version.kernels().size(); ++index) {
    const Entry::Symbol* symbol = version.kernels()[index].entry().symbol();
    if (symbol && symbol->name == name && name.starts_with("_Z")) return {index};
  }
  return select(version, [&](const Signature& signature) {
    return stem(signature.name) == stem(wanted) &&
           (wanted == without_spaces(signature.name) ||
            wanted == signature.name.substr(0, signature.name.find('<')) ||
            wanted == without_spaces(signature.text_without_names()) ||
            wanted == without_spaces(signature.text()));
  });
}

}  // namespace

std::shared_ptr<KernelReference> find_kernel(const std::shared_ptr<Library>& library,
                                             const std::string& name) {
  const auto version = library->current();
  auto found = std::make_shared<KernelReference>(library, name, select_named(*version, name));
  if (found->candidates.empty() && name.ends_with('>')) {
    // An instance is built as a library of its own, which would have its own copy of each variable.
    if (!version->variables().empty()) {
      fail(KP_NOT_FOUND_ERROR,
           "{} has no kernel named {}. It has device variables, so name each instance with the "
           "instantiate option.",
           library->label(), name);
    }
    if (const auto extended = library->with_instance(name)) {
      // The compiler may spell it differently, but it is the one that is new.
      found = std::make_shared<KernelReference>(
          extended, name, select(*extended->current(), [&](const Signature& signature) {
            return stem(signature.name) == stem(name) &&
                   select_named(*version, signature.name).empty();
          }));
    }
  }
  if (found->candidates.empty() && name.ends_with(')')) {
    if (const auto declared = library->with_declaration(name)) {
      found = std::make_shared<KernelReference>(
          declared, name, select(*declared->current(), [](const Signature&) { return true; }));
    }
  }
  if (found->candidates.empty()) refuse_unknown(*library, *version, name);
  return found;
}

std::shared_ptr<Buffer> find_global(const Library& library, const std::string& name,
                                    Device& device) {
  const auto version = library.current();
  std::vector<std::string> names;
  for (Kernel& variable : version->variables()) {
    const Signature& signature = variable.signature();
    if (names.emplace_back(signature.name) != name || !signature.result.type) continue;
    std::byte* address = nullptr;
    variable.launcher(device).launch(
        {{}, device.default_stream(), nullptr, static_cast<void*>(&address)});
    std::vector<int64_t> shape;
    const Type* type = signature.result.type;
    for (; type->name.ends_with(']'); type = type->element)
      shape.push_back(static_cast<int64_t>(type->count()));
    if (shape.empty()) shape.push_back(1);
    const auto storage =
        std::make_shared<Storage>(device, MemoryKind::device, Storage::Foreign{[version] {}});
    storage->expose();  // kernels use it without being given it
    return std::make_shared<Buffer>(storage, address, *type, shape);
  }
  fail(KP_NOT_FOUND_ERROR, "{} has no variable named {}. It has {}.", library.label(), name,
       names.empty() ? "none" : join(names, ", "));
}

}  // namespace kp
