// What every binding says of a value that it cannot hand to the loader.
#include <fmt/args.h>

#include <algorithm>
#include <array>

#include "api/boundary.hpp"
#include "support/text.hpp"

using namespace kp;

namespace {

struct Refusal {
  std::string_view rule;
  const char* message;
};

constexpr std::array refusals{
    Refusal{"kind", "{} needs {}, got {}"},
    Refusal{"text", "needs text, got {}"},
    Refusal{"NUL", "{} has a NUL character in it"},
    Refusal{"sizes", "{} needs 64-bit integers, got {}"},
    Refusal{"no sizes", "{} is empty"},
    Refusal{"dtype", "Kernport has no dtype for {}"},
    Refusal{"corners", "the box has {} axes, and its corners are {}"},
    Refusal{"row", "{} has no row {}"},
    Refusal{"rows", "a view of {} needs a row or a range of rows, got {}"},
    Refusal{"item", "only a buffer of one element has an item, got {}"},
    Refusal{"like",
            "zeros_like needs a buffer, an array of numbers, or an array and a dtype, got {}"},
    Refusal{"memory", "memory is one of {}, got {}"},
    Refusal{"limit", "a limit is a number of bytes or {}, got {}"},
    Refusal{"address", "an address is an integer from 0 to 2**64 - 1, got {}"},
    Refusal{"scalar", "a Scalar is a real number or a bool, got {} as {}"},
    Refusal{"host", "Host needs a pointer, and an array that fits it, got {}"},
    Refusal{"nesting", "the value is nested more than {} deep"},
    Refusal{"cycle", "the {} contains itself"},
    Refusal{"stream", "stream needs a Stream, got {}. A parameter of that name goes by position."},
    Refusal{"texels", "the texture needs {} elements, got {}"},
    Refusal{"modes", "address needs one to three modes, got {}"},
    Refusal{"channels", "a texel has 1, 2 or 4 channels, got {}"},
    Refusal{"path or data", "load needs either a path or data"},
    Refusal{"source", "compile needs the source's text, got {}. Files go to load."},
    Refusal{"repeat", "cannot repeat {} times after a warmup of {}"},
};

}  // namespace

kp_status kp_refusal_message(const char* rule, const char* const* words, uint64_t count,
                             const char** message) {
  return guarded([&] {
    const auto* found = std::ranges::find(refusals, required(rule, "rule"), &Refusal::rule);
    if (found == refusals.end()) fail(KP_NOT_FOUND_ERROR, "there is no refusal named {}", rule);
    const auto wanted = std::ranges::count(std::string_view(found->message), '{');
    if (std::cmp_not_equal(count, wanted))
      fail(KP_ARGUMENT_ERROR, "the refusal {} takes {}, got {}", rule,
           counted(static_cast<size_t>(wanted), "word"), count);
    fmt::dynamic_format_arg_store<fmt::format_context> arguments;
    for (const char* word : required(words, count, "words"))
      arguments.push_back(required(word, "word"));
    return_text(message, fmt::vformat(found->message, arguments));
  });
}
