# Built with the library (-DDRIFTGP_TESTS=ON), or as a project of its own against an installed one.
cmake_minimum_required(VERSION 3.24)
project(driftgp_tests LANGUAGES CXX)

if(NOT TARGET driftgp::driftgp)
  find_package(driftgp REQUIRED)
endif()
find_package(Threads REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(driftgp_tests ${test_sources})
target_compile_options(driftgp_tests PRIVATE -Wall -Wextra -Wpedantic -Wshadow)
target_include_directories(driftgp_tests PRIVATE ../src)  # Some tests look at what a fit is given.
target_link_libraries(driftgp_tests PRIVATE driftgp::driftgp Threads::Threads)
set_target_properties(driftgp_tests PROPERTIES UNITY_BUILD ON CXX_SCAN_FOR_MODULES OFF)

enable_testing()
add_test(NAME driftgp_tests COMMAND driftgp_tests)
