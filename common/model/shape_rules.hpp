#pragma once

#include <memory>

#include "model/extent_expression.hpp"
#include "model/signature.hpp"

namespace kp {

/// As the user has given them: by the name of a parameter or of a launch option.
using ShapeRules = std::vector<std::pair<std::string, std::string>>;

/// Those rules, read for a kernel's parameters. docs/shapes.md describes them.
struct Shaping {
  static constexpr size_t most_names = 64;

  struct Axis {
    ExtentExpression extent;
    std::optional<ExtentExpression> stride;  ///< none if it follows from the next axis
  };
  struct Array {
    size_t parameter;
    std::string text;
    std::vector<Axis> axes = {};
    bool has_leading = false;  ///< whether the first stands for any number of axes
    bool has_strides = false;
    /// Those of the axes that are just a name, unless it has leading axes or strides.
    std::vector<size_t> plain_names = {};
  };
  /// An integer parameter that has one of the names.
  struct Integer {
    size_t parameter;
    size_t name;
    std::optional<ExtentExpression> rule = {};
    bool is_filled = false;  ///< whether a call leaves it out
  };
  using Sizes = std::vector<ExtentExpression>;

  /// The overloads must name their parameters alike. Fails with an ArgumentError.
  Shaping(std::shared_ptr<const ShapeRules> given, std::span<const Signature> overloads);

  std::shared_ptr<const ShapeRules> rules;
  std::string kernel;                   ///< its name
  std::vector<std::string> parameters;  ///< their names
  std::vector<size_t> positional;       ///< the parameters that are not filled
  std::vector<size_t> unruled;          ///< those that are neither `arrays` nor `integers`
  std::vector<std::string> names;
  uint64_t all_names = 0;         ///< a bit for each
  std::vector<Array> arrays;      ///< the const ones first, which messages then blame first
  std::vector<Integer> integers;  ///< those with a rule last, in the order of the rules
  Sizes threads, grid, block, cluster, shared;

 private:
  void add_rule(const std::string& name, const std::string& text, const Signature& signature);
  void add_array(size_t parameter, const std::string& text);
  void settle_names(const Signature& signature);
  void list_parameters();
};

}  // namespace kp
