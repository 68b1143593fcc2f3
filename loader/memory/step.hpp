#pragma once

#include "memory/storage.hpp"

namespace kp {

/// A piece of work that holds all that it needs, so that it can be run now or recorded.
struct Step {
  enum class Kind : uint8_t {
    node,    ///< goes to any Queue
    direct,  ///< needs a real Stream, and sees to its own order
    host,    ///< the same, once the stream has done its earlier work
    pause,   ///< ends a part of a graph
  };

  std::string label;
  std::vector<Use> uses;
  std::function<void(Queue&)> run;
  bool hides_uses = false;  ///< it may touch other memory too
  Kind kind = Kind::node;
  bool needs_launching_thread = false;
};

/// What takes the steps of a stream that records.
class Recording {
 public:
  virtual void add(Step step) = 0;

 protected:
  ~Recording() = default;
};

/// Has `work` queue itself on an asynchronous stream, in order with the other uses of its memory.
void queue_in_order(Stream& stream, std::span<const Use> uses,
                    const std::function<void(Stream&)>& work);

/// Records a node, or queues it.
void submit(Stream& stream, Step step);

}  // namespace kp
