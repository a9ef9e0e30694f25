# The vcpkg port, which builds the checkout that it lies in. In a registry, vcpkg_from_github sets SOURCE_PATH.
# It lies beside the headers because vcpkg's binary cache knows a port only by the files in the port's own folder, and
# follows no link out of it. Anywhere else, the cache would hand back old headers after a change.
file(REAL_PATH "${CURRENT_PORT_DIR}" port_dir)
cmake_path(GET port_dir PARENT_PATH SOURCE_PATH)

set(VCPKG_BUILD_TYPE release) # header-only

vcpkg_cmake_configure(SOURCE_PATH "${SOURCE_PATH}" OPTIONS -DINKLING_FETCH=OFF)
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH share/cmake/inkling)
vcpkg_fixup_pkgconfig()

file(REMOVE_RECURSE "${CURRENT_PACKAGES_DIR}/share/doc")
file(WRITE "${CURRENT_PACKAGES_DIR}/share/${PORT}/usage" [[
inkling provides CMake targets:

  find_package(inkling CONFIG REQUIRED)
  target_link_libraries(main PRIVATE inkling::inkling)
]])
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
