#pragma once

#include <future>
#include <vector>

namespace kp {

/// {work(0), ..., work(count - 1)}, run side by side. Workspace::run bounds the load.
template <class Work>
auto in_parallel(size_t count, Work work) {
  using Result = decltype(work(count));
  std::vector<std::future<Result>> running;
  running.reserve(count);
  for (size_t i = 0; i < count; ++i) running.push_back(std::async(std::launch::async, work, i));
  std::vector<Result> results;
  results.reserve(count);
  for (auto& future : running) results.push_back(future.get());
  return results;
}

}  // namespace kp
