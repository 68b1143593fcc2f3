find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)

add_executable(filters main.cpp picture.cpp)
target_compile_options(filters PRIVATE -O0)
target_link_libraries(filters PRIVATE kernport CLI11::CLI11 PNG::PNG)
set_target_properties(filters PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
