#pragma once

#include "library/build.hpp"
#include "memory/buffer.hpp"

/// A library's __device__ and __constant__ variables, as buffers.
namespace kp {

/// Fails with a NotFoundError that lists the others.
Kernel& find_variable(Build& build, const std::string& name, const std::string& label);

/// Those that have a type, the unlisted too, by the name that each has in every build.
std::map<std::string, Kernel*> variables_by_key(Build& build);

/// A variable in the build that holds its value, and where another build has its copy.
struct VariablePair {
  std::shared_ptr<Build> holder;
  Kernel* variable;
  std::byte* original;
  std::byte* copy;
};
/// Pairs each of `copies`, on `copy_device`, with its twin in the first of `holders` that has one.
std::vector<VariablePair> pair_variables(std::map<std::string, Kernel*> copies, Device& copy_device,
                                         const std::vector<std::shared_ptr<Build>>& holders,
                                         Device& device);

/// The buffer keeps the build loaded, and is out of date once `retired` is set.
std::shared_ptr<Buffer> variable_buffer(const std::shared_ptr<Build>& build, Kernel& variable,
                                        Device& device,
                                        std::shared_ptr<const std::atomic<bool>> retired = {});

/// Has the handles of buffers that are out of date let go of them.
void revoke_old_variables();
/// Makes a handle for a buffer that may be a variable, whose library may just have been reloaded.
kp_buffer add_variable_handle(const std::shared_ptr<Buffer>& buffer);

}  // namespace kp
