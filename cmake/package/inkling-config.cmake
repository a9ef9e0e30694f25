include("${CMAKE_CURRENT_LIST_DIR}/inkling-xxhash.cmake")
if(NOT TARGET inkling::xxhash)
  set(inkling_FOUND FALSE)
  set(inkling_NOT_FOUND_MESSAGE
      "inkling needs xxhash.h: install libxxhash-dev (Debian) or xxhash-devel (Fedora), or set INKLING_XXHASH_DIR")
  return()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/inkling-targets.cmake")
