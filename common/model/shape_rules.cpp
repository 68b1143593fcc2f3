#include "model/shape_rules.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"
#include "support/text.hpp"

namespace kp {
namespace {

bool may_be_array(const Parameter& parameter) {
  if (!parameter.type) return parameter.spelling.find_first_of("*[") != std::string::npos;
  return parameter.type->kind == Kind::pointer ||
         (parameter.type->is_unknown() && parameter.type->size == sizeof(void*));
}

bool may_be_integer(const Parameter& parameter) {
  if (!parameter.type) return !may_be_array(parameter);
  const Type& type = *parameter.type;
  return type.is_unknown() || (type.is_number() && !type.is_real());
}

size_t place_of(const std::vector<std::string>& all, const std::string& name) {
  return static_cast<size_t>(std::ranges::find(all, name) - all.begin());
}

}  // namespace

Shaping::Shaping(std::shared_ptr<const ShapeRules> given, std::span<const Signature> overloads) try
    : rules(std::move(given)), kernel(overloads[0].name.substr(0, overloads[0].name.find('<'))) {
  const Signature& signature = overloads[0];
  for (const Parameter& each : signature.parameters) parameters.push_back(each.name);
  for (const Signature& other : overloads) {
    if (!std::ranges::equal(other.parameters, parameters, {}, &Parameter::name))
      fail(KP_ARGUMENT_ERROR, "its overloads have other parameters. Ask for one by its types.");
  }
  for (const auto& [name, text] : *rules) {
    add_rule(name, text, signature);
  }
  if (names.size() > most_names)
    fail(KP_ARGUMENT_ERROR, "there are more than {} names", most_names);
  if (!threads.empty() && !grid.empty()) fail(KP_ARGUMENT_ERROR, "give threads or grid, not both");
  std::ranges::sort(arrays, {}, [&signature](const Array& array) {
    return std::pair(!signature.parameters[array.parameter].spelling.starts_with("const"),
                     array.parameter);
  });
  settle_names(signature);
  list_parameters();
} catch (const Error& error) {
  fail(error.status(), "cannot give shapes to {}: {}", overloads[0].text(), error.what());
}

void Shaping::add_rule(const std::string& name, const std::string& text,
                       const Signature& signature) {
  const std::map<std::string, Sizes*> options{{"threads", &threads},
                                              {"grid", &grid},
                                              {"block", &block},
                                              {"cluster", &cluster},
                                              {"shared", &shared}};
  if (const auto option = options.find(name); option != options.end()) {
    const auto items = split_list(text);
    if (items.empty() || items.size() > (name == "shared" ? 1 : 3))
      fail(KP_ARGUMENT_ERROR, "{} has {}", name, counted(items.size(), "size"));
    for (const std::string& item : items) option->second->emplace_back(item, names);
    return;
  }
  const size_t parameter = place_of(parameters, name);
  if (name.empty() || parameter == parameters.size())
    fail(KP_ARGUMENT_ERROR, "there is no parameter or size named \"{}\"", name);
  if (may_be_array(signature.parameters[parameter])) return add_array(parameter, text);
  if (!may_be_integer(signature.parameters[parameter]))
    fail(KP_ARGUMENT_ERROR, "{} is neither a pointer nor an integer", name);
  if (std::ranges::count(names, name) == 0) names.push_back(name);
  integers.push_back({parameter, place_of(names, name), ExtentExpression(text, names), true});
}

void Shaping::add_array(size_t parameter, const std::string& text) {
  Array& array = arrays.emplace_back(parameter, std::string(trim(text)));
  array.has_leading = array.text.starts_with('*');
  for (const std::string& item : split_list(array.text.substr(array.has_leading ? 1 : 0))) {
    const size_t colon = item.find(':');
    Axis& axis = array.axes.emplace_back(ExtentExpression(item.substr(0, colon), names));
    if (colon != std::string::npos) axis.stride.emplace(item.substr(colon + 1), names);
    array.has_strides = array.has_strides || axis.stride;
  }
  if (array.has_leading && array.axes.empty()) ExtentExpression("*", names);  // which is refused
  for (const Axis& axis : array.axes) {
    const auto name = axis.extent.bare_name();
    if (name && !array.has_leading && !array.has_strides) array.plain_names.push_back(*name);
  }
}

void Shaping::settle_names(const Signature& signature) {
  std::vector<bool> known(names.size());
  for (const Array& array : arrays) {
    for (const Axis& axis : array.axes) {
      if (const auto name = axis.extent.bare_name()) known[*name] = true;
      if (const auto name = axis.stride ? axis.stride->bare_name() : std::nullopt) {
        known[*name] = true;
        // A kernel that is not told a stride would take the array for a dense one.
        if (place_of(parameters, names[*name]) == parameters.size())
          fail(KP_ARGUMENT_ERROR, "the stride {} is no parameter's name", names[*name]);
      }
    }
  }
  std::vector<Integer> with_rules = std::exchange(integers, {});
  for (size_t name = 0; name < names.size(); ++name) {
    const size_t parameter = place_of(parameters, names[name]);
    if (parameter == parameters.size() || std::ranges::count(with_rules, name, &Integer::name) > 0)
      continue;
    if (!may_be_integer(signature.parameters[parameter]))
      fail(KP_ARGUMENT_ERROR, "{} is a parameter, and no integer", names[name]);
    integers.push_back({parameter, name, std::nullopt, known[name]});
    known[name] = true;
  }
  const auto require_known = [&](size_t name) {
    if (known[name]) return;
    fail(KP_ARGUMENT_ERROR, "nothing gives {} a value. It must be a whole axis, or a parameter.",
         names[name]);
  };
  for (Integer& each : with_rules) {
    if (!each.rule) continue;
    for (const auto [kind, value] : each.rule->steps()) {
      if (kind == '$') require_known(static_cast<size_t>(value));
    }
    known[each.name] = true;
    integers.push_back(std::move(each));
  }
  for (size_t name = 0; name < names.size(); ++name) {
    require_known(name);
    all_names |= uint64_t{1} << name;
  }
}

void Shaping::list_parameters() {
  for (size_t parameter = 0; parameter < parameters.size(); ++parameter) {
    const auto integer = std::ranges::find(integers, parameter, &Integer::parameter);
    if (integer == integers.end() || !integer->is_filled) positional.push_back(parameter);
    if (integer == integers.end() && std::ranges::count(arrays, parameter, &Array::parameter) == 0)
      unruled.push_back(parameter);
  }
}

}  // namespace kp
