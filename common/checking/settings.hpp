#pragma once

#include <optional>
#include <string_view>

#include "checking/request.hpp"

/// What surrounds the engine's checker: which checks run, the user's sources, and the report.
namespace kp::checking {

inline constexpr const char* checks_variable = "KERNPORT_CHECK";

/// Such as "out-of-bounds".
std::string_view name_of(Check kind);
std::optional<Check> kind_named(std::string_view name);
/// "out-of-bounds, misaligned, ...".
std::string kind_names();

inline bool has(const Checks& checks, Check kind) { return checks[static_cast<size_t>(kind)]; }

/// Takes "1" for all, "0" or "" for none, or kinds between commas. For any other text, fails with
/// an ArgumentError that names `origin`, such as "--check".
Checks parse_checks(std::string_view text, std::string_view origin);

/// What KERNPORT_CHECK says now.
Checks checks_from_environment();

/// Writes a line to stderr, unless this process has done so before.
void print_once(const std::string& line);
/// If KERNPORT_CHECK is set, says once that it does nothing for this GPU.
void warn_of_unchecked_gpu(const std::string& device);

}  // namespace kp::checking
