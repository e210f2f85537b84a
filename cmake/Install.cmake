include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS ctxfold COMPONENT engine)
install(TARGETS ctxfold_library)
install(FILES ${third_party_archive} TYPE LIB)
install(DIRECTORY include/ctxfold TYPE INCLUDE)
install(FILES LICENSE THIRD_PARTY_NOTICES.md TYPE DOC)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ctxfold)
configure_package_config_file(cmake/ctxfoldConfig.cmake.in ctxfoldConfig.cmake
  INSTALL_DESTINATION ${config_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(ctxfoldConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ctxfoldConfig.cmake ${PROJECT_BINARY_DIR}/ctxfoldConfigVersion.cmake
  DESTINATION ${config_folder})
