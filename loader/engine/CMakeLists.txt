# The PTX reader and the interpreter of the CPU device.
add_library(kernport_engine STATIC)
kernport_sources(kernport_engine ../ptx/*.cpp */*.cpp)
set_target_properties(kernport_engine PROPERTIES
  CXX_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(kernport_engine PUBLIC ..)
target_link_libraries(kernport_engine PUBLIC kernport_headers Boost::boost fmt::fmt)
target_include_directories(kernport_engine SYSTEM PRIVATE ${cudart_static_INCLUDE_DIR})
# Each rounding is the instruction's own, and lanes are read as whichever type it names.
target_compile_options(kernport_engine PRIVATE
  -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing -fno-plt)
# Some loops over lanes cannot be vectorised, and with a sanitizer none can.
target_compile_options(kernport_engine PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
# Loading two fields of a register at once stalls on the two stores that have just written them.
target_compile_options(kernport_engine PRIVATE -fno-tree-slp-vectorize)
