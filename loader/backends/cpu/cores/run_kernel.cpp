#include "backends/cpu/cores/run_kernel.hpp"

#include <fmt/format.h>

#include "backends/cpu/cores/cores.hpp"

namespace kp {

std::optional<engine::Fault> run_on_cpu(engine::Launch launch) {
  Cores& cores = Cores::get();
  // A thread that a host function has started would wait for ever for a turn that a graph holds.
  const Cores::Turn turn = stubs_entered > 0 ? cores.take_turn() : Cores::Turn();
  const auto alone = cores.lock_pool();
  JobThread::Job* job = JobThread::Job::of_this_thread;
  if (job) launch.stop = &job->is_abandoned;
  auto fault = engine::run(launch, cores.pool());
  if (!fault) return fault;
  if (job && fault->kind == engine::Fault::Kind::interrupted) job->has_ended_a_kernel = true;
  fault->text = fmt::format("{} faulted on the CPU in {}", launch.kernel->name, fault->text);
  return fault;
}

void wait_for_running_kernel() { Cores::get().lock_pool(); }

}  // namespace kp
