find_package(Catch2 REQUIRED)
find_program(RUBY ruby REQUIRED)
set(KERNPORT_PYTHON python3 CACHE STRING "The Python that has pytest and NumPy")
set(KERNPORT_PLAIN_BUILD "" CACHE PATH "For a build with a sanitizer: a finished one with none")
option(KERNPORT_COMPUTE_SANITIZER "Run the tests again under compute-sanitizer, which needs a GPU")

add_executable(vadd_c ../bindings/cpp/examples/vadd.c)
add_executable(vadd_cpp ../bindings/cpp/examples/vadd.cpp)
foreach(example vadd_c vadd_cpp)
  target_link_libraries(${example} PRIVATE kernport)
  set_target_properties(${example} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endforeach()

add_subdirectory(../tools/filters filters)

add_executable(cpp_tests)
kernport_sources(cpp_tests cpp/*_test.cpp)
target_compile_definitions(cpp_tests PRIVATE
  KERNPORT_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}" KERNPORT_CATCH_MAJOR=${Catch2_VERSION_MAJOR})
target_compile_options(cpp_tests PRIVATE -O0)
target_link_libraries(cpp_tests PRIVATE kernport nlohmann_json::nlohmann_json Threads::Threads)
if(Catch2_VERSION VERSION_LESS 3)
  # Its runner takes long to compile, so a build with a sanitizer borrows the plain build's.
  if(KERNPORT_PLAIN_BUILD)
    add_library(test_runner STATIC IMPORTED)
    set_target_properties(test_runner PROPERTIES
      IMPORTED_LOCATION ${KERNPORT_PLAIN_BUILD}/tests/libtest_runner.a)
  else()
    add_library(test_runner STATIC cpp/main.cpp)
    target_compile_options(test_runner PRIVATE -O0)
  endif()
  target_link_libraries(cpp_tests PRIVATE test_runner Catch2::Catch2)
else()
  target_link_libraries(cpp_tests PRIVATE Catch2::Catch2WithMain)
endif()

add_library(readers STATIC)
kernport_sources(readers fuzz/*_readers.cpp)
target_link_libraries(readers PUBLIC kernport_image PRIVATE kernport_standard)
add_executable(mutate fuzz/mutate.cpp)
target_link_libraries(mutate PRIVATE readers kernport_api)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_custom_target(fuzzers)
  foreach(reader library descriptor image cache text values ptx)
    add_executable(fuzz_${reader} fuzz/libfuzzer.cpp)
    target_compile_definitions(fuzz_${reader} PRIVATE KERNPORT_READER="${reader}")
    target_link_libraries(fuzz_${reader} PRIVATE readers kernport_api -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${reader})
  endforeach()
endif()

# Each test runs on the device that KERNPORT_DEVICE selects.
function(kernport_test name)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(environment
    KERNPORT_LIBRARY=set:$<TARGET_FILE:kernport>
    KERNPORT_CACHE_DIR=set:${CMAKE_CURRENT_BINARY_DIR}/cache
    PYTHONPATH=path_list_prepend:${PROJECT_SOURCE_DIR}/bindings/python
    RUBYLIB=path_list_prepend:${PROJECT_SOURCE_DIR}/bindings/ruby/lib
    # Python starts hundreds of times. It must not compile NumPy anew, nor have BLAS threads spin.
    PYTHONDONTWRITEBYTECODE=unset:
    OPENBLAS_NUM_THREADS=set:1)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT_MODIFICATION "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 400)
endfunction()

# Many tests have the driver refuse something, which is no fault of memory. For a host's backtrace
# the checker takes Python's lock and keeps its frames, and it slows compilers tenfold.
set(compute_sanitizer compute-sanitizer --error-exitcode 1 --report-api-errors no
  --require-cuda-init no --show-backtrace device --launch-timeout 0 --max-connections 256
  --target-processes all
  --target-processes-filter exclude-tree:kernport,exclude-tree:nvcc,exclude-tree:gcc,exclude-tree:g++)
# The soak measures its process's memory, and the others never start CUDA.
set(unsanitized python/test_soak.py python/test_readers.py ruby/sgc_arguments_test.rb ruby/sgc_host_test.rb)

# These run again on the CPU device with asynchronous streams, which takes the GPU's way through the loader.
set(asynchronous cpp python/test_buffers.py python/test_cases.py python/test_devices.py python/test_dlpack.py python/test_entry.py ruby/entry_test.rb
  python/test_graphs.py python/test_handles.py python/test_host_arrays.py python/test_host_memory.py
  python/test_memory.py python/test_quick_paths.py python/test_reload.py python/test_std.py python/test_std_axes.py
  python/test_streams.py python/test_textures.py python/test_tuning.py ruby/memory_test.rb
  ruby/packing_test.rb ruby/reload_test.rb ruby/stream_test.rb ruby/threads_test.rb)

# These run again with no compiled entry. On a GPU, `KERNPORT_COMPILED_ENTRY=0 tools/dev gpu` runs all that way.
set(through_ffi python/test_cases.py python/test_entry.py python/test_exiting.py python/test_interruptions.py
  python/test_quick_paths.py ruby/buffer_test.rb ruby/cases_test.rb ruby/entry_test.rb ruby/library_test.rb ruby/packing_test.rb
  ruby/quick_paths_test.rb ruby/repeated_map_test.rb ruby/stream_test.rb)

function(kernport_suite name)
  kernport_test(${name} ${ARGN})
  if(name IN_LIST asynchronous)
    kernport_test(async/${name} ${ARGN})
    set_tests_properties(async/${name} PROPERTIES
      DEPENDS ${name} ENVIRONMENT "KERNPORT_DEVICE=cpu;KERNPORT_CPU_ASYNC=1")
  endif()
  if(name IN_LIST through_ffi)
    kernport_test(ffi/${name} ${ARGN})
    set_tests_properties(ffi/${name} PROPERTIES DEPENDS ${name} ENVIRONMENT KERNPORT_COMPILED_ENTRY=0)
  endif()
  if(KERNPORT_COMPUTE_SANITIZER AND NOT name IN_LIST unsanitized)
    kernport_test(sanitized/${name} ${compute_sanitizer} ${ARGN})
    set_tests_properties(sanitized/${name} PROPERTIES DEPENDS ${name} ENVIRONMENT KERNPORT_SANITIZED=1)
  endif()
endfunction()

if(KERNPORT_COMPUTE_SANITIZER)
  kernport_test(sanitized/control ${compute_sanitizer} ${KERNPORT_PYTHON} tests/python/overrun.py)
  set_tests_properties(sanitized/control PROPERTIES PASS_REGULAR_EXPRESSION "Invalid __global__ read")
endif()

set(pedantic -pedantic-errors -Wall -Wextra -Werror -fsyntax-only -I ${PROJECT_BINARY_DIR}/include)
kernport_test(abi/c11 ${CMAKE_C_COMPILER} -std=c11 -Wstrict-prototypes ${pedantic} tests/abi/headers.c)
kernport_test(abi/c++20 ${CMAKE_CXX_COMPILER} -std=c++20 -x c++ ${pedantic} tests/abi/headers.c)
kernport_suite(cpp $<TARGET_FILE:cpp_tests> -w NoAssertions)
# Catch2 2 cannot skip one test, so those that need a GPU run apart, and exit with 77 without one.
kernport_suite(cpp/gpu $<TARGET_FILE:cpp_tests> -w NoAssertions [gpu])
# It watches the GPU's free memory, so nothing runs beside it.
kernport_test(cpp/soak $<TARGET_FILE:cpp_tests> [soak])
set_tests_properties(cpp/soak PROPERTIES RUN_SERIAL ON)

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} python/test_*.py ruby/*_test.rb)
foreach(script IN LISTS scripts)
  if(script MATCHES "^python")
    kernport_suite(${script} ${KERNPORT_PYTHON} -m pytest tests/${script})
  else()
    kernport_suite(${script} ${RUBY} -w tests/${script})
  endif()
endforeach()
# The longest start first, so that no core is left with one at the end.
set_tests_properties(cpp python/test_cache.py python/test_examples.py python/test_operators.py
  python/test_random_signatures.py python/test_soak.py ruby/gc_stress_test.rb PROPERTIES COST 100)
# Sweeps, soaks and those with many builds, which `tools/dev test` leaves to `tools/dev release`.
set_tests_properties(async/python/test_reload.py async/python/test_std.py python/test_cache.py
  python/test_checked_host_code.py python/test_checks_of_examples.py python/test_checks_of_libraries.py
  python/test_checks_of_mutants.py python/test_class_vectors.py python/test_gpu_against_cpu.py
  python/test_random_signatures.py python/test_soak.py python/test_sources.py python/test_std.py
  python/test_textbook.py ruby/gc_stress_test.rb PROPERTIES LABELS slow)
