#include "backends/cpu/runtime/object.hpp"

#include <unordered_map>
#include <vector>

namespace kp::runtime {
namespace {

struct ObjectTable : std::unordered_map<const void*, Object*> {};

/// Above every address, since those serve as handles too.
uint64_t latest_handle = uint64_t{1} << 60;

}  // namespace

Object::Object() : Object(as_pointer(++latest_handle)) {}

Object::Object(const void* handle) : handle_(const_cast<void*>(handle)) {
  lasting<ObjectTable>()[handle] = this;
}

Object::~Object() { unlist(); }

void Object::unlist() {
  ObjectTable& table = lasting<ObjectTable>();
  if (const auto found = table.find(handle_); found != table.end() && found->second == this)
    table.erase(found);
}

void Object::destroy() {
  unlist();
  release();
}

void Object::reset_all() {
  std::vector<std::shared_ptr<Object>> all;
  for (const auto& [handle, object] : lasting<ObjectTable>())
    all.push_back(object->shared_from_this());
  for (const auto& object : all) object->on_reset();
}

std::shared_ptr<Object> Object::with_handle(const void* handle) {
  const ObjectTable& table = lasting<ObjectTable>();
  const auto found = table.find(handle);
  return found == table.end() ? nullptr : found->second->weak_from_this().lock();
}

}  // namespace kp::runtime
