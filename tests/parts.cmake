# The tests are divided into parts: one for each model, and a few for the shared layers.
# A part's name is its CTest label, and the target NAME-tests builds all that its tests need.

add_custom_target(all-tests)

add_library(catch_main STATIC support/catch_main.cpp)
target_link_libraries(catch_main PUBLIC Catch2::Catch2)
target_compile_options(catch_main PRIVATE -O0)
# An unexpected exception then ends its test case, and not just its assertion.
target_compile_definitions(catch_main PUBLIC CATCH_CONFIG_FAST_COMPILE)

add_library(test_main OBJECT support/main.cpp support/run.cpp)
target_link_libraries(test_main PRIVATE ergodyn::hdf5)
target_compile_options(test_main PRIVATE -O1)

# Every part's cases in one program, for compute-sanitizer and for filters across the parts.
add_executable(ergodyn-tests)
target_link_libraries(ergodyn-tests PRIVATE test_main)

# Found beside the tests, wherever they are moved to.
add_library(fake_nvml MODULE energy/fake_nvml.cpp)
add_library(kill_at MODULE support/kill_at.cpp)
target_link_libraries(kill_at PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(fake_nvml kill_at PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(ergodyn-tests fake_nvml)

set(environment OMP_PROC_BIND=false ERGODYN_BUILD=${PROJECT_BINARY_DIR} ERGODYN_SOURCE=${PROJECT_SOURCE_DIR} ERGODYN_KOKKOS=${Kokkos_DIR}
  CMAKE_COMMAND=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER} PYTHONDONTWRITEBYTECODE=1)
if(TARGET ergodyn::mpi AND MPIEXEC_EXECUTABLE)
  list(APPEND environment ERGODYN_MPIEXEC=${MPIEXEC_EXECUTABLE})
endif()

set(timeout 1200)
if(ERGODYN_SANITIZE) # nothing vectorises, and the statistical tests take many times as long
  set(timeout 14400)
endif()

# The first Python on the path is often not the one that the system's packages are for.
set(python ${Python3_EXECUTABLE})
foreach(candidate ${Python3_EXECUTABLE} /usr/bin/python3)
  execute_process(COMMAND ${candidate} -c "import ase, MDAnalysis" RESULT_VARIABLE lacks_readers OUTPUT_QUIET ERROR_QUIET)
  if(NOT lacks_readers)
    set(python ${candidate})
    break()
  endif()
endforeach()

# Adds a CTest test. It is reported as skipped if its output matches SKIP. With RESERVE, CTest gives
# it two cores, or runs no other such test on the GPU beside it.
function(ergodyn_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "RESERVE" "SKIP" "COMMAND;ENVIRONMENT;LABELS")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${timeout} LABELS "${test_LABELS}"
    ENVIRONMENT "${environment};${test_ENVIRONMENT}")
  if(test_RESERVE AND ergodyn_has_cuda)
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK gpu)
  elseif(test_RESERVE)
    set_tests_properties(${name} PROPERTIES PROCESSORS 2)
  endif()
  if(test_SKIP)
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "${test_SKIP}")
  endif()
endfunction()

# A test of Python's unittest, which gets ARGUMENTS. Other options are those of ergodyn_add_test.
function(ergodyn_add_script name script)
  cmake_parse_arguments(PARSE_ARGV 2 test "" "" "ARGUMENTS")
  # Open MPI leaks, and so does HDF5 when it is not shut down. Scripts run side by side, so their
  # threads must not spin while they wait.
  ergodyn_add_test(${name} ${test_UNPARSED_ARGUMENTS}
    COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${test_ARGUMENTS}
    ENVIRONMENT ASAN_OPTIONS=detect_leaks=0 OMP_WAIT_POLICY=passive PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/drivers)
endfunction()

# Adds a part, and the program test-NAME of its Catch2 cases. Those tagged [slow] are a test apart.
#   SOURCES     of those cases, compiled as one unit so that a model is instantiated once
#   O1          compiles its cases with -O1, in half the time; for cases that compile for longer than they run
#   LIBRARIES   that they need, besides ergodyn::hdf5
#   REFERENCES  the hidden tags of cases that read reference data
#   PROGRAMS    the targets that its scripts run, if they are built
#   SCRIPTS     each is drivers/test_SCRIPT.py
#   CONTRACT    the classes of drivers/test_contract.py that test its driver's handling of faults
function(ergodyn_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "O1" "" "SOURCES;LIBRARIES;REFERENCES;PROGRAMS;SCRIPTS;CONTRACT")
  add_library(${name}_cases OBJECT ${part_SOURCES})
  set_target_properties(${name}_cases PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name}_cases PUBLIC ergodyn::hdf5 catch_main ${part_LIBRARIES})
  # Catch2 records __FILE__. Without the checkout's path in it, a compiler cache serves every clone.
  target_compile_options(${name}_cases PRIVATE -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  if(part_O1)
    target_compile_options(${name}_cases PRIVATE -O1)
  endif()
  target_link_libraries(ergodyn-tests PRIVATE ${name}_cases)
  add_executable(test-${name})
  target_link_libraries(test-${name} PRIVATE ${name}_cases test_main)

  add_custom_target(${name}-tests)
  add_dependencies(all-tests ${name}-tests)
  foreach(program test-${name} ${part_PROGRAMS})
    if(TARGET ${program})
      add_dependencies(${name}-tests ${program})
    endif()
  endforeach()

  set(options RESERVE ENVIRONMENT OMP_NUM_THREADS=2 LABELS ${name})
  ergodyn_add_test(${name} COMMAND test-${name} "~[slow]~[.]" ${options})
  foreach(source IN LISTS part_SOURCES)
    file(STRINGS ${source} slow REGEX "\\[slow\\]")
    if(slow)
      ergodyn_add_test(${name}.slow COMMAND test-${name} "[slow]" ${options} slow)
      break()
    endif()
  endforeach()
  foreach(tag IN LISTS part_REFERENCES)
    ergodyn_add_test(${name}.${tag} SKIP "SKIPPED: " COMMAND test-${name} "[${tag}]" ${options})
  endforeach()

  foreach(script IN LISTS part_SCRIPTS)
    ergodyn_add_script(drivers.${script} drivers/test_${script}.py LABELS ${name})
    # CTest would not show that unittest has skipped one case among many.
    file(STRINGS drivers/test_${script}.py reads_references REGEX "def test_reference_")
    if(reads_references)
      ergodyn_add_script(drivers.${script}.reference drivers/test_${script}.py LABELS ${name}
        SKIP "OK .skipped=" ARGUMENTS -k test_reference_)
    endif()
  endforeach()
  if(part_CONTRACT)
    add_dependencies(${name}-tests kill_at)
    ergodyn_add_script(contract.${name} drivers/test_contract.py LABELS ${name} ARGUMENTS ${part_CONTRACT})
  endif()
endfunction()
