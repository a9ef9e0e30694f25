# Defines inkling::xxhash if xxHash is installed. Both the build and the installed package use this file.
# Upstream, Conan and vcpkg ship a CMake package; Debian and conda-forge do not, and the header alone is enough.
if(TARGET inkling::xxhash)
  return()
endif()
if(NOT TARGET xxHash::xxhash AND NOT INKLING_XXHASH_DIR)
  find_package(xxHash CONFIG QUIET)
endif()

if(TARGET xxHash::xxhash)
  add_library(inkling::xxhash INTERFACE IMPORTED)
  target_link_libraries(inkling::xxhash INTERFACE xxHash::xxhash)
else()
  find_path(INKLING_XXHASH_DIR xxhash.h DOC "The folder that holds xxhash.h")
  if(INKLING_XXHASH_DIR)
    add_library(inkling::xxhash INTERFACE IMPORTED)
    target_include_directories(inkling::xxhash INTERFACE "${INKLING_XXHASH_DIR}")
  endif()
endif()
