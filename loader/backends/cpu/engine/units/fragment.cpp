#include "backends/cpu/engine/units/fragment.hpp"

namespace kp::engine::units {

Fragment::Fragment(Role role, Element type, uint32_t line_count, uint32_t line_length)
    : element(type),
      lines(line_count),
      length(line_length),
      word_(type == Element::f64 ? 8 : 4),
      piece_(role == Role::sums && type != Element::f16 ? 2 : 1),
      band_(role == Role::right || lines == 8 ? 1 : 2) {
  const uint32_t tile_bytes = 4 * piece_ * word_;
  if (line_bytes() == 0 || line_bytes() % tile_bytes != 0 || registers() > 8 ||
      size_t{lines} * line_bytes() > sizeof(Matrix))
    throw Unsupported();
}

ptx::Type Fragment::register_type() const {
  if (element == Element::f64) return ptx::Type::f64;
  return element == Element::f32 ? ptx::Type::f32 : ptx::Type::b32;
}

/// Calls `visit` with a zero of a register's size, the register, a lane, and which such word of the
/// matrix that holds.
template <class Visit>
void Fragment::each_word(Visit visit) const {
  const auto all = [&, line_words = size_t{line_bytes()} / word_, band = size_t{band_},
                    bands = size_t{lines} / 8 / band_](auto zero, auto piece) {
    size_t index = 0;
    for (size_t top = 0; top < bands * band; top += band) {
      for (size_t along = 0; along < line_words; along += 4 * piece) {
        for (size_t tile = top; tile < top + band; ++tile, index += piece) {
          for (size_t line = 0; line < 8; ++line) {
            const size_t start = (8 * tile + line) * line_words + along;
            KP_INDEPENDENT_LANES
            for (size_t lane = 0; lane < 4; ++lane) {
              visit(zero, index, 4 * line + lane, start + lane * piece);
              if (piece == 2) visit(zero, index + 1, 4 * line + lane, start + lane * piece + 1);
            }
          }
        }
      }
    }
  };
  if (word_ == 8) return all(uint64_t{}, size_t{piece_});
  with_simd([&] {
    piece_ == 1 ? all(uint32_t{}, std::integral_constant<size_t, 1>())
                : all(uint32_t{}, std::integral_constant<size_t, 2>());
  });
}

void Fragment::read(std::span<const Warp::Lanes> from, Matrix& matrix) const {
  each_word([from, &matrix]<class Word>(Word, size_t index, size_t lane, size_t place) {
    matrix.as<Word>()[place] = static_cast<Word>(from[index][lane]);
  });
}

void Fragment::write(const Matrix& matrix, std::span<Warp::Lanes> to) const {
  each_word([to, &matrix]<class Word>(Word, size_t index, size_t lane, size_t place) {
    to[index][lane] = matrix.as<Word>()[place];
  });
  for (size_t own = registers(), index = own; index < to.size(); ++index)
    to[index] = to[index - own];
}

}  // namespace kp::engine::units
