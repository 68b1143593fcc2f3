// printf and assert in a kernel.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>

#include "backends/cpu/engine/units/instructions.hpp"

namespace kp::engine::units {
namespace {

/// The size of a GPU's whole printf buffer, which bounds a string and a field.
constexpr size_t longest_text = size_t{1} << 20;

std::string read_text(const Call& call, uint64_t address, size_t limit = longest_text) {
  if (address == 0) return "(null)";
  std::string text;
  while (text.size() < limit) {
    const char next = call.read<char>(address + text.size());
    if (next == 0) break;
    text += next;
  }
  return text;
}

/// One call of printf. Like a GPU's driver, it has the C library format each field.
class Printer {
 public:
  explicit Printer(const Call& call)
      : call_(call), format_(read_text(call, call[0])), rest_(format_), next_argument_(call[1]) {}

  /// Gives the number of arguments.
  uint32_t print() {
    while (!rest_.empty()) {
      text_ += take(std::min(rest_.find('%'), rest_.size()));
      if (!rest_.empty()) add_field();
    }
    std::fwrite(text_.data(), 1, text_.size(), stdout);
    return arguments_;
  }

 private:
  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_all(std::string_view letters) {
    return take(rest_.find_first_not_of(letters));
  }

  template <class T>
  T argument() {
    const uint64_t address = (next_argument_ + sizeof(T) - 1) / sizeof(T) * sizeof(T);
    next_argument_ = address + sizeof(T);
    ++arguments_;
    return call_.read<T>(address);
  }

  /// A width or a precision.
  int take_number() {
    constexpr auto most = static_cast<int>(longest_text);
    if (rest_.starts_with('*')) {
      take(1);
      return std::clamp(argument<int>(), -most, most);
    }
    int number = 0;
    for (const char digit : take_all("0123456789"))
      number = std::min(number * 10 + digit - '0', most);
    return number;
  }

  template <class T>
  void add(const std::string& field, T value) {
    const size_t start = text_.size();
    const int size = std::snprintf(nullptr, 0, field.c_str(), width_, precision_, value);
    if (size <= 0) return;
    text_.resize(start + static_cast<size_t>(size));
    std::snprintf(&text_[start], static_cast<size_t>(size) + 1, field.c_str(), width_, precision_,
                  value);
  }

  void add_field() {
    const std::string_view start = rest_;
    take(1);
    const std::string_view flags = take_all("#0+- ");
    width_ = take_number();
    precision_ = -1;
    if (rest_.starts_with('.')) {
      take(1);
      precision_ = take_number();
    }
    const std::string_view size = take_all("hlzjt");
    const std::string_view type = take(1);
    const auto is_among = [&](std::string_view types) {
      return type.find_first_of(types) != std::string_view::npos;
    };
    const auto field = [&](std::string_view length) {
      return fmt::format("%{}*.*{}{}", flags, length, type);
    };

    if (type == "%" && start.starts_with("%%")) {
      text_ += '%';
    } else if (is_among("diouxX") && size.find_first_not_of('h') != std::string_view::npos) {
      add(field("ll"), argument<long long>());
    } else if (is_among("diouxX")) {
      add(field(size.substr(0, 2)), argument<int>());
    } else if (is_among("eEfFgGaA")) {
      add(field(""), argument<double>());
    } else if (type == "c") {
      add(field(""), argument<int>());
    } else if (type == "p") {
      add(field(""), std::bit_cast<void*>(argument<uint64_t>()));
    } else if (type == "s") {
      const size_t limit = precision_ < 0 ? longest_text : static_cast<size_t>(precision_);
      const auto address = argument<uint64_t>();
      add(field(""), address == 0 ? nullptr : read_text(call_, address, limit).c_str());
    } else {
      text_ += start.substr(0, start.size() - rest_.size());
    }
  }

  const Call& call_;
  const std::string format_;
  std::string_view rest_;
  uint64_t next_argument_;
  uint32_t arguments_ = 0;
  int width_ = 0;
  int precision_ = -1;
  std::string text_;
};

}  // namespace

uint64_t call_vprintf(const Call& call) { return call[0] == 0 ? ~0U : Printer(call).print(); }

void fail_assertion(Warp& warp) {
  warp.each_lane([&](uint32_t lane) {
    const Call call{warp, lane};
    const std::string line = fmt::format(
        "{}:{}: {}: block: [{}], thread: [{}] Assertion `{}` failed.\n", read_text(call, call[1]),
        call[2], read_text(call, call[3]), fmt::join(warp.block_index(), ","),
        fmt::join(warp.thread_index(lane), ","), read_text(call, call[0]));
    std::fputs(line.c_str(), stderr);
  });
  const Call first{warp, static_cast<uint32_t>(std::countr_zero(warp.active))};
  first.fault(fmt::format("assertion `{}` failed at {}:{}", read_text(first, first[0]),
                          read_text(first, first[1]), first[2]),
              Fault::Kind::assertion);
}

}  // namespace kp::engine::units
