# The scripts' compiled entries. Each is optional: without it, the binding uses its FFI for all calls.
set(KERNPORT_ENTRIES "python;ruby" CACHE STRING "The languages whose entries are built, where their headers are found")

# An entry lies beside the loader, and leaves the interpreter's symbols to the process.
function(kernport_entry language file)
  add_library(${language}_entry MODULE)
  kernport_sources(${language}_entry ${language}/entry/*.c)
  target_include_directories(${language}_entry SYSTEM PRIVATE ${ARGN})
  target_link_libraries(${language}_entry PRIVATE kernport)
  target_compile_options(${language}_entry PRIVATE -fno-plt $<$<CONFIG:Release>:-O2>)
  set_target_properties(${language}_entry PROPERTIES PREFIX "" OUTPUT_NAME ${file}
    C_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN/.." ${as_installed}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/kernport)
  install(TARGETS ${language}_entry LIBRARY DESTINATION lib/kernport)
endfunction()

if(python IN_LIST KERNPORT_ENTRIES)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  if(Python_FOUND AND Python_INTERPRETER_ID MATCHES "^(Python|Anaconda)$" AND NOT Python_SOABI MATCHES "[0-9]t-")
    kernport_entry(python python_entry.abi3 ${Python_INCLUDE_DIRS})
  else()
    message(WARNING "CPython's headers were not found, so launches from Python will be slower")
  endif()
endif()

find_program(RUBY ruby)
if(ruby IN_LIST KERNPORT_ENTRIES AND RUBY)
  execute_process(OUTPUT_VARIABLE ruby_facts COMMAND ${RUBY} -rrbconfig -e
    "print [RUBY_ENGINE, *RbConfig::CONFIG.values_at('ruby_version', 'rubyhdrdir', 'rubyarchhdrdir')].join(59.chr)")
  list(POP_FRONT ruby_facts engine version headers arch_headers)
  if(engine STREQUAL ruby AND EXISTS "${headers}/ruby.h")
    kernport_entry(ruby ruby_entry.${version} ${headers} ${arch_headers})
  else()
    message(WARNING "CRuby's headers were not found, so launches from Ruby will be slower")
  endif()
endif()
