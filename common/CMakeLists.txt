# What the loader and the kernport command share.
add_compile_options(-fno-plt)

kernport_layer(support
  LINKS kernport_headers Boost::boost ${KERNPORT_FMT} nlohmann_json::nlohmann_json system::elf Threads::Threads
  ${CMAKE_DL_LIBS})
kernport_layer(model PARTS cache USES support)
kernport_layer(ptx USES support)
kernport_layer(checking USES model)
kernport_layer(cuda USES model LINKS system::cudart_static rt)

target_include_directories(kernport_support SYSTEM PUBLIC ${cudart_static_INCLUDE_DIR})
target_compile_definitions(kernport_support PUBLIC KERNPORT_VERSION="${PROJECT_VERSION}")
# A fork waits for a static variable that is being initialised: see support/fork.cpp.
target_link_options(kernport_support INTERFACE
  LINKER:--wrap=__cxa_guard_acquire,--wrap=__cxa_guard_release,--wrap=__cxa_guard_abort
  LINKER:--undefined=__wrap___cxa_guard_acquire)
