# How the project's own programs are compiled. None of it reaches a user's targets.

set(ERGODYN_CPU_ARCH native CACHE STRING "-march for the drivers, tests and benchmarks; empty for the compiler's default")
option(ERGODYN_SANITIZE "Build them with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(ergodyn_backends "")
foreach(backend Serial OpenMP Cuda)
  string(TOUPPER ${backend} device)
  if(device IN_LIST Kokkos_DEVICES OR Kokkos_ENABLE_${device})
    list(APPEND ergodyn_backends ${backend})
  endif()
endforeach()

add_compile_options(-Wall -Wextra)
if(NOT "Cuda" IN_LIST ergodyn_backends) # nvcc shows the host compiler its own rewriting of the source
  add_compile_options(-Wconversion $<$<CXX_COMPILER_ID:Clang>:-Wno-sign-conversion>)
endif()

if(ERGODYN_CPU_ARCH AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-march=${ERGODYN_CPU_ARCH} -mprefer-vector-width=512)
endif()

if(ERGODYN_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
