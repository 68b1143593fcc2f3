#include "checking/pointer_table.hpp"

#include <boost/core/demangle.hpp>
#include <nlohmann/json.hpp>

#include "support/function_name.hpp"
#include "support/text.hpp"

namespace kp::checking {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ListedPointer, name, parameter, offset, element_size, is_const)

namespace {

/// Takes a list with its parentheses.
std::vector<std::string> parameter_types(std::string_view list) {
  std::vector<std::string> types(1);
  int depth = 0;
  for (const char character : list.substr(1, list.size() - 2)) {
    if (character == '<' || character == '(') ++depth;
    if (character == '>' || character == ')') --depth;
    if (character == ',' && depth == 0) {
      types.emplace_back();
    } else {
      types.back() += character;
    }
  }
  return types;
}

bool drop_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text = trim(text.substr(0, text.size() - suffix.size()));
  return true;
}

/// 0 for any but a built-in number.
uint32_t size_of_type(std::string_view type) {
  static const std::map<std::string_view, uint32_t> sizes{
      {"bool", 1}, {"char", 1},  {"signed char", 1}, {"short", 2},     {"__half", 2},
      {"int", 4},  {"float", 4}, {"long", 8},        {"long long", 8}, {"double", 8}};
  constexpr std::string_view sign = "unsigned ";
  const auto found = sizes.find(type.starts_with(sign) ? type.substr(sign.size()) : type);
  return found == sizes.end() ? 0 : found->second;
}

}  // namespace

std::string write_table(const PointerTable& table) {
  return nlohmann::json(table).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace);
}

PointerTable read_table(std::string_view text) try {
  return nlohmann::json::parse(text).get<PointerTable>();
} catch (const nlohmann::json::exception&) {
  return {};
}

std::vector<ListedPointer> pointers_by_symbol(const std::string& symbol) {
  const auto function = split_function(boost::core::demangle(symbol.c_str()));
  if (!function || function->parameters.size() < 2) return {};
  std::vector<ListedPointer> pointers;
  uint32_t count = 0;
  for (const std::string& spelling : parameter_types(function->parameters)) {
    std::string_view type = trim(spelling);
    const uint32_t parameter = count++;
    if (!drop_suffix(type, "*")) continue;
    drop_suffix(type, " volatile");
    const bool is_const = drop_suffix(type, " const");
    pointers.push_back({"", parameter, 0, size_of_type(type), is_const});
  }
  return pointers;
}

}  // namespace kp::checking
