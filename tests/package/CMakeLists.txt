# A user's project. HOW is find_package, add_subdirectory or FetchContent.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)

if(HOW STREQUAL "find_package")
  find_package(ergodyn 0.1 REQUIRED COMPONENTS hdf5)
elseif(HOW STREQUAL "add_subdirectory")
  find_package(Kokkos REQUIRED)
  add_subdirectory(${SOURCE} ergodyn)
else()
  include(FetchContent)
  FetchContent_Declare(ergodyn URL ${ARCHIVE})
  FetchContent_MakeAvailable(ergodyn)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE ergodyn::ergodyn)
if(HOW STREQUAL "find_package") # a second translation unit, and a component
  target_sources(consumer PRIVATE second.cpp)
  target_link_libraries(consumer PRIVATE ergodyn::hdf5)
endif()
