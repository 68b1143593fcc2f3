#pragma once

#include "backends/cpu/engine/builder.hpp"

/// Matrices that are spread over the registers of a warp.
namespace kp::engine::units {

enum class Element : uint8_t { f16, bf16, tf32, f32, f64, s32, s8, u8, s4, u4, b1 };

constexpr uint32_t bit_size(Element element) {
  constexpr std::array<uint8_t, 11> sizes{16, 16, 32, 32, 64, 32, 8, 8, 4, 4, 1};
  return sizes[static_cast<size_t>(element)];
}
constexpr bool is_integer(Element element) { return element >= Element::s32; }

/// A fragment's elements, packed line after line.
struct alignas(32) Matrix {
  template <class T>
  [[nodiscard]] T* as() {
    return reinterpret_cast<T*>(bytes.data());
  }
  template <class T>
  [[nodiscard]] const T* as() const {
    return reinterpret_cast<const T*>(bytes.data());
  }

  std::array<std::byte, 1024> bytes;
};

/// Which register of which lane holds each element of a matrix.
///
/// A line is a row of the left factor or of the sums, or a column of the right factor. The matrix
/// is cut into tiles of 8 lines, and each line of a tile into 4 pieces. Lane `4 * line + piece`
/// holds that piece of every tile, in one register or two.
class Fragment {
 public:
  enum class Role : uint8_t { left, right, sums };

  /// Unsupported if no instruction has such a fragment.
  Fragment(Role role, Element type, uint32_t line_count, uint32_t line_length);

  [[nodiscard]] uint32_t line_bytes() const { return length * bit_size(element) / 8; }
  [[nodiscard]] uint32_t registers() const { return lines * line_bytes() / warp_size / word_; }
  /// Of its registers, as the type of a literal.
  [[nodiscard]] ptx::Type register_type() const;

  void read(std::span<const Warp::Lanes> from, Matrix& matrix) const;
  /// Registers beyond its own get copies, as `wmma` has them for halves.
  void write(const Matrix& matrix, std::span<Warp::Lanes> to) const;

  Element element;
  uint32_t lines;
  uint32_t length;  ///< of a line, in elements

 private:
  template <class Visit>
  void each_word(Visit visit) const;

  uint32_t word_;   ///< the bytes of a register
  uint32_t piece_;  ///< in registers
  uint32_t band_;   ///< the tiles that come below one another before the next one along
};

}  // namespace kp::engine::units
