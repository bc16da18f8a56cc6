find_package(Catch2 QUIET)
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Catch2_FOUND OR NOT Python3_FOUND OR NOT TARGET ergodyn-hmf)
  message(STATUS "ergodyn: the tests are not built; they need Catch2, Python 3.9 and the drivers")
  return()
endif()

add_library(catch_main STATIC support/catch_main.cpp)
target_link_libraries(catch_main PUBLIC Catch2::Catch2)
target_compile_options(catch_main PRIVATE -O0)

add_library(fake_nvml MODULE energy/fake_nvml.cpp)

add_executable(ergodyn-tests
  support/main.cpp
  engines/coloured_sweep.cpp
  engines/few_body.cpp
  engines/mean_field_states.cpp
  engines/promises.cpp
  engines/stencil.cpp
  engines/user_physics.cpp
  models/bfs.cpp
  models/cluster.cpp
  models/cluster_events.cpp
  models/dendrite.cpp
  models/hmf.cpp
  models/hmf_theory.cpp
  models/ising.cpp
  models/ising_bits.cpp
  models/md.cpp
  models/md_files.cpp
  models/md_promises.cpp
  models/seismic.cpp
  models/seismic_files.cpp
  models/seismic_laws.cpp
  models/su2.cpp
  primitives/neighbours.cpp
  primitives/primitives.cpp
  run/run.cpp
  analysis/series.cpp
  analysis/statistics.cpp
  core/math.cpp
  docs/reference.cpp
  energy/facility_log.cpp
  energy/meter.cpp
  energy/tuner.cpp
  io/text.cpp
  policies/policies.cpp
  policies/streams.cpp
  readers/hdf5.cpp
  readers/readers.cpp
  readers/seeded.cpp)
target_link_libraries(ergodyn-tests PRIVATE ergodyn::hdf5 ergodyn_driver_text catch_main)
set(with_linalg "")
if(TARGET ergodyn::linalg)
  set(with_linalg linpack fclse)
  target_sources(ergodyn-tests PRIVATE models/linpack.cpp models/fclse.cpp models/fclse_functions.cpp)
  target_link_libraries(ergodyn-tests PRIVATE ergodyn::linalg)
endif()
add_dependencies(ergodyn-tests fake_nvml)
# Found beside the tests, wherever they are moved to.
set_target_properties(fake_nvml PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

set(environment OMP_PROC_BIND=false ERGODYN_BUILD=${PROJECT_BINARY_DIR} ERGODYN_SOURCE=${PROJECT_SOURCE_DIR} ERGODYN_KOKKOS=${Kokkos_DIR}
  CMAKE_COMMAND=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER} PYTHONDONTWRITEBYTECODE=1)
if(TARGET ergodyn::mpi AND MPIEXEC_EXECUTABLE)
  list(APPEND environment ERGODYN_MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()

set(timeout 1200)
if(ERGODYN_SANITIZE) # nothing vectorises, and the statistical tests take many times as long
  set(timeout 14400)
endif()

function(ergodyn_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout} ENVIRONMENT "${environment};${test_ENVIRONMENT}")
endfunction()

function(ergodyn_add_python_test name script)
  ergodyn_add_test(${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/${script} ENVIRONMENT ${ARGN})
endfunction()

foreach(part core policies primitives docs analysis io energy run engines hmf ising su2 md seismic few_body cluster dendrite bfs ${with_linalg})
  ergodyn_add_test(${part} COMMAND ergodyn-tests "[${part}]" ENVIRONMENT OMP_NUM_THREADS=2)
endforeach()
if("OpenMP" IN_LIST ergodyn_backends AND NOT "Cuda" IN_LIST ergodyn_backends)
  ergodyn_add_test(five_threads COMMAND ergodyn-tests "[primitives]~[large],[engines]~[large],[bits]~[large],[bfs]"
    ENVIRONMENT OMP_NUM_THREADS=5 OMP_WAIT_POLICY=passive)
endif()

# Open MPI leaks, and so does HDF5 when it is not shut down.
set(no_leak_check ASAN_OPTIONS=detect_leaks=0)
foreach(name hmf hmf_study ising su2 dendrite energy nothing_is_lost contract checkpoints)
  ergodyn_add_python_test(drivers.${name} drivers/test_${name}.py ${no_leak_check})
endforeach()
if(TARGET ergodyn-fclse)
  ergodyn_add_python_test(drivers.fclse drivers/test_fclse.py ${no_leak_check})
endif()
# The first Python on the path is often not the one that the system's packages are for.
execute_process(COMMAND ${Python3_EXECUTABLE} -c "import ase, MDAnalysis" RESULT_VARIABLE lacks_readers OUTPUT_QUIET ERROR_QUIET)
set(python ${Python3_EXECUTABLE})
if(lacks_readers AND EXISTS /usr/bin/python3)
  set(python /usr/bin/python3)
endif()
foreach(name md seismic cluster cahn_hilliard)
  ergodyn_add_test(drivers.${name} COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/drivers/test_${name}.py ENVIRONMENT ${no_leak_check})
endforeach()
if(TARGET ergodyn::mpi)
  add_executable(ergodyn-rank-tests comm/ranks.cpp)
  target_link_libraries(ergodyn-rank-tests PRIVATE ergodyn::hdf5 ergodyn::mpi catch_main)
  ergodyn_add_python_test(comm comm/test_ranks.py ${no_leak_check} PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/drivers)
endif()
ergodyn_add_python_test(structure test_structure.py)
if(NOT ERGODYN_SANITIZE)
  ergodyn_add_python_test(package package/test_package.py)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(ergodyn-fuzzer EXCLUDE_FROM_ALL readers/fuzzer.cpp readers/readers.cpp ../examples/common/toml.cpp)
  target_link_libraries(ergodyn-fuzzer PRIVATE ergodyn::hdf5)
  target_compile_options(ergodyn-fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_options(ergodyn-fuzzer PRIVATE -fsanitize=fuzzer)
endif()

# These are here for their commands in compile_commands.json.
add_library(compile_only OBJECT EXCLUDE_FROM_ALL misuse/cases.cpp package/main.cpp package/second.cpp readers/fuzzer.cpp)
target_link_libraries(compile_only PRIVATE ergodyn::hdf5)
if(TARGET ergodyn::mpi)
  target_sources(compile_only PRIVATE package/two_models.cpp)
  target_link_libraries(compile_only PRIVATE ergodyn::mpi)
endif()
if(CMAKE_EXPORT_COMPILE_COMMANDS AND NOT ERGODYN_SANITIZE AND NOT "Cuda" IN_LIST ergodyn_backends)
  ergodyn_add_python_test(misuse misuse/test_misuse.py)
endif()
