file(INSTALL "$ENV{INKLING_XXHASH_HEADER}" DESTINATION "${CURRENT_PACKAGES_DIR}/include")
file(WRITE "${CURRENT_PACKAGES_DIR}/share/xxhash/copyright" "See the top of xxhash.h.\n")
file(WRITE "${CURRENT_PACKAGES_DIR}/share/xxhash/xxHashConfig.cmake" [[
add_library(xxHash::xxhash INTERFACE IMPORTED)
target_include_directories(xxHash::xxhash INTERFACE "${CMAKE_CURRENT_LIST_DIR}/../../include")
]])
file(WRITE "${CURRENT_PACKAGES_DIR}/share/pkgconfig/libxxhash.pc" [[
prefix=${pcfiledir}/../..
Name: xxhash
Description: A stand-in
Version: 0.8.1
Cflags: -I${prefix}/include
]])
