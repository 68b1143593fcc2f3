#include "memory/step.hpp"

#include "device/waits.hpp"
#include "memory/ordering.hpp"
#include "memory/unseen_work.hpp"
#include "memory/written.hpp"

namespace kp {

void queue_in_order(Stream& stream, std::span<const Use> uses,
                    const std::function<void(Stream&)>& work) {
  const UnseenWork unseen(stream, uses, UnseenWork::Copy::queued);
  unseen.wait();
  {
    Ordering ordering(stream, uses);
    work(stream);
    ordering.note_queued();
  }
  unseen.finish_copy();
}

void submit(Stream& stream, Step step) {
  if (Recording* graph = stream.recording()) {
    graph->add(std::move(step));
  } else if (stream.device().is_asynchronous()) {
    queue_in_order(stream, step.uses, std::ref(step.run));
  } else {
    stream.await();
    const waits::Limit limit(waits::unlimited);
    stream.device().execute([&] {
      note_work(step.uses);
      step.run(stream);
    });
  }
}

}  // namespace kp
