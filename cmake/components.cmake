# Defines ergodyn::NAME for each of `ergodyn_components` whose libraries are found. The build and the
# installed package both include this, so a component depends on the machine that uses it.
#
#   energy   the meters: threads, and dlopen for NVML
#   hdf5     the run loop, checkpoints and fields; it brings energy
#   linalg   linalg/, linpack.hpp and fclse.hpp: BLAS and LAPACK with their headers, and if Kokkos has Cuda, cuBLAS and cuSOLVER
#   mpi      comm/mpi.hpp
#
# An HDF5 or MPI that the user's project has found is taken as it is: a second search would overwrite
# that project's variables and targets.

function(ergodyn_add_component name)
  if(NOT TARGET ergodyn::${name})
    add_library(ergodyn::${name} INTERFACE IMPORTED GLOBAL)
    target_link_libraries(ergodyn::${name} INTERFACE ergodyn::ergodyn ${ARGN})
  endif()
endfunction()

macro(ergodyn_find_mpi)
  if(NOT MPI_CXX_FOUND OR NOT TARGET MPI::MPI_CXX) # a failed search defines the target too
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI QUIET COMPONENTS CXX)
  endif()
endmacro()

if("energy" IN_LIST ergodyn_components OR "hdf5" IN_LIST ergodyn_components)
  find_package(Threads REQUIRED)
  ergodyn_add_component(energy ${CMAKE_THREAD_LIBS_INIT} ${CMAKE_DL_LIBS})
endif()

if("hdf5" IN_LIST ergodyn_components)
  if(NOT TARGET HDF5::HDF5)
    include(CheckLanguage)
    check_language(C) # FindHDF5 asks a C compiler
    if(CMAKE_C_COMPILER)
      enable_language(C)
      find_package(HDF5 QUIET COMPONENTS C)
    endif()
  endif()
  if(TARGET HDF5::HDF5 AND HDF5_IS_PARALLEL) # its hdf5.h includes mpi.h
    ergodyn_find_mpi()
    if(MPI_CXX_FOUND)
      ergodyn_add_component(hdf5 ergodyn::energy HDF5::HDF5 MPI::MPI_CXX)
    else()
      message(STATUS "ergodyn: this HDF5 is parallel, and its MPI was not found; set MPI_CXX_COMPILER")
    endif()
  elseif(TARGET HDF5::HDF5)
    ergodyn_add_component(hdf5 ergodyn::energy HDF5::HDF5)
  endif()
endif()

if("linalg" IN_LIST ergodyn_components)
  find_package(LAPACK QUIET)
  find_path(ERGODYN_CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas)
  find_path(ERGODYN_LAPACK_INCLUDE_DIR lapack.h PATH_SUFFIXES openblas lapacke)
  if(LAPACK_FOUND AND ERGODYN_CBLAS_INCLUDE_DIR AND ERGODYN_LAPACK_INCLUDE_DIR)
    if(NOT "CUDA" IN_LIST Kokkos_DEVICES AND NOT Kokkos_ENABLE_CUDA)
      ergodyn_add_component(linalg LAPACK::LAPACK)
    else()
      find_package(CUDAToolkit QUIET)
      if(TARGET CUDA::cusolver)
        ergodyn_add_component(linalg LAPACK::LAPACK CUDA::cublas CUDA::cusolver)
      endif()
    endif()
  endif()
  if(TARGET ergodyn::linalg)
    target_include_directories(ergodyn::linalg INTERFACE "${ERGODYN_CBLAS_INCLUDE_DIR}" "${ERGODYN_LAPACK_INCLUDE_DIR}")
  endif()
endif()

if("mpi" IN_LIST ergodyn_components)
  ergodyn_find_mpi()
  if(MPI_CXX_FOUND)
    ergodyn_add_component(mpi MPI::MPI_CXX)
  endif()
endif()
