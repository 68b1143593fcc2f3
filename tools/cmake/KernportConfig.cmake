# find_package(Kernport) gives Kernport::kernport, which a host links to; Kernport::command; and
# kernport_add_library.
include(${CMAKE_CURRENT_LIST_DIR}/KernportTargets.cmake)

# kernport_add_library(NAME SOURCES FILE... [INCLUDE_DIRS DIR...] [DEFINES X=1...] [LIBRARIES ...]
#   [ARCH ...] [INSTANTIATE ...] [EXPORT ...] [TARGET cuda cpu] [FLAGS ...])
#
# Adds a target that builds libNAME.so, again whenever a source or a header of it changes. Its
# property KERNPORT_LIBRARY is the file's path.
function(kernport_add_library name)
  set(keywords INCLUDE_DIRS DEFINES LIBRARIES ARCH INSTANTIATE EXPORT TARGET FLAGS)
  set(flags include define library arch instantiate export target nvcc-flag)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;${keywords}")
  if(NOT given_SOURCES OR given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kernport_add_library(${name} ${given_UNPARSED_ARGUMENTS}): SOURCES must follow the name")
  endif()
  set(words)
  foreach(keyword flag IN ZIP_LISTS keywords flags)
    list(TRANSFORM given_${keyword} PREPEND --${flag}=)
    list(APPEND words ${given_${keyword}})
  endforeach()

  set(folder ${CMAKE_CURRENT_BINARY_DIR})
  if(CMAKE_LIBRARY_OUTPUT_DIRECTORY)
    set(folder ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
  endif()
  set(library ${folder}/lib${name}.so)
  set(depfile ${CMAKE_CURRENT_BINARY_DIR}/${name}.d)
  add_custom_command(OUTPUT ${library}
    COMMAND ${CMAKE_COMMAND} -E make_directory ${folder}
    COMMAND Kernport::command build ${given_SOURCES} ${words} -o ${library} --depfile ${depfile}
    DEPENDS Kernport::command ${given_SOURCES}
    DEPFILE ${depfile}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Building the kernel library lib${name}.so"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${library})
  set_target_properties(${name} PROPERTIES KERNPORT_LIBRARY ${library})
endfunction()
