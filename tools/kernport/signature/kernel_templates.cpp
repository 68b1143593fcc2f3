#include "signature/kernel_templates.hpp"

#include <algorithm>
#include <regex>

#include "model/names.hpp"
#include "model/templates.hpp"
#include "signature/default_arguments.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

constexpr const char* deducer = "kernport_deduce_";

Strings words_in(const std::string& text) { return split(text, " *&<>()[],.+-/=!:|?"); }

/// A parameter of a function or of a template, less its default.
struct Declarator {
  explicit Declarator(const std::string& text) {
    static const std::regex named(R"(^(.*?[\s*&.>(])([A-Za-z_]\w*)((\)|\s*\[).*)?$)");
    static const std::regex keyword(
        "const|volatile|__restrict(__)?|int|long|short|char|unsigned|signed|float|double|bool");
    const std::string own(trim(replace_all(text, "__grid_constant__", "")));
    std::smatch parts;
    const bool has_name = std::regex_match(own, parts, named) && trim(parts.str(1)) != "const" &&
                          !std::regex_match(parts.str(2), keyword);
    name = has_name ? parts.str(2) : "";
    type = has_name ? std::string(trim(parts.str(1))) + parts.str(3) : own;
    // An array's dtype is that of its innermost elements.
    const size_t rows = type.find("(*") != std::string::npos ? type.find("(*") : type.find("[][");
    declaration = rows == std::string::npos ? own : type.substr(0, rows) + "*";
  }
  [[nodiscard]] bool is_pack() const { return type.find("...") != std::string::npos; }

  std::string name;
  std::string type;
  std::string declaration;
};

struct TemplateParameter : Declarator {
  explicit TemplateParameter(const std::string& text)
      : Declarator(text.substr(0, text.find('='))),
        has_default(text.find('=') != std::string::npos) {}

  bool has_default;
};

/// A call's name, taken apart.
struct CallName {
  explicit CallName(const std::string& text) {
    size_t open = text.size() - 2;
    for (int depth = 1; depth > 0 && open-- > 0;)
      depth += static_cast<int>(text[open] == ')') - static_cast<int>(text[open] == '(');
    const std::string head = text.substr(0, open);
    name = head.substr(0, head.find('<'));
    explicit_part = head.substr(name.size());
    arguments = split_list(text.substr(open + 1, text.size() - open - 3));
  }

  std::string name;
  std::string explicit_part;
  Strings arguments;
};

/// One template's part in a deduction.
class Deduction {
 public:
  Deduction(const DefaultArguments& declared, const CallName& call) : declared_(declared) {
    for (const std::string& text : split_list(declared.template_parameters))
      template_parameters_.emplace_back(text);
    for (const std::string& text : declared.parameters) parameters_.emplace_back(text);
    given_.resize(parameters_.size());
    size_t position = 0;
    for (const std::string& argument : call.arguments) {
      const size_t colon = argument.find(": ");
      const bool by_name = colon != std::string::npos;
      const size_t index = by_name ? index_of(argument.substr(0, colon)) : position;
      if (index >= given_.size()) fits_ = false;
      if (!fits_) return;
      given_[index].push_back(by_name ? argument.substr(colon + 2) : argument);
      if (!by_name && !parameters_[index].is_pack()) ++position;
    }
    choose_parameters(template_items(call.explicit_part).size());
  }

  [[nodiscard]] bool fits() const { return fits_; }
  [[nodiscard]] bool is_whole() const {
    for (size_t index = 0; index < given_.size(); ++index) {
      if (given_[index].empty() && declared_.values[index].empty() && !parameters_[index].is_pack())
        return false;
    }
    return true;
  }

  /// A function that is deduced as the kernel would be, from the chosen parameters alone. Its
  /// result's type has the instance's address.
  [[nodiscard]] std::string declaration(const std::string& function) const {
    Strings arguments;
    for (const TemplateParameter& each : template_parameters_) {
      if (each.name.empty()) break;  // it has a default, as with enable_if
      arguments.push_back(each.name + (each.is_pack() ? "..." : ""));
    }
    Strings all;
    for (const Declarator& each : parameters_) all.push_back(each.type);
    std::string text;
    for (const std::string& scope : declared_.scopes) text += scope + " { ";
    return text + fmt::format(
                      "template <{}> __host__ __device__ ::kernport_address<void (*)({}), &{}<{}>> "
                      "{}({});{}\n",
                      declared_.template_parameters, join(all, ", "), stem(declared_.name),
                      join(arguments, ", "), function, join(chosen_, ", "),
                      std::string(declared_.scopes.size(), '}'));
  }
  [[nodiscard]] std::string arguments() const { return join(values_, ", "); }

 private:
  [[nodiscard]] size_t index_of(const std::string& name) const {
    return static_cast<size_t>(std::ranges::find(parameters_, name, &Declarator::name) -
                               parameters_.begin());
  }

  [[nodiscard]] Strings mentions(const Declarator& parameter) const {
    Strings names = words_in(parameter.type);
    std::erase_if(names, [&](const std::string& word) {
      return std::ranges::count(template_parameters_, word, &Declarator::name) == 0;
    });
    return names;
  }

  /// A script's number has no type of its own, so it counts only for what nothing else decides.
  void choose_parameters(size_t explicit_count) {
    std::set<std::string> decided;
    for (size_t index = 0; index < template_parameters_.size(); ++index) {
      const TemplateParameter& each = template_parameters_[index];
      if (index < explicit_count || each.has_default) decided.insert(each.name);
    }
    const auto is_array = [](const std::string& given) { return given.ends_with('*'); };
    for (size_t index = 0; index < given_.size(); ++index) {
      if (std::ranges::none_of(given_[index], is_array)) continue;
      for (const std::string& name : mentions(parameters_[index])) decided.insert(name);
    }
    for (size_t index = 0; index < given_.size(); ++index) {
      const Strings names = mentions(parameters_[index]);
      const auto is_open = [&](const std::string& name) { return !decided.contains(name); };
      if (given_[index].empty() || names.empty() || std::ranges::count(given_[index], "_") > 0)
        continue;
      if (parameters_[index].is_pack() || is_array(given_[index][0]) ||
          std::ranges::any_of(names, is_open))
        choose(index, names);
    }
  }

  void choose(size_t index, const Strings& names) {
    chosen_.push_back(parameters_[index].declaration);
    for (const std::string& given : given_[index]) {
      const bool is_number = given.starts_with('=');
      // So that 1 and 0.5 can go to the same parameter of the template.
      const bool widens = is_number && !parameters_[index].is_pack() && has_real_for(names);
      values_.push_back(fmt::format("::kernport_value<{}>()",
                                    widens ? "double" : given.substr(is_number ? 1 : 0)));
    }
  }

  [[nodiscard]] bool has_real_for(const Strings& names) const {
    for (size_t index = 0; index < given_.size(); ++index) {
      if (given_[index] == Strings{"=double"} && mentions(parameters_[index]) == names) return true;
    }
    return false;
  }

  const DefaultArguments& declared_;
  std::vector<TemplateParameter> template_parameters_;
  std::vector<Declarator> parameters_;
  std::vector<Strings> given_;  ///< for each parameter
  Strings chosen_;
  Strings values_;
  bool fits_ = true;
};

constexpr const char* deduction_helpers = R"(#ifndef KERNPORT_DEDUCES
#define KERNPORT_DEDUCES
template <class F, F f> struct kernport_address { static constexpr F value = f; };
template <class T> __host__ __device__ T kernport_value();
#endif
)";

KernelTemplates distinct(const KernelTemplates& templates) {
  KernelTemplates found;
  for (const DefaultArguments& each : templates) {
    const auto is_same = [&each](const DefaultArguments& other) {
      return other.name == each.name && other.parameters == each.parameters &&
             other.template_parameters == each.template_parameters;
    };
    if (std::ranges::none_of(found, is_same)) found.push_back(each);
  }
  return found;
}

}  // namespace

KernelTemplates templates_in(std::string_view preprocessed, const Unit& unit,
                             const Workspace& workspace) {
  return find_kernel_templates(Tokens(
      preprocessed, [&](const std::string& file) { return unit.own_path(file, workspace); }));
}

KernelTemplates templates_in(const std::set<std::string>& files) {
  KernelTemplates found;
  for (const std::string& file : files) {
    const std::string text = marked_text(file);
    if (text.find("__global__") == std::string::npos) continue;
    std::ranges::move(find_kernel_templates(Tokens(text, std::identity())),
                      std::back_inserter(found));
  }
  return distinct(found);
}

std::vector<KernelInfo> template_entries(const KernelTemplates& templates) {
  std::vector<KernelInfo> all;
  for (const DefaultArguments& declared : distinct(templates)) {
    KernelInfo& entry = all.emplace_back();
    entry.name = declared.name;
    entry.aliases = {fmt::format("{}{}>", template_keyword, declared.template_parameters)};
    for (const std::string& text : declared.parameters) {
      const Declarator parameter(text);
      const bool is_array = parameter.type.ends_with("[]");
      entry.parameters.push_back(
          {parameter.name, is_array ? replace_all(parameter.type, "[]", "*") : parameter.type});
    }
    entry.block("");
  }
  return all;
}

InstanceText instance_text(const KernelTemplates& templates, const std::string& name,
                           size_t index) {
  if (!is_call_name(name)) return {"", "&" + name};
  const CallName call(name);
  std::vector<Deduction> fitting;
  for (const DefaultArguments& declared : templates) {
    if (declared.name != call.name) continue;
    if (const Deduction each(declared, call); each.fits()) fitting.push_back(each);
  }
  if (fitting.empty()) fail(KP_ARGUMENT_ERROR, "there are too many arguments");
  const bool any_is_whole = std::ranges::any_of(fitting, &Deduction::is_whole);
  const std::string function = deducer + std::to_string(index);
  InstanceText made{deduction_helpers};
  std::set<std::string> argument_lists;
  for (const Deduction& each : fitting) {
    if (any_is_whole && !each.is_whole()) continue;
    made.declarations += each.declaration(function);
    argument_lists.insert(each.arguments());
  }
  if (argument_lists.size() > 1)
    fail(KP_ARGUMENT_ERROR, "its overloads differ in which arguments decide");
  made.address = fmt::format("decltype(::{}{}{}({}))::value",
                             call.name.substr(0, call.name.size() - stem(call.name).size()),
                             function, call.explicit_part, *argument_lists.begin());
  return made;
}

void refuse_failed_deduction(const std::string& output) {
  for (const std::string& line : split(output, "\n")) {
    if (line.find(deducer) == std::string::npos) continue;
    if (line.find("error: no instance of") != std::string::npos)
      fail(KP_ARGUMENT_ERROR, "the types conflict, or leave an argument open");
    if (line.find("error: more than one instance of") != std::string::npos)
      fail(KP_ARGUMENT_ERROR, "several overloads fit");
  }
}

}  // namespace kp
