cmake_minimum_required(VERSION 3.24)
project(driftgp VERSION 0.1.0 LANGUAGES CXX)

option(DRIFTGP_PYTHON "Build the Python extension" OFF)
option(DRIFTGP_TESTS "Build the C++ tests" OFF)
option(DRIFTGP_INSTALL "Install the library, its headers and its package" ${PROJECT_IS_TOP_LEVEL})

if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "driftgp uses the vector extensions of GCC and Clang, which MSVC lacks. "
    "Put MinGW-w64 on the PATH, and set CXX=g++ and CMAKE_GENERATOR=Ninja.")
endif()

find_package(Eigen3 3.4 CONFIG REQUIRED PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
# Headers alone. The copy from PyPI has no CMake package, so one search serves it and the system's.
find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp
  PATH_SUFFIXES nlohmann_json/include REQUIRED NO_CACHE)
find_package(Threads REQUIRED)
include(GNUInstallDirs)

# -Wno-psabi: wide vectors cross only inlined calls, so their calling convention never applies.
set(driftgp_flags -Wall -Wextra -Wpedantic -Wshadow -Wno-psabi -ffp-contract=fast -fno-math-errno)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  if(WIN32)
    # GCC spills AVX registers as if the stack were aligned for them, which on Windows it is not
    # (GCC bug 54412). Unaligned moves are as fast, and need binutils 2.38.
    list(APPEND driftgp_flags -Wa,-muse-unaligned-vector-move)
  endif()
  if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    # Where <string> is precompiled, moving a long one raises these false alarms.
    list(APPEND driftgp_flags -Wno-array-bounds -Wno-stringop-overread)
  endif()
endif()

file(GLOB_RECURSE driftgp_sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(driftgp ${driftgp_sources})
add_library(driftgp::driftgp ALIAS driftgp)
target_compile_features(driftgp PUBLIC cxx_std_20)
target_compile_options(driftgp PRIVATE
  ${driftgp_flags}
  $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>
  "$<$<CONFIG:>:-O3;-DNDEBUG>")  # With no build type the library would not be optimised.
# Under its own name, our Eigen shares no symbols with one that the embedding program compiles in
# another version or for another instruction set.
target_compile_definitions(driftgp PRIVATE Eigen=driftgp_eigen)
set_source_files_properties(cpp/src/c/interface.cpp PROPERTIES
  COMPILE_DEFINITIONS DRIFTGP_VERSION="${PROJECT_VERSION}")
# Parsing these again for every file would take a third of the build.
target_precompile_headers(driftgp PRIVATE
  <Eigen/Core> <algorithm> <array> <cmath> <functional> <locale> <memory> <numbers> <numeric>
  <optional> <span> <sstream> <string> <variant> <vector>)
target_include_directories(driftgp
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
  PRIVATE cpp/src)
target_include_directories(driftgp SYSTEM PRIVATE ${NLOHMANN_JSON_INCLUDE_DIR})
target_link_libraries(driftgp PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> Threads::Threads)
set_target_properties(driftgp PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_SCAN_FOR_MODULES OFF
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(DRIFTGP_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/driftgp)
  write_basic_package_version_file(driftgp-config-version.cmake COMPATIBILITY SameMinorVersion)
  install(TARGETS driftgp EXPORT driftgp-targets
    COMPONENT library INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY cpp/include/ TYPE INCLUDE COMPONENT library)
  install(EXPORT driftgp-targets NAMESPACE driftgp:: DESTINATION ${package_dir} COMPONENT library)
  install(FILES cmake/driftgp-config.cmake ${PROJECT_BINARY_DIR}/driftgp-config-version.cmake
    DESTINATION ${package_dir} COMPONENT library)
endif()

if(DRIFTGP_TESTS)
  enable_testing()
  add_subdirectory(cpp/tests)
endif()

if(DRIFTGP_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  file(GLOB driftgp_bindings CONFIGURE_DEPENDS cpp/bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${driftgp_bindings})
  target_compile_options(_core PRIVATE ${driftgp_flags})
  target_precompile_headers(_core PRIVATE <pybind11/pybind11.h> <pybind11/numpy.h>)
  target_link_libraries(_core PRIVATE driftgp::driftgp)
  if(MINGW)
    target_compile_definitions(_core PRIVATE MS_WIN64=)  # Older Pythons define it for MSVC alone.
    target_link_options(_core PRIVATE -static)  # Python does not look for MinGW's DLLs on the PATH.
  endif()
  set_target_properties(_core PROPERTIES CXX_SCAN_FOR_MODULES OFF)
  set_target_properties(driftgp PROPERTIES CXX_VISIBILITY_PRESET hidden)
  install(TARGETS _core DESTINATION driftgp COMPONENT python)
endif()
