#include "model/templates.hpp"

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace kp {

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  size_t start = 0;
  int round = 0;
  int angle = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    round += static_cast<int>(c == '(' || c == '[' || c == '{') -
             static_cast<int>(c == ')' || c == ']' || c == '}');
    if (round == 0) angle += static_cast<int>(c == '<') - static_cast<int>(c == '>');
    if (c != ',' || round != 0 || angle != 0) continue;
    items.emplace_back(trim(text.substr(start, at - start)));
    start = at + 1;
  }
  if (!trim(text).empty()) items.emplace_back(trim(text.substr(start)));
  return items;
}

std::vector<std::string> template_items(std::string_view name) {
  const size_t open = name.find('<');
  if (open == std::string_view::npos) return {};
  return split_list(name.substr(open + 1, name.rfind('>') - open - 1));
}

std::string cpp_name(const Type& type) {
  constexpr std::array plain{
      "void",      "bool",          "signed char",    "short",        "int",
      "long long", "unsigned char", "unsigned short", "unsigned int", "unsigned long long",
      "float",     "double"};
  if (type.cuda_name) return type.cuda_name;
  if (type.kind == Kind::complex) return "cuda::std::complex<" + cpp_name(*type.element) + ">";
  if (type.kind == Kind::pointer)
    return cpp_name(*type.element) + (type.read_only ? " const*" : "*");
  return type.dtype != KP_BYTES && type.dtype < plain.size() ? plain.at(type.dtype) : type.name;
}

std::string includes_for(const std::vector<std::string>& instances) {
  constexpr std::array<std::pair<const char*, const char*>, 4> headers{
      {{"__half", "cuda_fp16.h"},
       {"__nv_bfloat16", "cuda_bf16.h"},
       {"__nv_fp8", "cuda_fp8.h"},
       {"cuda::std::complex", "cuda/std/complex"}}};
  const std::string all = join(instances, " ");
  std::string lines;
  for (const auto& [type, header] : headers) {
    if (all.find(type) != std::string::npos) lines += std::string("#include <") + header + ">\n";
  }
  return lines;
}

}  // namespace kp
