#include "api/boundary.hpp"
#include "device/current.hpp"
#include "launch/graph.hpp"

using namespace kp;

kp_status kp_graph_create(uint32_t flags, kp_stream* recorder, kp_graph* graph) {
  return guarded([&] {
    required(recorder, "recorder");
    required(graph, "graph");
    require_flags(flags, KP_GRAPH_OVERLAP, "a graph");
    const auto made = std::make_shared<Graph>(current_device(), flags == KP_GRAPH_OVERLAP);
    *recorder = handles::add(made->make_recorder());
    *graph = handles::add(made);
  });
}

kp_status kp_graph_add_host_step(kp_graph graph, const char* name, int32_t (*function)(void* data),
                                 void* data) {
  return guarded([&] {
    const std::string label = required(name, "name");
    const auto run = [label, function, data](Queue& /*stream*/) {
      const int32_t status = function(data);
      if (status != 0) fail(KP_LAUNCH_ERROR, "the host step {} returned {}", label, status);
    };
    handles::get<Graph>(graph)->add(
        {label, {}, run, true, function ? Step::Kind::host : Step::Kind::pause, true});
  });
}

kp_status kp_graph_finish(kp_graph graph) {
  return guarded([&] { handles::get<Graph>(graph)->finish(); });
}

kp_status kp_graph_launch(kp_graph graph, uint64_t part, kp_stream stream) {
  return waiting([&] {
    const auto found = handles::get<Graph>(graph);
    found->launch(part, stream_on(found->device(), stream));
  });
}

kp_status kp_graph_to_dot(kp_graph graph, const char** text) {
  return guarded([&] { return_text(text, handles::get<Graph>(graph)->to_dot()); });
}

kp_status kp_graph_release(kp_graph graph) { return release_handle(HandleKind::graph, graph); }
