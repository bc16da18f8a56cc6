include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/ergodyn)
configure_package_config_file(cmake/ergodynConfig.cmake.in ergodynConfig.cmake INSTALL_DESTINATION ${package_dir})
# Every release keeps the interface of those before it.
write_basic_package_version_file(ergodynConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(TARGETS ergodyn EXPORT ergodynTargets)
install(EXPORT ergodynTargets NAMESPACE ergodyn:: DESTINATION ${package_dir})
install(DIRECTORY include/ergodyn TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/ergodynConfig.cmake ${PROJECT_BINARY_DIR}/ergodynConfigVersion.cmake
              cmake/components.cmake cmake/driver.cmake cmake/gpu_limits.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)

if(PROJECT_IS_TOP_LEVEL) # an enclosing project has its own CPack settings
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME ergodyn-${PROJECT_VERSION})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  include(CPack)
  # No package_source, which would pack build/ and every run's output; `git archive` does that job.
  file(REMOVE ${PROJECT_BINARY_DIR}/CPackSourceConfig.cmake)
endif()
