cmake_minimum_required(VERSION 3.25)
project(Kernport VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Calls the kernels of an unmodified CUDA source file, with every argument checked")

option(KERNPORT_TESTS "Build the tests and examples" ${PROJECT_IS_TOP_LEVEL})
option(KERNPORT_UNITY "Compile each folder's files together, which is several times as fast" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-missing-field-initializers)

find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
set(KERNPORT_FMT fmt::fmt CACHE STRING "The target of fmt to link: or fmt::fmt-header-only")

# The loader is compiled with the headers of CUDA 13, whichever toolkit later builds the kernels. They
# are from NVIDIA's wheels, whose layout FindCUDAToolkit does not know, or from a toolkit.
function(kernport_is_cuda_13 result root)
  file(STRINGS ${root}/include/cuda.h version REGEX "^#define CUDA_VERSION 13[0-9]+")
  if(NOT version)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(KERNPORT_NVCC nvcc NO_CMAKE_PATH)
file(REAL_PATH ${KERNPORT_NVCC} nvcc)
cmake_path(SET toolkit NORMALIZE ${nvcc}/../..)
find_path(KERNPORT_CUDA_ROOT include/cuda.h NO_DEFAULT_PATH VALIDATOR kernport_is_cuda_13
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ${CMAKE_PREFIX_PATH} ${PROJECT_BINARY_DIR}/toolkit ${toolkit}
  ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES . nvidia/cu13 targets/${CMAKE_SYSTEM_PROCESSOR}-linux)
if(NOT KERNPORT_CUDA_ROOT)
  message(FATAL_ERROR "Kernport is compiled with the headers of CUDA 13, which were not found. Fetch them with\n"
    "  pip install --target DIR 'cuda-toolkit[cudart,crt,nvrtc,nvtx]==13.*'\n"
    "and set the variable CUDAToolkit_ROOT to DIR. Kernels are still built by your own toolkit.")
endif()

# Defines system::NAME for a library that has no CMake package.
function(kernport_find_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED ${ARGN} PATH_SUFFIXES include)
  find_library(${name}_LIBRARY ${name} REQUIRED ${ARGN} PATH_SUFFIXES lib64 lib)
  add_library(system::${name} UNKNOWN IMPORTED)
  set_target_properties(system::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()
kernport_find_library(ffi ffi.h)
kernport_find_library(elf gelf.h)
kernport_find_library(dw elfutils/libdw.h)
kernport_find_library(cudart_static cuda_runtime_api.h HINTS ${KERNPORT_CUDA_ROOT} NO_CMAKE_PATH)

# The build folder is laid out like an installation, bin/, lib/, include/ and share/, because the
# loader finds the command, and the command its headers, from their own places.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# What is installed has its final search path from the start. CMake would pad another with an empty
# entry, which stands for the current folder.
set(as_installed BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
function(kernport_publish folder destination)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.h ${folder}/*.hpp
    ${folder}/*.cu ${folder}/*.cuh)
  foreach(header IN LISTS headers)
    cmake_path(GET header PARENT_PATH parent)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${destination}/${parent})
    file(CREATE_LINK ${folder}/${header} ${PROJECT_BINARY_DIR}/${destination}/${header} SYMBOLIC)
    install(FILES ${folder}/${header} DESTINATION ${destination}/${parent})
  endforeach()
endfunction()
kernport_publish(${PROJECT_SOURCE_DIR}/abi include/kernport)
kernport_publish(${PROJECT_SOURCE_DIR}/bindings/cpp/include/kernport include/kernport)
kernport_publish(${PROJECT_SOURCE_DIR}/kernels/include/kernport include/kernport)
kernport_publish(${PROJECT_SOURCE_DIR}/kernels/std share/kernport/std)
add_library(kernport_headers INTERFACE)
target_include_directories(kernport_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(kernport_headers INTERFACE cxx_std_20)
set_target_properties(kernport_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS kernport_headers EXPORT KernportTargets)

# Gives a target the files that match the patterns. Those of one folder are compiled as one
# unit, so their private names must differ.
function(kernport_sources target)
  cmake_parse_arguments(given "" "" EXCEPT ${ARGN})
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${given_UNPARSED_ARGUMENTS})
  list(REMOVE_ITEM files ${given_EXCEPT})
  target_sources(${target} PRIVATE ${files})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${KERNPORT_UNITY} UNITY_BUILD_MODE GROUP)
  foreach(file IN LISTS files)
    cmake_path(GET file PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties(${file} PROPERTIES UNITY_GROUP "${group}")
  endforeach()
endfunction()

# A layer is a folder, and the static library kernport_<folder, with _ for />. It may include only
# the layers that it USES, and those that they use: tests/python/test_layers.py reads these calls.
# PARTS are subfolders that belong to it, and LINKS the libraries that it needs.
function(kernport_layer folder)
  cmake_parse_arguments(given "OBJECT" "" "USES;PARTS;LINKS" ${ARGN})
  string(MAKE_C_IDENTIFIER kernport_${folder} target)
  if(given_OBJECT)
    add_library(${target} OBJECT)
  else()
    add_library(${target} STATIC)
  endif()
  list(TRANSFORM given_PARTS REPLACE ".+" "${folder}/\\0/*.cpp")
  kernport_sources(${target} ${folder}/*.cpp ${given_PARTS})
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  list(TRANSFORM given_USES REPLACE / _)
  list(TRANSFORM given_USES PREPEND kernport_)
  target_link_libraries(${target} PUBLIC ${given_USES} ${given_LINKS})
endfunction()

add_subdirectory(common)
add_subdirectory(loader)
add_subdirectory(bindings)
add_subdirectory(tools/kernport)
add_subdirectory(tools/cmake)
if(KERNPORT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
