#include "launch/shape_check.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "launch/array_layout.hpp"
#include "support/error.hpp"
#include "support/text.hpp"
#include "values/encoder.hpp"

namespace kp {
namespace {

constexpr uint32_t not_given = UINT32_MAX;  // as a tag

class ShapeCheck {
 public:
  ShapeCheck(const Shaping& shaping, Borrowing* borrowing, PerArgument<kp_value>& filled)
      : shaping_(shaping), borrowing_(borrowing), filled_(filled) {}

  void run(Arguments arguments, kp_launch_options& options) {
    place(arguments);
    bool has_gaps = false;
    for (const size_t parameter : shaping_.unruled) {
      has_gaps |= filled_[parameter].tag == not_given;
      if (filled_[parameter].tag == KP_VALUE_BUFFER) refuse_if_strided(parameter);
    }
    for (const Shaping::Integer& each : shaping_.integers) take_integer(each);
    for (const Shaping::Array& each : shaping_.arrays) take_array(each);
    for (const RuledArray& each : open_) take_open_strides(each);
    for (const Shaping::Integer& each : shaping_.integers) fill_integer(each);
    for (const RuledArray& each : open_) verify(each);
    fill_sizes(options);
    if (rarely(has_gaps)) close_gaps();
  }

 private:
  template <class... Words>
  [[noreturn, gnu::cold, gnu::noinline]] void refuse(fmt::format_string<Words...> text,
                                                     Words&&... words) const {
    fail(KP_ARGUMENT_ERROR, "{}: {}", shaping_.kernel,
         fmt::format(text, std::forward<Words>(words)...));
  }

  [[nodiscard]] const std::string& name_of(size_t parameter) const {
    return shaping_.parameters[parameter];
  }

  void place(Arguments arguments) {
    filled_.assign(shaping_.parameters.size(), {not_given});
    size_t position = 0;
    for (const kp_value& argument : arguments) {
      if (rarely(!argument.name && position == shaping_.positional.size())) refuse_count(arguments);
      const size_t index =
          argument.name ? index_of(argument.name) : shaping_.positional[position++];
      if (rarely(filled_[index].tag != not_given)) refuse("{} is given twice", name_of(index));
      filled_[index] = {argument.tag, argument.count, argument.as};
    }
  }

  [[nodiscard]] size_t index_of(const char* name) const {
    const auto& all = shaping_.parameters;
    const auto found =
        std::ranges::find_if(all, [name](const std::string& each) { return is_name(name, each); });
    if (found == all.end()) refuse("there is no parameter or launch option named \"{}\"", name);
    return static_cast<size_t>(found - all.begin());
  }

  [[noreturn, gnu::cold]] void refuse_count(Arguments arguments) const {
    Strings names;
    for (const size_t parameter : shaping_.positional) names.push_back(name_of(parameter));
    refuse("takes {} ({}), since its shapes give the others, got {}",
           counted(names.size(), "argument"), join(names, ", "), arguments.size());
  }

  void refuse_if_strided(size_t parameter) {
    if (const Buffer& buffer = buffer_in(filled_[parameter]); buffer.strided) {
      refuse("{} needs {}", name_of(parameter),
             describe_strided(buffer.strided->shape, buffer.strided->strides.data()));
    }
  }

  const Buffer& buffer_in(const kp_value& value) {
    const Buffer* borrowed = borrowing_ ? borrowing_->find<Buffer>(value.as.bits) : nullptr;
    return borrowed ? *borrowed : *kept_.emplace_front(handles::get<Buffer>(value.as.bits));
  }

  ArrayLayout layout_of(size_t parameter) {
    const kp_value& value = filled_[parameter];
    if (usually(value.tag == KP_VALUE_BUFFER)) {
      const Buffer& buffer = buffer_in(value);
      if (usually(!buffer.strided)) return {buffer.shape()};
      return {buffer.strided->shape, buffer.strided->strides.data(),
              static_cast<int64_t>(buffer.type().size)};
    }
    if (value.tag != KP_VALUE_TENSOR) return other_layout(parameter);
    const dlpack::Tensor& tensor = tensor_of(value);
    const Shape shape(tensor.shape, static_cast<size_t>(tensor.rank));
    return {shape, is_row_major(shape, tensor.strides, 1) ? nullptr : tensor.strides};
  }

  [[gnu::noinline]] ArrayLayout other_layout(size_t parameter) {
    const kp_value& value = filled_[parameter];
    if (value.tag == KP_VALUE_NULL) return {.is_null = true};
    if (value.tag == not_given) refuse("{} is missing", name_of(parameter));
    if (!is_host_array(value))
      refuse("{} needs an array with a shape, got {}", name_of(parameter), describe_value(value));
    const HostArray array(value.as.array);
    if (array.fields().dtype == KP_BYTES && array.type())
      refuse("{} needs an array with a shape, got bytes", name_of(parameter));
    if (!array.type()) {
      std::vector<int64_t>& shape = lists_.emplace_front();
      for (const kp_value* row = array.fields().value; row && row->tag == KP_VALUE_LIST;
           row = row->count > 0 && shape.size() < Shaping::most_names ? row->as.items : nullptr)
        shape.push_back(row->count);
      return {shape};
    }
    const auto item = static_cast<int64_t>(array.type()->size);
    const int64_t* strides = array.fields().strides;
    const bool is_dense = array.has(KP_ARRAY_CONVERT) || is_row_major(array.shape(), strides, item);
    return {array.shape(), is_dense ? nullptr : strides, item};
  }

  [[nodiscard]] bool is_known(size_t name) const { return (known_ >> name & 1U) != 0; }

  /// `source` is the parameter that says so.
  void bind(size_t name, int64_t value, size_t source) {
    if (!is_known(name)) {
      known_ |= uint64_t{1} << name;
      values_[name] = value;
      sources_[name] = static_cast<uint16_t>(source);
    } else if (rarely(values_[name] != value)) {
      refuse_conflict(name, value, source);
    }
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refuse_conflict(size_t name, int64_t value,
                                                              size_t source) {
    refuse("{} is {} by {}, and {} by {}", shaping_.names[name], values_[name],
           describe_source(sources_[name]), value, describe_source(source));
  }

  std::string describe_source(size_t parameter) {
    const auto array = std::ranges::find(shaping_.arrays, parameter, &Shaping::Array::parameter);
    if (array == shaping_.arrays.end()) {
      const auto& own =
          *std::ranges::find(shaping_.integers, parameter, &Shaping::Integer::parameter);
      if (filled_[parameter].tag != not_given) return "the argument " + name_of(parameter);
      return fmt::format("{} = {}", name_of(parameter), own.rule ? own.rule->text() : "?");
    }
    const ArrayLayout layout = layout_of(parameter);
    std::vector<int64_t> strides;
    for (size_t axis = 0; axis < layout.shape.size(); ++axis)
      strides.push_back(layout.stride(axis));
    return fmt::format("{} [{}], whose shape is ({}){}", name_of(parameter), array->text,
                       fmt::join(layout.shape, ", "),
                       array->has_strides || layout.strides
                           ? fmt::format(" with strides of ({}) elements", fmt::join(strides, ", "))
                           : "");
  }

  void take_integer(const Shaping::Integer& integer) {
    const kp_value& value = filled_[integer.parameter];
    if (usually(value.tag == not_given)) {
      if (rarely(!integer.is_filled)) refuse("{} is missing", name_of(integer.parameter));
      return;
    }
    if (value.tag != KP_VALUE_INTEGER && (value.tag != KP_VALUE_UNSIGNED || value.as.integer < 0))
      refuse("{} needs an integer, got {}", name_of(integer.parameter), describe_value(value));
    bind(integer.name, value.as.integer, integer.parameter);
  }

  void take_array(const Shaping::Array& array) {
    const ArrayLayout layout = layout_of(array.parameter);
    if (rarely(layout.is_null)) return;
    const size_t rank = array.axes.size();
    if (rarely(array.has_leading ? layout.shape.size() + 1 < rank : layout.shape.size() != rank))
      refuse_rank(array);
    if (rarely(array.plain_names.size() != rank || layout.strides))
      return take_other_array({&array, layout});
    const int64_t* extent = layout.shape.data();
    for (const size_t name : array.plain_names) bind(name, *extent++, array.parameter);
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refuse_rank(const Shaping::Array& array) {
    refuse("the number of axes is wrong in {}", describe_source(array.parameter));
  }

  [[gnu::noinline]] void take_other_array(const RuledArray& ruled) {
    const auto& [array, layout] = ruled;
    open_.push_back(ruled);
    for (size_t axis = 0; axis < array->axes.size(); ++axis) {
      if (const auto name = array->axes[axis].extent.bare_name())
        bind(*name, ruled.extent(axis), array->parameter);
    }
    if ((array->has_strides || layout.strides) && ruled.has_elements()) take_strides(ruled);
  }

  void take_strides(const RuledArray& ruled) {
    const Shaping::Array& array = *ruled.array;
    const ArrayLayout& layout = ruled.layout;
    for (size_t axis = 0; layout.strides && axis < layout.shape.size(); ++axis) {
      if (layout.shape[axis] != 1 &&
          (layout.strides[axis] < 0 || layout.strides[axis] % layout.item != 0))
        refuse("{} has a stride that is negative, or a part of an element. Copy it first.",
               name_of(array.parameter));
    }
    for (size_t axis = 0; axis < array.axes.size(); ++axis) {
      const auto& stride = array.axes[axis].stride;
      const auto name = stride ? stride->bare_name() : std::nullopt;
      if (!name || ruled.extent(axis) == 1) continue;
      const int64_t own = ruled.stride(axis);
      if (own < 0) refuse_stride(array);
      bind(*name, own, array.parameter);
    }
    filled_[array.parameter].count = strides_are_checked;
  }

  /// Any stride would do for an axis of one element, so it is as large as a dense array's could be.
  [[gnu::noinline]] void take_open_strides(const RuledArray& ruled) {
    const Shaping::Array& array = *ruled.array;
    if (!array.has_strides) return;
    const Shape shape = ruled.layout.shape;
    for (const Shaping::Axis& axis : array.axes) {
      const auto name = axis.stride ? axis.stride->bare_name() : std::nullopt;
      if (!name || is_known(*name)) continue;
      bind(*name, std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies()),
           array.parameter);
    }
  }

  int64_t value_of(const ExtentExpression& expression) const {
    if (rarely(known_ != shaping_.all_names)) {
      for (const auto [kind, name] : expression.steps()) {
        if (kind == '$') require_known(static_cast<size_t>(name));
      }
    }
    return expression.value(values_);
  }

  void require_known(size_t name) const {
    if (is_known(name)) return;
    refuse("{} has no value, since its array is null. Give it by name.", shaping_.names[name]);
  }

  void fill_integer(const Shaping::Integer& integer) {
    if (integer.rule) bind(integer.name, value_of(*integer.rule), integer.parameter);
    require_known(integer.name);
    filled_[integer.parameter] = {KP_VALUE_INTEGER, 0, {.integer = values_[integer.name]}};
  }

  [[gnu::noinline]] void verify(const RuledArray& ruled) {
    const Shaping::Array& array = *ruled.array;
    const bool checks_strides = (array.has_strides || ruled.layout.strides) && ruled.has_elements();
    int64_t dense = 1;
    for (size_t axis = array.axes.size(); axis-- > 0;) {
      const auto& [extent, stride] = array.axes[axis];
      const int64_t own = ruled.extent(axis);
      if (const int64_t wanted = value_of(extent); wanted != own)
        refuse_extent(array, extent, wanted);
      if (!checks_strides) continue;
      const int64_t step = stride ? value_of(*stride) : dense;
      if (own != 1 && ruled.stride(axis) != step) refuse_stride(array);
      dense = step * own;
    }
  }

  [[noreturn, gnu::cold]] void refuse_extent(const Shaping::Array& array,
                                             const ExtentExpression& extent, int64_t wanted) {
    std::string reasons;
    for (const auto [kind, value] : extent.steps()) {
      const auto name = static_cast<size_t>(value);
      if (kind != '$') continue;
      reasons += fmt::format("; {} is {} by {}", shaping_.names[name], values_[name],
                             describe_source(sources_[name]));
    }
    refuse("an extent must be {} in {}{}", wanted, describe_source(array.parameter), reasons);
  }

  [[noreturn, gnu::cold]] void refuse_stride(const Shaping::Array& array) {
    refuse("the strides do not fit in {}. Copy it first, or name a stride, as in \"rows: pitch\".",
           describe_source(array.parameter));
  }

  void fill(kp_extent& extent, const Shaping::Sizes& sizes) const {
    if (extent.count != 0) return;
    for (const ExtentExpression& size : sizes) extent.sizes[extent.count++] = value_of(size);
  }

  void fill_sizes(kp_launch_options& options) const {
    if (options.threads.count == 0 && options.grid.count == 0) {
      fill(options.threads, shaping_.threads);
      fill(options.grid, shaping_.grid);
    }
    fill(options.block, shaping_.block);
    fill(options.cluster, shaping_.cluster);
    if (options.shared == 0 && !shaping_.shared.empty())
      options.shared = value_of(shaping_.shared[0]);
  }

  /// What follows a parameter that is left to its default goes by name.
  [[gnu::noinline]] void close_gaps() {
    size_t count = 0;
    for (size_t index = 0; index < filled_.size(); ++index) {
      if (filled_[index].tag == not_given) continue;
      if (count < index) (filled_[count] = filled_[index]).name = name_of(index).c_str();
      ++count;
    }
    filled_.resize(count);
  }

  const Shaping& shaping_;
  Borrowing* borrowing_;
  PerArgument<kp_value>& filled_;
  /// Arrays that are verified once all names have values.
  boost::container::small_vector<RuledArray, 12> open_;
  std::forward_list<SharedBuffer> kept_;
  std::forward_list<std::vector<int64_t>> lists_;
  uint64_t known_ = 0;  ///< a bit for each name
  std::array<int64_t, Shaping::most_names> values_;
  std::array<uint16_t, Shaping::most_names> sources_;
};

}  // namespace

[[gnu::hot, gnu::noinline]] void apply_shapes(const Shaping& shaping, Arguments arguments,
                                              Borrowing* borrowing, PerArgument<kp_value>& filled,
                                              kp_launch_options& options) {
  ShapeCheck(shaping, borrowing, filled).run(arguments, options);
}

}  // namespace kp
