find_package(CLI11 REQUIRED)

# The command's parts. The tests of its readers link them too.
add_library(kernport_tool STATIC
  build/build.cpp
  build/cuda_target.cpp
  build/diagnostics.cpp
  build/include_names.cpp
  build/link.cpp
  build/macros.cpp
  build/missing_symbols.cpp
  build/preprocessed.cpp
  build/references.cpp
  build/toolchain.cpp
  build/workspace.cpp
  cache/cache_writer.cpp
  cache/shadows.cpp
  cache/upkeep.cpp
  commands/build.cpp
  commands/cache.cpp
  commands/doctor.cpp
  commands/inspect.cpp
  cpu/bodies.cpp
  cpu/compile_unit.cpp
  cpu/cpu_target.cpp
  cpu/dialect_edits.cpp
  cpu/rewriter.cpp
  cpu/tokens.cpp
  cpu/toolkit_wrappers.cpp
  generate/descriptor.cpp
  generate/stubs.cpp
  generate/unit_text.cpp
  image/contents.cpp
  image/cubin.cpp
  image/declare.cpp
  image/description.cpp
  image/fatbin.cpp
  image/narrowing.cpp
  nvrtc/nvrtc.cpp
  nvrtc/quick_build.cpp
  signature/debug_info.cpp
  signature/declaration.cpp
  signature/host_probe.cpp
  signature/names.cpp
  signature/probe.cpp
  signature/ptx.cpp
  signature/ptx_state.cpp
  signature/toolkit_types.cpp
  signature/type_reader.cpp)
target_include_directories(kernport_tool PUBLIC .)
target_include_directories(kernport_tool SYSTEM PUBLIC ${cudart_static_INCLUDE_DIR})
# It spends its time waiting for compilers, so it is built for a short build of its own.
target_compile_options(kernport_tool PUBLIC $<$<CONFIG:Release>:-O1>)
target_link_libraries(kernport_tool PUBLIC kernport_core system::dw)

add_executable(kernport_command main.cpp)
set_target_properties(kernport_command PROPERTIES
  EXPORT_NAME command OUTPUT_NAME kernport RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(kernport_command PRIVATE kernport_tool CLI11::CLI11)
install(TARGETS kernport_command EXPORT KernportTargets RUNTIME DESTINATION bin)
