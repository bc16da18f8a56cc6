set(models hmf ising su2 md seismic cluster)
foreach(name IN LISTS models)
  add_executable(${name}-minimal ${name}/minimal.cpp)
  target_link_libraries(${name}-minimal PRIVATE ergodyn::ergodyn)
endforeach()

if(NOT TARGET ergodyn::hdf5)
  message(WARNING "The drivers are not built: they need HDF5 (Debian: libhdf5-dev).")
  return()
endif()

foreach(name fput potts morse)
  add_executable(${name} ${name}/${name}.cpp)
  target_link_libraries(${name} PRIVATE ergodyn::hdf5)
endforeach()

# The run loop is compiled once, here, for every driver.
add_library(ergodyn_driver STATIC common/driver.cpp)
target_link_libraries(ergodyn_driver PUBLIC ergodyn::ergodyn PRIVATE ergodyn::hdf5 ergodyn_driver_text)
if(TARGET ergodyn::mpi)
  target_link_libraries(ergodyn_driver PRIVATE ergodyn::mpi)
  target_compile_definitions(ergodyn_driver PRIVATE ERGODYN_DRIVER_MPI)
else()
  message(STATUS "ergodyn: the drivers are built without MPI (Debian: libopenmpi-dev)")
endif()

# These need no Kokkos, and so no nvcc.
add_library(ergodyn_driver_text STATIC common/flags.cpp common/outputs.cpp common/plot.cpp common/toml.cpp)
target_include_directories(ergodyn_driver_text PRIVATE ${PROJECT_SOURCE_DIR}/include)

# ergodyn-NAME, from NAME/main.cpp, NAME/plot.py, and NAME/backend.cpp once for each backend.
function(ergodyn_add_driver name)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS common/plotting.py ${name}/plot.py)
  file(READ common/plotting.py plotting_module)
  file(READ ${name}/plot.py plot_script)
  configure_file(common/scripts.cpp.in ${name}_scripts.cpp @ONLY)
  add_library(${name}_scripts OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}_scripts.cpp)

  add_executable(ergodyn-${name} ${name}/main.cpp)
  target_link_libraries(ergodyn-${name} PRIVATE ergodyn_driver ergodyn::hdf5 ${name}_scripts)
  foreach(backend IN LISTS ergodyn_backends)
    add_library(${name}_${backend} OBJECT ${name}/backend.cpp)
    target_compile_definitions(${name}_${backend} PRIVATE ERGODYN_BACKEND=${backend})
    target_link_libraries(${name}_${backend} PRIVATE ergodyn::hdf5)
    target_link_libraries(ergodyn-${name} PRIVATE ${name}_${backend})
  endforeach()
  if(ERGODYN_INSTALL)
    install(TARGETS ergodyn-${name} OPTIONAL)
  endif()
endfunction()

foreach(name IN LISTS models)
  ergodyn_add_driver(${name})
endforeach()

# Every model's kernels, and those of users' physics: a quick check of a Cuda build.
if("Cuda" IN_LIST ergodyn_backends)
  list(TRANSFORM models APPEND _Cuda OUTPUT_VARIABLE kernels)
  add_custom_target(device_code DEPENDS ${kernels} fput potts morse)
endif()
