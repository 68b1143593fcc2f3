#pragma once

#include <cstddef>
#include <memory>

namespace kp::runtime {

/// Keeps the addresses of a freed allocation from being used again for a while, and has the checker
/// report a kernel that uses them. The oldest are let go when there are many.
void quarantine(std::shared_ptr<std::byte> storage, size_t size);

}  // namespace kp::runtime
