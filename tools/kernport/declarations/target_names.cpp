#include "declarations/target_names.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "generate/c_text.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

bool is_identifier(const std::string& name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         identifier_of(name) == name;
}

}  // namespace

NameScope::NameScope(std::string_view reserved) {
  for (std::string& word : split(reserved, " ")) taken_.insert(std::move(word));
}

std::string NameScope::claim(std::string_view name) {
  std::string identifier = identifier_of(name);
  if (!is_identifier(identifier)) identifier.insert(0, "x");
  while (!taken_.insert(identifier).second) identifier += '_';
  return identifier;
}

bool NameScope::is_free(const std::string& name) const {
  return is_identifier(name) && !taken_.contains(name);
}

std::string flat_name(const TypeInfo& type, const std::string& otherwise) {
  if (type.name.empty() || type.name == "(unnamed)") return otherwise;
  return is_identifier(type.name) ? type.name : replace_all(identifier_of(type.name), "__", "_");
}

std::string parameter_name(const KernelInfo& function, size_t index) {
  const std::string& name = function.parameters[index].name;
  return name.empty() ? fmt::format("arg{}", index + 1) : name;
}

std::string comment_text(std::string_view text) {
  std::string out;
  for (const char c : text) {
    const bool plain = c >= ' ' && c <= '~' && c != '\\' && c != '?';  // ??/ is a backslash in C
    out += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return out;
}

std::string script_literal(const std::string& text) { return nlohmann::json(text).dump(); }

std::string size_comment(const TypeInfo& type) {
  return fmt::format("{}: {}", comment_text(type.name), counted(type.size, "byte"));
}

}  // namespace kp
