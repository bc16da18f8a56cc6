cmake_minimum_required(VERSION 3.22)

file(STRINGS include/ergodyn/core/version.hpp version_line REGEX "version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(ergodyn VERSION ${version} DESCRIPTION "Physics simulations composed from policies, on Kokkos" LANGUAGES CXX)

option(ERGODYN_BUILD_EXAMPLES "Build the drivers and examples" ${PROJECT_IS_TOP_LEVEL})
option(ERGODYN_BUILD_TESTS "Build the tests, if Catch2 is found" ${PROJECT_IS_TOP_LEVEL})
option(ERGODYN_BUILD_BENCHMARKS "Build the benchmarks, if Google Benchmark is found" ${PROJECT_IS_TOP_LEVEL})
option(ERGODYN_INSTALL "Install the headers, the CMake package and the drivers" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/kokkos.cmake)

add_library(ergodyn INTERFACE)
add_library(ergodyn::ergodyn ALIAS ergodyn)
target_include_directories(ergodyn INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(ergodyn INTERFACE cxx_std_20)
target_link_libraries(ergodyn INTERFACE Kokkos::kokkos)

set(ergodyn_components energy hdf5 linalg mpi)
include(cmake/components.cmake)

if(ERGODYN_INSTALL)
  include(cmake/install.cmake)
endif()

if(ERGODYN_BUILD_EXAMPLES OR ERGODYN_BUILD_TESTS OR ERGODYN_BUILD_BENCHMARKS)
  include(cmake/programs.cmake)
endif()
set(ergodyn_include_dir ${PROJECT_SOURCE_DIR}/include)
include(cmake/driver.cmake) # after programs.cmake, whose compiler options it shares in this project
if(ERGODYN_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(ERGODYN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(ERGODYN_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
