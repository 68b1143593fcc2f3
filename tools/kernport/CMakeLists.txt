find_package(CLI11 REQUIRED)

# The command spends its time waiting for compilers, so it is built for a short build of its own.
add_compile_options($<$<CONFIG:Release>:-O1>)

kernport_layer(toolchain USES model)
kernport_layer(signature USES ptx toolchain LINKS system::dw)
kernport_layer(image USES signature)
kernport_layer(generate USES signature)
kernport_layer(targets PARTS nvrtc program USES checking generate image)
kernport_layer(cache USES cuda targets)
kernport_layer(declarations USES generate)
kernport_layer(commands USES cache declarations)

add_executable(kernport_command main.cpp)
set_target_properties(kernport_command PROPERTIES EXPORT_NAME command OUTPUT_NAME kernport
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin ${as_installed})
target_link_libraries(kernport_command PRIVATE kernport_commands CLI11::CLI11)
add_dependencies(kernport_command kernport)
install(TARGETS kernport_command EXPORT KernportTargets RUNTIME DESTINATION bin)
