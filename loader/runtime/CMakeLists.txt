# The stand-in CUDA runtime of the CPU device.
add_library(kernport_runtime STATIC)
kernport_sources(kernport_runtime *.cpp)
# Always one unit: its functions list themselves, so a linker would leave most files out.
set_target_properties(kernport_runtime PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE BATCH
  UNITY_BUILD_BATCH_SIZE 0
  CXX_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(kernport_runtime SYSTEM PRIVATE ${cudart_static_INCLUDE_DIR})
target_compile_definitions(kernport_runtime PRIVATE CUDA_ENABLE_DEPRECATED)
# A program may pass any number for an enum.
target_compile_options(kernport_runtime PRIVATE -fno-sanitize=enum)
target_link_libraries(kernport_runtime PRIVATE kernport_core)
