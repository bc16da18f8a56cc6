find_package(Catch2 QUIET)
set(downloads "$ENV{ERGODYN_DOWNLOADS}")
if(NOT downloads)
  set(downloads "${PROJECT_SOURCE_DIR}/build/deps/downloads")
endif()
set(unpacked ${CMAKE_CURRENT_BINARY_DIR}/deps)
if(NOT Catch2_FOUND AND NOT EXISTS ${unpacked}/catch2 AND EXISTS "${downloads}/catch2.tar.gz")
  file(MAKE_DIRECTORY ${unpacked})
  execute_process(COMMAND ${CMAKE_COMMAND} -E tar xf "${downloads}/catch2.tar.gz" WORKING_DIRECTORY ${unpacked} RESULT_VARIABLE damaged)
  if(damaged)
    file(REMOVE_RECURSE ${unpacked})
  endif()
endif()
if(NOT Catch2_FOUND AND EXISTS ${unpacked}/catch2)
  add_subdirectory(${unpacked}/catch2 catch2 EXCLUDE_FROM_ALL)
  get_target_property(catch2_headers Catch2 INTERFACE_INCLUDE_DIRECTORIES)
  set_target_properties(Catch2 PROPERTIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${catch2_headers}")
endif()
find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT TARGET Catch2::Catch2 OR NOT Python3_FOUND OR NOT TARGET ergodyn-hmf)
  message(STATUS "ergodyn: the tests are not built; they need Catch2, Python 3.9 and the drivers")
  return()
endif()
include(parts.cmake)

# The shared layers.
ergodyn_add_part(primitives O1
  SOURCES core/math.cpp policies/policies.cpp policies/streams.cpp primitives/neighbours.cpp primitives/primitives.cpp
          primitives/hamiltonian.cpp primitives/kernel_batch.cpp analysis/series.cpp analysis/statistics.cpp analysis/scaling.cpp)
ergodyn_add_part(io O1
  SOURCES io/text.cpp io/write_queue.cpp readers/hdf5.cpp readers/readers.cpp readers/seeded.cpp
  LIBRARIES ergodyn_flags)
ergodyn_add_part(run O1
  SOURCES run/archive.cpp run/parameter.cpp run/run.cpp docs/reference.cpp
  LIBRARIES ergodyn_flags
  PROGRAMS ergodyn-hmf fput
  SCRIPTS nothing_is_lost fput)
ergodyn_add_part(energy O1
  SOURCES energy/facility_log.cpp energy/meter.cpp energy/tuner.cpp
  PROGRAMS ergodyn-meter ergodyn-tune fake_nvml
  SCRIPTS energy
  CONTRACT Meter Tune)
ergodyn_add_part(engines O1
  SOURCES docs/lattices.cpp engines/any_lattice.cpp engines/clusters.cpp engines/coloured_sweep.cpp engines/site_rules.cpp engines/stencil.cpp
  PROGRAMS cahn-hilliard
  SCRIPTS cahn_hilliard)

# The models.
ergodyn_add_part(hmf
  SOURCES models/hmf.cpp models/hmf_theory.cpp engines/mean_field_states.cpp engines/promises.cpp engines/user_physics.cpp
  PROGRAMS ergodyn-hmf ergodyn-hmf-study ergodyn-bfs hmf-minimal
  SCRIPTS hmf hmf_study
  CONTRACT Hmf HmfStudy)
ergodyn_add_part(ising O1
  SOURCES models/ising.cpp models/ising_bits.cpp models/ising_bond_file.cpp models/ising_glass.cpp
          models/ising_protocols.cpp
  PROGRAMS ergodyn-ising ising-minimal potts heisenberg
  SCRIPTS ising ising_glass ising_protocols ising_scaling
  CONTRACT Ising)
ergodyn_add_part(su2 O1
  SOURCES engines/gauge_orders.cpp models/su2.cpp models/gauge_results.cpp
  PROGRAMS ergodyn-su2 su2-minimal
  SCRIPTS su2
  CONTRACT Su2)
ergodyn_add_part(su3 O1
  SOURCES engines/gauge_hmc.cpp models/su3.cpp
  PROGRAMS ergodyn-su3
  SCRIPTS su3
  CONTRACT Su3)
ergodyn_add_part(md O1
  SOURCES models/md.cpp models/md_analysis.cpp models/md_batch.cpp models/md_eam_file.cpp models/md_files.cpp
          models/md_promises.cpp models/md_terms.cpp models/md_trajectory.cpp
  REFERENCES nist
  PROGRAMS ergodyn-md morse glass-former walls
  SCRIPTS md md_batches md_files md_ranks md_terms
  CONTRACT Md MdXyz MdH5Md MdReplicas)
ergodyn_add_part(seismic O1
  SOURCES models/seismic.cpp models/seismic_defaults.cpp models/seismic_files.cpp models/seismic_geography.cpp
          models/seismic_laws.cpp models/seismic_topography.cpp
  REFERENCES loh1 formats
  PROGRAMS ergodyn-seismic
  SCRIPTS seismic seismic_geography
  CONTRACT Seismic SeismicSac SeismicHdf5)
ergodyn_add_part(cluster
  SOURCES engines/few_body.cpp models/cluster.cpp models/cluster_binaries.cpp models/cluster_events.cpp
          models/cluster_evolution.cpp models/stellar_tracks.cpp
  PROGRAMS ergodyn-cluster
  SCRIPTS cluster cluster_evolution
  CONTRACT Cluster)
ergodyn_add_part(dendrite
  SOURCES models/dendrite.cpp
  PROGRAMS ergodyn-dendrite
  SCRIPTS dendrite
  CONTRACT Dendrite)
ergodyn_add_part(bfs
  SOURCES models/bfs.cpp
  PROGRAMS ergodyn-bfs
  SCRIPTS bfs
  CONTRACT Bfs)
if(TARGET ergodyn::linalg)
  ergodyn_add_part(linpack
    SOURCES models/linpack.cpp
    LIBRARIES ergodyn::linalg
    PROGRAMS ergodyn-linpack
    SCRIPTS linpack
    CONTRACT Linpack)
  ergodyn_add_part(fclse
    SOURCES models/fclse.cpp models/fclse_functions.cpp
    LIBRARIES ergodyn::linalg
    PROGRAMS ergodyn-fclse
    SCRIPTS fclse
    CONTRACT Fclse)
  ergodyn_add_part(matrix
    SOURCES policies/matrix.cpp
    LIBRARIES ergodyn::linalg)
  target_compile_options(matrix_cases PRIVATE -O0) # it instantiates every model, and takes one step of each
  if(ERGODYN_SANITIZE)
    ergodyn_add_part(policies O1
      SOURCES policies/user_policies.cpp
      LIBRARIES ergodyn::linalg)
  endif()
endif()

# What spans the parts.
if(("OPENMP" IN_LIST Kokkos_DEVICES OR Kokkos_ENABLE_OPENMP) AND NOT ergodyn_has_cuda)
  ergodyn_add_test(five_threads LABELS project
    COMMAND ergodyn-tests "[primitives]~[large],[engines]~[large],[bits]~[large],[bfs]"
    ENVIRONMENT OMP_NUM_THREADS=5 OMP_WAIT_POLICY=passive)
endif()
ergodyn_add_script(checkpoints drivers/test_checkpoints.py LABELS project)
ergodyn_add_script(structure test_structure.py LABELS project)
ergodyn_add_script(setup package/test_setup.py LABELS project)
if(TARGET ergodyn::mpi)
  add_executable(ergodyn-rank-tests comm/ranks.cpp)
  target_link_libraries(ergodyn-rank-tests PRIVATE ergodyn::hdf5 ergodyn::mpi catch_main)
  target_compile_options(ergodyn-rank-tests PRIVATE -O1)
  ergodyn_add_script(comm comm/test_ranks.py LABELS project)
endif()
if(NOT ERGODYN_SANITIZE)
  ergodyn_add_script(package package/test_package.py LABELS project)
endif()

add_custom_target(project-tests)
foreach(program ergodyn-tests ergodyn-rank-tests ergodyn-hmf ergodyn-hmf-study ergodyn-ising ergodyn-su2 ergodyn-su3
                ergodyn-md ergodyn-seismic ergodyn-cluster ergodyn-dendrite ergodyn-fclse)
  if(TARGET ${program})
    add_dependencies(project-tests ${program})
  endif()
endforeach()
add_dependencies(all-tests project-tests)

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(ergodyn-fuzzer EXCLUDE_FROM_ALL readers/fuzzer.cpp readers/readers.cpp ../include/ergodyn/driver/detail/toml.cpp)
  target_include_directories(ergodyn-fuzzer SYSTEM PRIVATE "${ERGODYN_TOML_INCLUDE_DIR}")
  target_link_libraries(ergodyn-fuzzer PRIVATE ergodyn::hdf5)
  target_compile_options(ergodyn-fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_options(ergodyn-fuzzer PRIVATE -fsanitize=fuzzer)
endif()

# These are here for their commands in compile_commands.json.
add_library(compile_only OBJECT EXCLUDE_FROM_ALL misuse/cases.cpp package/main.cpp package/second.cpp readers/fuzzer.cpp)
target_link_libraries(compile_only PRIVATE ergodyn::hdf5)
if(TARGET ergodyn::linalg)
  target_sources(compile_only PRIVATE policies/user_policies.cpp)
  target_link_libraries(compile_only PRIVATE ergodyn::linalg Catch2::Catch2)
endif()
if(TARGET ergodyn::mpi)
  target_sources(compile_only PRIVATE package/two_models.cpp)
  target_link_libraries(compile_only PRIVATE ergodyn::mpi)
endif()
if(CMAKE_EXPORT_COMPILE_COMMANDS AND NOT ERGODYN_SANITIZE AND NOT ergodyn_has_cuda)
  ergodyn_add_script(misuse misuse/test_misuse.py LABELS project)
endif()
