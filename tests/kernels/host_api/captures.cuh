// Graphs that are captured from streams.
#include "graphs.cuh"

cudaStream_t capturing_stream(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  const cudaStream_t stream = new_stream();
  OK(cudaStreamBeginCapture(stream, mode));
  return stream;
}

cudaGraph_t ended(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  OK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

cudaStreamCaptureStatus status_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  OK(cudaStreamIsCapturing(stream, &status));
  return status;
}

cudaError_t follow(cudaStream_t later, cudaStream_t earlier) {
  const cudaEvent_t event = new_event();
  OK(cudaEventRecord(event, earlier));
  return cudaStreamWaitEvent(later, event);
}

CASE(capture_across_streams) {
  int* x = on_device({0, 0});
  const cudaStream_t side = new_stream(), origin = capturing_stream();
  append<<<1, 1, 0, origin>>>(x, 1);
  OK(follow(side, origin));
  SAME(status_of(side), cudaStreamCaptureStatusActive);
  int* scratch = nullptr;
  OK(cudaMallocAsync(&scratch, 4, side));
  OK(cudaMemsetAsync(scratch, 1, 4, side));
  OK(cudaMemcpyAsync(x + 1, scratch, 4, cudaMemcpyDeviceToDevice, side));
  OK(cudaFreeAsync(scratch, side));
  append<<<1, 1, 0, origin>>>(x, 2);
  OK(follow(origin, side));
  append<<<1, 1, 0, origin>>>(x, 3);
  const cudaGraph_t graph = ended(origin);
  SAME(status_of(side), cudaStreamCaptureStatusNone);
  SAME(nodes_edges_and_roots(graph), {7, 7, 1});
  SAME(fetched(x, 2), {0, 0});
  const cudaGraphExec_t executable = instantiated(graph);
  OK(cudaGraphLaunch(executable, side));
  OK(cudaGraphLaunch(executable, side));
  SAME(fetched(x, 2), {123123, 0x01010101});
}

CASE(capture_with_nodes) {
  int* x = on_device({0});
  cudaGraph_t graph = new_graph(), found = nullptr;
  const cudaGraphNode_t first = add_append(graph, x, 1);
  const cudaStream_t stream = cudaStreamPerThread;
  OK(cudaStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1, cudaStreamCaptureModeGlobal));
  append<<<1, 1, 0, stream>>>(x, 2);
  cudaStreamCaptureStatus status;
  const cudaGraphNode_t* last = nullptr;
  size_t count = 0;
  OK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &found, &last, nullptr, &count));
  SAME(found, graph);
  cudaGraphNode_t third = add_append(graph, x, 3, {last, last + count});
  OK(cudaStreamUpdateCaptureDependencies(stream, &third, nullptr, 1,
                                         cudaStreamSetCaptureDependencies));
  append<<<1, 1, 0, stream>>>(x, 4);
  SAME(ended(stream), graph);
  SAME(nodes_edges_and_roots(graph), {4, 3, 1});
  SAME(digits_from(instantiated(graph), x), 1234);
}

// Makes a call while `stream` is capturing, and ends the capture.
#define SPOILS_CAPTURE(error, ...)                                                \
  stream = capturing_stream();                                                    \
  GIVES(error, __VA_ARGS__);                                                      \
  GIVES(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &graph)); \
  SAME(graph, nullptr)

CASE(capture_rules) {
  int *x = on_device({0}), *y = nullptr, host = 0;
  cudaGraph_t graph;
  cudaStream_t stream, side = new_stream(cudaStreamNonBlocking);
  const cudaEvent_t event = new_event();
  const cudaGraphExec_t executable = instantiated(new_graph());
  constexpr cudaError_t unsupported = cudaErrorStreamCaptureUnsupported;
  OK(cudaEventRecord(event, side));
  SPOILS_CAPTURE(unsupported, cudaMalloc(&y, 4));
  SPOILS_CAPTURE(unsupported, cudaFree(x));
  SPOILS_CAPTURE(unsupported, cudaStreamSynchronize(stream));
  SPOILS_CAPTURE(unsupported, cudaDeviceSynchronize());
  SPOILS_CAPTURE(unsupported, cudaStreamSynchronize(side));
  SPOILS_CAPTURE(unsupported, cudaEventQuery(event));
  SPOILS_CAPTURE(unsupported, cudaMallocAsync(&y, 4, side));
  SPOILS_CAPTURE(unsupported, cudaGraphLaunch(executable, stream));
  SPOILS_CAPTURE(cudaErrorStreamCaptureImplicit, cudaMemcpy(&host, x, 4, cudaMemcpyDefault));
  SPOILS_CAPTURE(cudaErrorStreamCaptureImplicit, append<<<1, 1>>>(x, 1), cudaGetLastError());
  SPOILS_CAPTURE(cudaErrorStreamCaptureIsolation, follow(stream, side));
  SPOILS_CAPTURE(cudaErrorCapturedEvent, cudaEventRecord(event, stream), cudaEventQuery(event));
  GIVES(cudaErrorInvalidValue, cudaEventSynchronize(event));
  GIVES(cudaErrorInvalidValue, cudaStreamWaitEvent(side, event));
  GIVES(cudaErrorIllegalState, cudaStreamEndCapture(side, &graph));
  GIVES(unsupported, cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));

  stream = capturing_stream(cudaStreamCaptureModeRelaxed);
  GIVES(cudaErrorIllegalState, cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMalloc(&y, 4));
  OK(follow(side, stream));
  append<<<1, 1, 0, side>>>(x, 1);
  GIVES(cudaErrorStreamCaptureUnjoined, cudaStreamEndCapture(stream, &graph));
  SAME(fetched(x), {0});
}
