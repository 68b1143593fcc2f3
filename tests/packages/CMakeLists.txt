# A user's project, for check.sh.
cmake_minimum_required(VERSION 3.25)
project(User LANGUAGES CXX)
find_package(Kernport 0.1 REQUIRED)

kernport_add_library(answers SOURCES answer.cu INCLUDE_DIRS "more headers" DEFINES "EXTRA=1 + 1" ARCH sm_80)
add_executable(host host.cpp)
target_link_libraries(host PRIVATE Kernport::kernport)
