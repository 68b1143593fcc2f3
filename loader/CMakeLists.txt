# The loader's parts. The kernport command links them too.
add_library(kernport_core STATIC
  api/describe.cpp
  cache/cache.cpp
  cache/digest.cpp
  cache/manifest.cpp
  cache/programs.cpp
  cache/recipe.cpp
  call/bound.cpp
  call/call.cpp
  call/exchange.cpp
  call/expectation.cpp
  call/frame.cpp
  call/geometry.cpp
  call/image_launcher.cpp
  call/implied_size.cpp
  call/launcher.cpp
  call/overloads.cpp
  call/quick_launch.cpp
  call/stub_launcher.cpp
  call/tuning.cpp
  device/cpu/block_runner.cpp
  device/cpu/block_sync.cpp
  device/cpu/cores.cpp
  device/cpu/cpu_device.cpp
  device/cpu/cpu_stream.cpp
  device/cpu/fiber.cpp
  device/cpu/grid.cpp
  device/cpu/worker_pool.cpp
  device/cuda/context.cpp
  device/cuda/cuda_code.cpp
  device/cuda/cuda_device.cpp
  device/cuda/cuda_graph.cpp
  device/cuda/cuda_memory.cpp
  device/cuda/cuda_sampler.cpp
  device/cuda/cuda_stream.cpp
  device/cuda/errors.cpp
  device/cuda/staging.cpp
  device/cuda/system.cpp
  device/current.cpp
  device/device.cpp
  device/releases.cpp
  device/selection.cpp
  device/stub_failure.cpp
  graph/data_flow.cpp
  graph/graph.cpp
  graph/step.cpp
  library/code_image.cpp
  library/command.cpp
  library/descriptor.cpp
  library/edition.cpp
  library/elf_check.cpp
  library/kernel.cpp
  library/kernel_reference.cpp
  library/library.cpp
  library/listing.cpp
  library/loading.cpp
  library/lookup.cpp
  library/options.cpp
  library/origin.cpp
  library/saving.cpp
  library/shared_object.cpp
  library/source.cpp
  library/variables.cpp
  library/version.cpp
  library/versions.cpp
  memory/buffer.cpp
  memory/device_copies.cpp
  memory/dlpack.cpp
  memory/foreign.cpp
  memory/host_copies.cpp
  memory/ordering.cpp
  memory/storage.cpp
  memory/texture.cpp
  memory/use_log.cpp
  support/borrowing.cpp
  support/elf.cpp
  support/file.cpp
  support/handles.cpp
  support/mapped_memory.cpp
  support/patience.cpp
  support/process.cpp
  support/text.cpp
  types/decoder.cpp
  types/encoder.cpp
  types/scalar.cpp
  types/signature.cpp
  types/type.cpp)
set_target_properties(kernport_core PROPERTIES
  CXX_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(kernport_core PUBLIC .)
target_compile_definitions(kernport_core PUBLIC KERNPORT_VERSION="${PROJECT_VERSION}")
target_link_libraries(kernport_core
  PUBLIC kernport_headers Boost::boost fmt::fmt nlohmann_json::nlohmann_json system::elf
  PRIVATE Boost::context system::cudart_static system::ffi rt Threads::Threads ${CMAKE_DL_LIBS})

add_library(kernport SHARED
  api/bound_launches.cpp api/boundary.cpp api/buffers.cpp api/devices.cpp api/foreign.cpp
  api/graphs.cpp api/kernels.cpp api/launches.cpp api/libraries.cpp api/streams.cpp api/textures.cpp
  standard/functions.cpp standard/host_number.cpp standard/operation.cpp)
target_link_libraries(kernport PUBLIC kernport_headers PRIVATE kernport_core)
# nodelete: the CPU device's threads run the loader's code until the process ends.
target_link_options(kernport PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs,-z,nodelete)
install(TARGETS kernport EXPORT KernportTargets LIBRARY DESTINATION lib)

# Fewer jumps on the way of a launch.
foreach(target kernport_core kernport)
  target_compile_options(${target} PRIVATE -fno-plt)
endforeach()
