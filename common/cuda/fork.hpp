#pragma once

/// CUDA does not work in a child of a process that has started it.
namespace kp {

/// Set in such a child, before it has a second thread.
inline bool is_forked_from_cuda = false;

void note_cuda_started();
void refuse_if_forked();

}  // namespace kp
