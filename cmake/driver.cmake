# Defines the targets of the framework for command-line programs, if CLI11 and toml++ are found:
#
#   ergodyn::driver     <ergodyn/driver.hpp>, for models; it also needs ergodyn::hdf5, and uses MPI if there is one
#   ergodyn::workload   driver/workload.hpp and driver/command.hpp, for programs with no checkpoint
#
# Unlike the rest of ergodyn they are compiled, so that a program does not pay for the run loop and
# the parsers each time that it is built. Their sources are installed beside the headers, and are
# compiled in the project that links them, with its compiler and its Kokkos.
#
# The includer sets `ergodyn_include_dir`. Where the two parsers are not installed, their headers are
# taken from the folder of downloads that the environment's ERGODYN_DOWNLOADS names.

# ergodyn_embed_text(TARGET NAME FILE) compiles the text of FILE into TARGET, as the constant NAME.
function(ergodyn_embed_text target name file)
  get_filename_component(file "${file}" ABSOLUTE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}_${name}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT
    "namespace ergodyn::driver::detail {\nextern const char* const @name@ = R\"python(@text@)python\";\n}\n")
  target_sources(${target} PRIVATE "${source}")
endfunction()

# ergodyn_set_plot(TARGET SCRIPT) makes --plot run that Python script in place of the general one.
# The linker takes a library's definition only where the program has none of its own.
function(ergodyn_set_plot target script)
  ergodyn_embed_text(${target} plot_script "${script}")
endfunction()

function(ergodyn_add_compiled name)
  list(TRANSFORM ARGN PREPEND "${ergodyn_include_dir}/ergodyn/driver/detail/" OUTPUT_VARIABLE sources)
  add_library(ergodyn_${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(ergodyn_${name} PUBLIC "${ergodyn_include_dir}")
  target_compile_features(ergodyn_${name} PUBLIC cxx_std_20)
  set_target_properties(ergodyn_${name} PROPERTIES CXX_EXTENSIONS OFF)
endfunction()

macro(ergodyn_find_parsers)
  find_path(ERGODYN_CLI11_INCLUDE_DIR CLI/CLI.hpp ${ARGN})
  find_path(ERGODYN_TOML_INCLUDE_DIR toml++/toml.h ${ARGN})
endmacro()

ergodyn_find_parsers()
if(NOT ERGODYN_CLI11_INCLUDE_DIR OR NOT ERGODYN_TOML_INCLUDE_DIR)
  set(ergodyn_downloads "$ENV{ERGODYN_DOWNLOADS}")
  if(PROJECT_NAME STREQUAL "ergodyn" AND ERGODYN_KOKKOS_FALLBACK) # a preset, which may download
    if(NOT ergodyn_downloads)
      set(ergodyn_downloads "${PROJECT_SOURCE_DIR}/build/deps/downloads")
    endif()
    execute_process(COMMAND bash -c [[source "$0" && download_parsers "$(realpath -m "$1")"]]
                            "${CMAKE_CURRENT_LIST_DIR}/downloads.sh" "${ergodyn_downloads}")
  endif()
  if(EXISTS "${ergodyn_downloads}/parsers.tar.gz")
    file(ARCHIVE_EXTRACT INPUT "${ergodyn_downloads}/parsers.tar.gz" DESTINATION "${CMAKE_CURRENT_BINARY_DIR}/deps")
    ergodyn_find_parsers(PATHS "${CMAKE_CURRENT_BINARY_DIR}/deps/include")
  endif()
endif()
if(NOT ERGODYN_CLI11_INCLUDE_DIR OR NOT ERGODYN_TOML_INCLUDE_DIR)
  return()
endif()

if(NOT TARGET ergodyn::workload) # a project may find the package twice
  # These sources need no Kokkos, and so no nvcc. Speed does not matter in them, and the parsers
  # compile in half the time without optimisation.
  ergodyn_add_compiled(flags flags.cpp launcher.cpp plot.cpp program.cpp toml.cpp)
  target_include_directories(ergodyn_flags SYSTEM PRIVATE "${ERGODYN_CLI11_INCLUDE_DIR}" "${ERGODYN_TOML_INCLUDE_DIR}")
  target_compile_options(ergodyn_flags PRIVATE -O0)
  ergodyn_embed_text(ergodyn_flags plotting_module "${ergodyn_include_dir}/ergodyn/driver/detail/plotting.py")
  ergodyn_set_plot(ergodyn_flags "${ergodyn_include_dir}/ergodyn/driver/detail/default_plot.py")

  ergodyn_add_compiled(workload command.cpp workload.cpp)
  target_link_libraries(ergodyn_workload PUBLIC ergodyn::energy ergodyn_flags)
  add_library(ergodyn::workload ALIAS ergodyn_workload)
endif()

if(TARGET ergodyn::hdf5 AND NOT TARGET ergodyn::driver)
  ergodyn_add_compiled(driver driver.cpp)
  target_link_libraries(ergodyn_driver PUBLIC ergodyn::hdf5 ergodyn_flags)
  if(TARGET ergodyn::mpi)
    target_link_libraries(ergodyn_driver PRIVATE ergodyn::mpi)
    target_compile_definitions(ergodyn_driver PRIVATE ERGODYN_DRIVER_MPI)
  endif()
  add_library(ergodyn::driver ALIAS ergodyn_driver)
endif()
