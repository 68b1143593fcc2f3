add_subdirectory(engine)
add_subdirectory(runtime)

# The loader's parts. The kernport command links them too.
add_library(kernport_core STATIC api/describe.cpp)
kernport_sources(kernport_core cache/*.cpp call/*.cpp checking/*.cpp device/*.cpp device/*/*.cpp
  graph/*.cpp library/*.cpp memory/*.cpp support/*.cpp types/*.cpp)
set_target_properties(kernport_core PROPERTIES
  CXX_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(kernport_core PUBLIC .)
target_compile_definitions(kernport_core PUBLIC KERNPORT_VERSION="${PROJECT_VERSION}")
target_link_libraries(kernport_core
  PUBLIC kernport_engine kernport_headers Boost::boost fmt::fmt nlohmann_json::nlohmann_json system::elf
  PRIVATE kernport_runtime Boost::context system::cudart_static system::ffi rt Threads::Threads
  ${CMAKE_DL_LIBS})
# The engine, the runtime and the core call one another.
target_link_libraries(kernport_engine PRIVATE kernport_core)
set_target_properties(kernport_core PROPERTIES LINK_INTERFACE_MULTIPLICITY 3)
# A fork waits for a static variable that is being initialised: see support/fork.cpp.
target_link_options(kernport_core INTERFACE
  LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort)

add_library(kernport SHARED)
kernport_sources(kernport api/*.cpp host/*.cpp standard/*.cpp EXCEPT api/describe.cpp)
target_link_libraries(kernport PUBLIC kernport_headers PRIVATE kernport_core)
# nodelete: the CPU device's threads run the loader's code until the process ends.
target_link_options(kernport PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,defs,-z,nodelete)
install(TARGETS kernport EXPORT KernportTargets LIBRARY DESTINATION lib)

# Fewer jumps on the way of a launch.
foreach(target kernport_core kernport)
  target_compile_options(${target} PRIVATE -fno-plt)
endforeach()
