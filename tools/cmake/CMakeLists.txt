include(CMakePackageConfigHelpers)
write_basic_package_version_file(KernportConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT KernportTargets NAMESPACE Kernport:: DESTINATION lib/cmake/Kernport)
install(FILES KernportConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/KernportConfigVersion.cmake
  DESTINATION lib/cmake/Kernport)

configure_file(kernport.pc.in kernport.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kernport.pc DESTINATION lib/pkgconfig)
