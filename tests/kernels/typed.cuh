// Types that a host shares with typed.cu.
#pragma once

namespace shapes {

enum class Mode : short { add, multiply };

struct Step {
  char tag;
  double by;
  Mode mode;
};

}  // namespace shapes
