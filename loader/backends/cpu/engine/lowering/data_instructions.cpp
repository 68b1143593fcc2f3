// The instructions that move data and convert addresses.
#include "backends/cpu/engine/lowering/routine_builder.hpp"

namespace kp::engine {
namespace {

template <class Word>
Word with_part(Word below, uint32_t part, uint32_t shift) {
  shift %= 8 * sizeof(Word);
  return (below & ((Word{1} << shift) - 1)) | Word{part} << shift;
}

template <class Word>
uint32_t part_from(Word whole, uint32_t shift) {
  return static_cast<uint32_t>(whole >> (shift % (8 * sizeof(Word))));
}

void pack(RoutineBuilder& builder, Value out, const std::vector<ptx::Operand>& parts,
          uint32_t bits) {
  const auto part_bits = static_cast<uint32_t>(bits / parts.size());
  const ptx::Type type = part_bits == 32 ? ptx::Type::b32 : ptx::Type::b16;
  const Elementwise& join =
      bits == 64 ? vectorised<with_part<uint64_t>> : vectorised<with_part<uint32_t>>;
  Value sum = builder.input(parts[0], type);
  for (size_t i = 1; i < parts.size(); ++i) {
    const Value next = i + 1 == parts.size() ? out : builder.temporary(join.result);
    builder.compute(join, next,
                    {sum, builder.input(parts[i], type), builder.constant(i * part_bits)});
    sum = next;
  }
}

void unpack(RoutineBuilder& builder, const std::vector<ptx::Operand>& parts, Value in,
            uint32_t bits) {
  const Elementwise& part =
      bits == 64 ? vectorised<part_from<uint64_t>> : vectorised<part_from<uint32_t>>;
  for (size_t i = parts.size(); i-- > 1;)
    builder.compute(part, builder.output(parts[i]),
                    {in, builder.constant(i * bits / parts.size())});
  builder.move(builder.output(parts[0]), in);
}

void lower_mov(Form& form, RoutineBuilder& builder) {
  uint32_t count = form.take_vector();
  ptx::Type type = form.take_type();
  if (type == ptx::Type::b128) std::tie(count, type) = std::pair(2, ptx::Type::b64);
  const auto out = builder.elements(form[0]);
  const auto in = builder.elements(form[1]);
  const uint32_t bits = 8 * size_of(type);
  const auto divides = [&](size_t parts) {
    return count == 1 && (parts == 2 || parts == 4) && bits >= 8 * parts;
  };
  if (out.size() == 1 && in.size() == 1 && count == 1) {
    builder.move(builder.output(out[0]), builder.input(in[0], type));
  } else if (out.size() == 1 && divides(in.size())) {
    pack(builder, builder.output(out[0]), in, bits);
  } else if (in.size() == 1 && divides(out.size())) {
    unpack(builder, out, builder.input(in[0], type), bits);
  } else if (out.size() == count && in.size() == count) {
    std::vector<Value> copies;
    for (const ptx::Operand& element : in)
      builder.move(copies.emplace_back(builder.temporary(width_holding(type))),
                   builder.input(element, type));
    for (size_t i = 0; i < count; ++i) builder.move(builder.output(out[i]), copies[i]);
  } else {
    throw Unsupported();
  }
}

void lower_cvta(Form& form, RoutineBuilder& builder) {
  const bool to_space = form.take("to");
  const ptx::Space space = form.take_space();
  if (form.take_type() != ptx::Type::u64) throw Unsupported();
  const Value out = builder.output(form[0]);
  const Value in = builder.as(builder.input(form[1], ptx::Type::u64), Width::wide);
  const uint64_t window = to_space ? 0 - window_of(space) : window_of(space);
  if (window == 0 || builder.known(in)) {
    builder.move(out, builder.plus(in, window));
  } else {
    builder.add(out, in, builder.constant(window));
  }
}

/// Global and constant memory, and the kernel's parameters, differ only in whether they are
/// written.
void lower_isspacep(Form& form, RoutineBuilder& builder) {
  const ptx::Space space = form.take_space();
  const Value out = builder.output(form[0]);
  const Value address = builder.input(form[1], ptx::Type::u64);
  if (window_of(space) != 0) {
    builder.less(out, builder.plus(builder.as(address, Width::wide), 0 - window_of(space)),
                 builder.constant(window_size), ptx::Type::u64, false);
    return;
  }
  std::vector<Extent> constants;
  for (const Symbols::Symbol& symbol : builder.whole.symbols.all()) {
    if (symbol.variable && symbol.variable->space == ptx::Space::constant)
      constants.push_back({symbol.address(), symbol.address() + symbol.bytes.size()});
  }
  const uint64_t parameter_bytes = builder.whole.kernel.parameter_bytes;
  builder.each_warp(
      [=](Warp& warp) {
        warp.each_lane([&](uint32_t lane) {
          const uint64_t at = warp.in[0][lane];
          const bool is_constant =
              std::ranges::any_of(constants, [=](const Extent& own) { return own.holds(at, 1); });
          bool holds =
              space == ptx::Space::constant ? is_constant : !is_constant && at < shared_window;
          if (space == ptx::Space::param) holds = at - warp.in[1][lane] < parameter_bytes;
          warp.out[0][lane] = holds ? 1 : 0;
        });
      },
      {out}, {address, builder.special(steps::Special::parameters, Width::wide)});
}

/// Takes all that `ld` and `st` have in common.
Access take_access(Form& form) {
  const bool is_volatile =
      form.take_one_of({"weak", "volatile", "relaxed", "acquire", "release"}).value_or(0) > 0;
  form.take("mmio");
  form.take_one_of({"cta", "gpu", "sys"});
  form.take_one_of({"ca", "cg", "cs", "lu", "wb", "wt"});
  form.take("nc");
  form.take_cache_hints();
  Access access{.space = form.take_space(), .is_volatile = form.take("cv") || is_volatile};
  const uint32_t count = form.take_vector();
  const ptx::Type type = form.take_type();
  const bool is_double = type == ptx::Type::b128;
  if (count > (is_double ? 1 : 4) || type == ptx::Type::pred) throw Unsupported();
  access.size = static_cast<uint8_t>(is_double ? 8 : size_of(type));
  access.count = static_cast<uint8_t>(is_double ? 2 : count);
  access.is_signed = is_signed(type);
  return access;
}

/// Reads a kernel's parameter by its name, which needs no check as it runs.
bool load_parameter(RoutineBuilder& builder, const ptx::Operand& operand, const Access& access,
                    const std::vector<Value>& out) {
  if (operand.kind != ptx::Operand::Kind::address || operand.parts.size() != 1) return false;
  const Meaning* meaning = builder.find(operand.parts[0]);
  if (!meaning || meaning->kind != Meaning::Kind::kernel_parameter) return false;
  uint64_t offset = meaning->number + operand.parts[0].bits;
  if (!Extent{0, builder.whole.kernel.parameter_bytes}.holds(offset, access.bytes())) return false;
  for (const Value value : out) {
    const auto number = static_cast<int64_t>(std::exchange(offset, offset + access.size));
    builder.emit(
        {.step = {.run = steps::parameter, .number = number, .access = access}, .is_pure = true},
        {{value, access.width(), access.is_signed}}, {});
  }
  return true;
}

template <class Number>
Number unchanged(Number value) {
  return value;
}

/// What a load does to its element's bits.
void move_extended(RoutineBuilder& builder, Value out, Value in, const Access& access) {
  if (access.size == 1) {
    builder.compute(
        access.is_signed ? vectorised<unchanged<int8_t>> : vectorised<unchanged<uint8_t>>, out,
        {in});
  } else if (access.size == 2) {
    builder.compute(
        access.is_signed ? vectorised<unchanged<int16_t>> : vectorised<unchanged<uint16_t>>, out,
        {in});
  } else if (access.size == 4 && builder.width_of(out) == Width::wide) {
    builder.widen(out, in, access.is_signed);
  } else {
    builder.move(out, in);
  }
}

void lower_ld(Form& form, RoutineBuilder& builder) {
  const Access access = take_access(form);
  std::vector<Value> out;
  for (const ptx::Operand& element : builder.elements(form[0]))
    out.push_back(builder.output(element));
  if (out.size() != access.count) throw Unsupported();
  if (const auto held = builder.parameter_register(form[1], access)) {
    move_extended(builder, out[0], *held, access);
    return;
  }
  if (!load_parameter(builder, form[1], access, out))
    load(builder, builder.locate(form[1], access.space), access, out);
}

void lower_st(Form& form, RoutineBuilder& builder) {
  const Access access = take_access(form);
  const ptx::Type type = form.last_type();
  std::vector<Value> in;
  for (const ptx::Operand& element : builder.elements(form[1]))
    in.push_back(builder.input(element, type));
  if (in.size() != access.count) throw Unsupported();
  if (const auto held = builder.parameter_register(form[0], access)) {
    builder.move(*held, in[0]);
    return;
  }
  store(builder, builder.locate(form[0], access.space), access, in);
}

void lower_prefetch(Form& form, RoutineBuilder& /*builder*/) {
  form.take_space();
  form.take_one_of({"L1", "L2"});
  form.take_cache_hints();
}

constexpr auto data_lowerings = std::to_array<OwnLowering>({
    {"mov", lower_mov},
    {"cvta", lower_cvta},
    {"isspacep", lower_isspacep},
    {"ld", lower_ld},
    {"ldu", lower_ld},
    {"st", lower_st},
    {"prefetch", lower_prefetch},
    {"prefetchu", lower_prefetch},
});

}  // namespace

/// A shared address has 32 bits, whatever register holds it.
Draft::Operation transfer(StepWriter& builder, const Location& at, Access access) {
  access.space = at.space;
  access.narrow_address =
      at.space == ptx::Space::shared || builder.width_of(at.base) != Width::wide;
  access.is_volatile &= at.space != ptx::Space::local;
  return {.step = {.number = static_cast<int64_t>(at.offset), .access = access},
          .polls = access.is_volatile && at.space != ptx::Space::shared};
}

StepWriter::Use address_use(StepWriter& builder, const Location& at) {
  return {at.base, builder.width_of(at.base) == Width::wide ? Width::wide : Width::narrow};
}

void load(StepWriter& builder, const Location& from, Access access, const std::vector<Value>& out) {
  Draft::Operation operation = transfer(builder, from, access);
  operation.step.run = steps::load(access);
  operation.is_plain_load = !access.is_volatile;

  std::vector<StepWriter::Use> outputs;
  outputs.reserve(out.size());
  for (const Value value : out) outputs.push_back({value, access.width(), access.is_signed});
  builder.emit(std::move(operation), outputs, {address_use(builder, from)});
}

void store(StepWriter& builder, const Location& to, Access access, const std::vector<Value>& in) {
  Draft::Operation operation = transfer(builder, to, access);
  operation.step.run = steps::store(access);
  operation.polls = false;
  operation.is_plain_store = !access.is_volatile;
  std::vector<StepWriter::Use> inputs{address_use(builder, to)};
  for (const Value value : in) inputs.push_back({value, access.width()});
  builder.emit(std::move(operation), {}, inputs);
}

std::span<const OwnLowering> data_instructions() { return data_lowerings; }

}  // namespace kp::engine
