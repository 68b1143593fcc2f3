#include "launch/checked_launch.hpp"

#include <nlohmann/json.hpp>

#include "library/build.hpp"
#include "model/address_slots.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

/// Takes what the encoder knows of a pointer that was given a buffer.
void describe_buffer(const Encoder::Array& array, CheckedPointer& pointer) {
  pointer.extent = checking::Extent();
  if (!array.buffer) return;
  const auto begin = reinterpret_cast<uint64_t>(array.buffer->address);
  pointer.extent = {begin, begin + array.buffer->size, !array.buffer->is_read_only()};
  if (pointer.element_size == 0)
    pointer.element_size = static_cast<uint32_t>(array.buffer->type().size);
}

}  // namespace

std::string parameter_label(const Signature& signature, size_t index) {
  const std::string& name = signature.parameters[index].name;
  return name.empty() ? fmt::format("argument {}", index + 1) : name;
}

std::vector<CheckedPointer> pointers_in(const Signature& signature, Frame& frame) {
  std::vector<CheckedPointer> pointers;
  const auto arrays = frame.encoder().arrays();
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    const Parameter& parameter = signature.parameters[index];
    for (const auto& [offset, type, path] : address_slots(*parameter.type)) {
      const auto array = std::ranges::find(arrays, frame.data() + parameter.value_offset() + offset,
                                           &Encoder::Array::place);
      const bool is_declared = type->kind == Kind::pointer;
      if (!is_declared && array == arrays.end()) continue;
      CheckedPointer pointer{
          {.name = parameter_label(signature, index) + path,
           .offset = static_cast<uint32_t>(offset),
           .element_size = is_declared ? static_cast<uint32_t>(type->element->size) : 0,
           .is_const = is_declared && type->read_only},
          index};
      if (array != arrays.end()) describe_buffer(*array, pointer);
      pointers.push_back(std::move(pointer));
    }
  }
  return pointers;
}

CheckedLaunch::CheckedLaunch(const Launcher& launcher, checking::Checks checks,
                             std::vector<CheckedPointer> pointers)
    : launcher_(launcher),
      checks_(checks),
      scope_(launcher.ready().function, checks, launcher.kernel().build().sources(),
             std::move(pointers)) {
  scope_.is_check_build = launcher.signature().check_build;
}

void CheckedLaunch::run(const Launch& launch) {
  try {
    launcher_.launch(launch);
  } catch (const Error& error) {
    omit_for_build();
    raise_findings(error.what());
    throw;
  }
  omit_for_build();
}

void CheckedLaunch::omit_for_build() {
  const Signature& signature = launcher_.signature();
  if (ran_unchecked_kernel()) omit(fmt::format("anything, since {}", no_ptx_reason));
  if (scope_.launches == 0) return;
  if (!signature.check_build) {
    omit(
        "the bugs that the optimiser has erased, since this is not a check build. Load its source "
        "(after KERNPORT_CHECK is set, or for `check`), or build that with `kernport build "
        "--check`");
  }
  const auto is_unknown = [](const Parameter& parameter) {
    return parameter.type->is_unknown() && parameter.type->size >= sizeof(void*);
  };
  if (checking::has(checks_, checking::Check::const_write) &&
      std::ranges::any_of(signature.parameters, is_unknown)) {
    omit(
        "writes through const parameters, since its code image does not tell their types. Give "
        "them with the signatures option");
  }
}

void CheckedLaunch::raise_findings(const std::string& fault) const {
  if (!scope_.report.has_findings()) return;
  throw Error(KP_CHECK_ERROR, scope_.report.text() + (fault.empty() ? "" : "\n" + fault), json());
}

void CheckedLaunch::finish() const {
  raise_findings("");
  for (const std::string& phrase : scope_.report.omitted())
    checking::print_once(launcher_.signature().name + ": " + checking::omission_text(phrase));
}

std::string CheckedLaunch::json() const {
  using Json = nlohmann::json;
  Json kinds = Json::array();
  for (size_t kind = 0; kind < checks_.size(); ++kind) {
    if (checks_[kind]) kinds.push_back(checking::name_of(static_cast<checking::Check>(kind)));
  }
  return fmt::format(
      R"({{"checks":{},"findings":{},"omitted":{}}})", kinds.dump(), scope_.report.json(),
      Json(scope_.report.omitted()).dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace kp
