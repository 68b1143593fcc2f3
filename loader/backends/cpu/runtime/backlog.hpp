#pragma once

#include "backends/cpu/runtime/work.hpp"

/// Work is done before its call returns, with one exception. A kernel may be waiting for what the
/// host does next, such as setting a flag in pinned memory. So one that may runs on another thread,
/// and if it is slow its launch returns. Later work, of all streams, then waits behind it.
///
/// A host function's call has no backlog, so that Ctrl-C reaches its kernels.
namespace kp::runtime {

/// Counts the work that has entered the backlog.
using Ticket = uint64_t;

/// Runs the work, or adds it to the backlog. May let go of the lock.
void perform(const WorkPtr& work);

Ticket latest_ticket();
bool is_finished(Ticket ticket);

/// Waits without the lock.
void await_backlog(Ticket ticket = latest_ticket());

/// The same, and refuses if a kernel has faulted.
void synchronize(Ticket ticket = latest_ticket());

}  // namespace kp::runtime
