# Fewer jumps on the way of a launch.
add_compile_options(-fno-plt)

kernport_layer(device USES checking cuda)

kernport_layer(backends/cuda USES device)
kernport_layer(backends/cpu/engine PARTS arithmetic check core lowering units USES checking ptx)
kernport_layer(backends/cpu/cores USES backends/cpu/engine device)
kernport_layer(backends/cpu/runtime USES backends/cpu/cores)
kernport_layer(backends/cpu/fibers USES backends/cpu/cores LINKS Boost::context)
kernport_layer(backends/cpu USES backends/cpu/fibers backends/cpu/runtime)

kernport_layer(memory USES device)
kernport_layer(values USES memory)
kernport_layer(library USES memory LINKS system::ffi)
kernport_layer(launch USES library values)
kernport_layer(standard USES launch)
kernport_layer(tuning USES launch)
kernport_layer(api OBJECT USES backends/cpu backends/cuda standard tuning)

# The loops on the way of a launch are a few turns long, so vectorising them only adds code.
foreach(layer backends_cuda device launch library memory)
  target_compile_options(kernport_${layer} PRIVATE $<$<CONFIG:Release>:-O2>)
endforeach()

# Each rounding is the instruction's own, and lanes are read as whichever type it names.
target_compile_options(kernport_backends_cpu_engine PRIVATE
  -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing)
# Some loops over lanes cannot be vectorised, and with a sanitizer none can.
target_compile_options(kernport_backends_cpu_engine PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
# Loading two fields of a register at once stalls on the two stores that have just written them.
target_compile_options(kernport_backends_cpu_engine PRIVATE -fno-tree-slp-vectorize)

# Always one unit: the runtime's functions list themselves, so a linker would leave most files out.
set_target_properties(kernport_backends_cpu_runtime PROPERTIES UNITY_BUILD ON)
target_compile_definitions(kernport_backends_cpu_runtime PRIVATE CUDA_ENABLE_DEPRECATED)
# A program may pass any number for an enum.
target_compile_options(kernport_backends_cpu_runtime PRIVATE -fno-sanitize=enum)

set_target_properties(kernport_api PROPERTIES CXX_VISIBILITY_PRESET default)
add_library(kernport SHARED)
set_target_properties(kernport PROPERTIES ${as_installed})
target_link_libraries(kernport PUBLIC kernport_headers PRIVATE kernport_api)
# nodelete: the CPU device's threads run the loader's code until the process ends.
target_link_options(kernport PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs,-z,nodelete)
install(TARGETS kernport EXPORT KernportTargets LIBRARY DESTINATION lib)
