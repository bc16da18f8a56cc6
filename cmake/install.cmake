include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/ergodyn)
configure_package_config_file(cmake/ergodynConfig.cmake.in ergodynConfig.cmake INSTALL_DESTINATION ${package_dir})
# Every release keeps the interface of those before it.
write_basic_package_version_file(ergodynConfigVersion.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(TARGETS ergodyn EXPORT ergodynTargets)
install(EXPORT ergodynTargets NAMESPACE ergodyn:: DESTINATION ${package_dir})
install(DIRECTORY include/ergodyn TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/ergodynConfig.cmake ${PROJECT_BINARY_DIR}/ergodynConfigVersion.cmake
              cmake/components.cmake DESTINATION ${package_dir})
install(FILES LICENSE TYPE DOC)
