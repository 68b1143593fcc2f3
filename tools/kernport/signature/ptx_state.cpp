#include "signature/ptx_state.hpp"

#include <algorithm>
#include <map>

#include "ptx/reader.hpp"
#include "support/error.hpp"

namespace kp {
namespace {

/// Stands for whatever a function may reach through a pointer, or through a body that is
/// unreadable.
constexpr const char* unknown_code = "<unknown code>";

/// Strings, initialisers and the maths library's tables, which nothing writes, and assert().
bool is_harmless(std::string_view name) {
  return name.starts_with("$str") || name.starts_with("__unnamed_") ||
         name.starts_with("__const_$") || name.starts_with("__cudart_") || name == "__assertfail";
}

bool is_state(const ptx::Variable& variable) {
  return ptx::is_device_wide(variable.space) && !is_harmless(variable.name);
}

using Users = PtxUses::Users;

/// The functions that use one of the names, or use a function that does.
std::set<std::string> all_users(const Users& users, std::vector<std::string> found) {
  std::set<std::string> all;
  while (!found.empty()) {
    const std::string name = std::move(found.back());
    found.pop_back();
    const auto direct = users.find(name);
    if (direct == users.end()) continue;
    for (const std::string& user : direct->second) {
      if (all.insert(user).second) found.push_back(user);
    }
  }
  return all;
}

void add_names(const std::vector<ptx::Operand>& operands, std::set<std::string_view>& names) {
  for (const ptx::Operand& operand : operands) {
    if (!operand.name.empty() && !operand.name.starts_with('%')) names.insert(operand.name);
    add_names(operand.parts, names);
  }
}

/// Such a call names its prototype or its targets too.
bool is_indirect_call(const ptx::Instruction& instruction) {
  return instruction.name == "call" &&
         std::ranges::count(instruction.operands, ptx::Operand::Kind::name, &ptx::Operand::kind) >
             1;
}

/// The names in a body. The variables that it declares for the whole device join `state`.
std::set<std::string_view> names_in(const ptx::Function& function,
                                    std::vector<std::string>& state) {
  ptx::Body body;
  try {
    body = ptx::read_body(function);
  } catch (const Error&) {
    return {unknown_code};
  }
  std::set<std::string_view> names;
  for (const ptx::Statement& statement : body.statements) {
    if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) {
      add_names(instruction->operands, names);
      if (is_indirect_call(*instruction)) names.insert(unknown_code);
    } else if (const auto* variable = std::get_if<ptx::Variable>(&statement)) {
      if (is_state(*variable)) state.emplace_back(variable->name);
    }
  }
  return names;
}

}  // namespace

bool calls_device_runtime(std::string_view code) {
  return code.find("cudaCDP") != std::string_view::npos ||
         code.find("cudaLaunchDevice") != std::string_view::npos;
}

PtxUses::PtxUses(std::string_view text) : state_{unknown_code} {
  const ptx::Module module = ptx::read_module(text);
  for (const ptx::Variable& variable : module.variables) {
    if (is_state(variable)) state_.emplace_back(variable.name);
  }
  for (const auto& [alias, function] : module.aliases) users_[std::string(function)].emplace(alias);
  for (const ptx::Function& function : module.functions) {
    if (function.linkage == ptx::Linkage::external && !is_harmless(function.name))
      state_.emplace_back(function.name);
    for (const std::string_view name : names_in(function, state_))
      users_[std::string(name)].emplace(function.name);
  }
}

std::set<std::string> PtxUses::users_of(const std::string& symbol) const {
  return all_users(users_, {symbol});
}

std::set<std::string> PtxUses::functions_with(std::vector<std::string> variables) const {
  variables.emplace_back(unknown_code);
  return all_users(users_, std::move(variables));
}

std::set<std::string> PtxUses::functions_with_state() const { return all_users(users_, state_); }

}  // namespace kp
