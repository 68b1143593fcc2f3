#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/error.hpp"

namespace kp {

/// A debugging entry. A missing one stands for void.
using Die = std::optional<Dwarf_Die>;

/// Bounds a walk over entries, which in a damaged file may refer to themselves.
class Walk {
 public:
  /// One level down, for as long as the result lasts.
  [[nodiscard]] auto enter() {
    if (depth_ == 0) steps_ = 0;
    step();
    if (depth_ == 1000) refuse();
    ++depth_;
    const auto leave = [](Walk* walk) { --walk->depth_; };
    return std::unique_ptr<Walk, decltype(leave)>(this, leave);
  }
  void step() {
    if (++steps_ > 1'000'000) refuse();
  }

 private:
  [[noreturn]] static void refuse() {
    fail(KP_LIBRARY_ERROR, "its debug information goes round in circles, or nests too deep");
  }

  int depth_ = 0;
  int steps_ = 0;
};

inline Die type_of(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (!dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &type)) return {};
  return type;
}

inline std::string text_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text ? text : "";
}

inline uint64_t number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
  return number;
}

inline bool has(Dwarf_Die die, unsigned name) { return dwarf_hasattr_integrate(&die, name) != 0; }

inline int tag_of(Die die) { return die ? dwarf_tag(&*die) : 0; }

inline std::vector<Dwarf_Die> children(Dwarf_Die parent) {
  std::vector<Dwarf_Die> all;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child))
    all.push_back(child);
  return all;
}

}  // namespace kp
