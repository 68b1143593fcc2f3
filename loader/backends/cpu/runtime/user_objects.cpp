#include <climits>

#include "backends/cpu/runtime/graph.hpp"

namespace kp::runtime {
namespace {

/// Calls its destructor once neither the user nor a graph has a reference.
struct UserObject final : Object {
  static constexpr cudaError_t invalid = cudaErrorInvalidValue;
  UserObject(cudaHostFn_t its_destructor, void* its_data)
      : destructor(its_destructor), data(its_data) {}
  ~UserObject() override {
    after_unlocking([function = destructor, argument = data] { function(argument); });
  }

  void add_references(unsigned count) {
    references += count;
    retain();
  }

  void drop_references(unsigned count) {
    require(count <= references);
    references -= count;
    if (references == 0) release();
  }

  cudaHostFn_t destructor;
  void* data;
  uint64_t references = 0;  ///< the user's own
};

unsigned reference_count(unsigned count) {
  require(count > 0 && count <= INT_MAX);
  return count;
}

}  // namespace

STAND_IN(cudaUserObjectCreate, cudaUserObject_t* handle, void* data, cudaHostFn_t destructor,
         unsigned references, unsigned flags) {
  require(handle && destructor && flags == cudaUserObjectNoDestructorSync);
  const unsigned count = reference_count(references);
  const auto object = std::make_shared<UserObject>(destructor, data);
  object->add_references(count);
  *handle = object->handle<cudaUserObject_t>();
}

STAND_IN(cudaUserObjectRetain, cudaUserObject_t object, unsigned count) {
  find<UserObject>(object)->add_references(reference_count(count));
}

STAND_IN_TO_RELEASE(cudaUserObjectRelease, cudaUserObject_t object, unsigned count) {
  find<UserObject>(object)->drop_references(reference_count(count));
}

STAND_IN(cudaGraphRetainUserObject, cudaGraph_t graph_handle, cudaUserObject_t object_handle,
         unsigned count, unsigned flags) {
  require_flags(flags, cudaGraphUserObjectMove);
  const auto graph = find<Graph>(graph_handle);
  const auto object = find<UserObject>(object_handle);
  reference_count(count);
  if (flags == cudaGraphUserObjectMove) object->drop_references(count);
  graph->user_objects[object] += count;
}

STAND_IN(cudaGraphReleaseUserObject, cudaGraph_t graph, cudaUserObject_t object, unsigned count) {
  auto& objects = find<Graph>(graph)->user_objects;
  const auto found = objects.find(find<UserObject>(object));
  require(found != objects.end() && reference_count(count) <= found->second);
  found->second -= count;
  if (found->second == 0) objects.erase(found);
}

}  // namespace kp::runtime
