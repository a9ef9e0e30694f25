# Finds xxHash, for both the build and the installed package. Upstream, Conan and vcpkg ship a CMake package; Debian and
# conda-forge do not, and the header alone is enough.

# Sets `variable` to the version of the xxhash.h in `folder`, as the compiler reports it.
function(inkling_xxhash_header_version variable folder)
  set(probe "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/inkling_xxhash")
  file(CONFIGURE OUTPUT "${probe}/version.cpp" @ONLY CONTENT [[
#include "@folder@/xxhash.h"
#define QUOTED(word) #word
#define TEXT_OF(macro) QUOTED(macro)
#pragma message("xxHash " TEXT_OF(XXH_VERSION_MAJOR) "." TEXT_OF(XXH_VERSION_MINOR) "." TEXT_OF(XXH_VERSION_RELEASE))
]])
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  try_compile(INKLING_XXHASH_COMPILES "${probe}/build" "${probe}/version.cpp" OUTPUT_VARIABLE messages)
  string(REGEX MATCH "xxHash ([0-9]+[.][0-9]+[.][0-9]+)" found "${messages}")
  set(${variable} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

# Defines inkling::xxhash if xxHash is installed. If it is too old, sets `refusal_variable` to a message instead.
function(inkling_find_xxhash refusal_variable)
  set(${refusal_variable} "" PARENT_SCOPE)
  if(TARGET inkling::xxhash)
    return()
  endif()
  if(NOT TARGET xxHash::xxhash AND NOT INKLING_XXHASH_DIR)
    find_package(xxHash CONFIG QUIET)
  endif()

  if(TARGET xxHash::xxhash)
    set(version "${xxHash_VERSION}") # a parent project's own target has none, and core/detail/xxhash.hpp checks it
    set(place "${xxHash_DIR}")
  else()
    find_path(INKLING_XXHASH_DIR xxhash.h DOC "The folder that holds xxhash.h")
    if(NOT INKLING_XXHASH_DIR)
      return()
    endif()
    set(version "")
    set(place "${INKLING_XXHASH_DIR}")
    if(CMAKE_CXX_COMPILER_LOADED)
      inkling_xxhash_header_version(version "${place}")
    endif()
  endif()
  if(version AND version VERSION_LESS 0.8.1)
    set(${refusal_variable} "inkling needs xxHash 0.8.1 or later, and found ${version} in ${place}. \
Install a newer one, and set INKLING_XXHASH_DIR to the folder of its xxhash.h." PARENT_SCOPE)
    return()
  endif()

  add_library(inkling::xxhash INTERFACE IMPORTED)
  if(TARGET xxHash::xxhash)
    target_link_libraries(inkling::xxhash INTERFACE xxHash::xxhash)
  else()
    target_include_directories(inkling::xxhash INTERFACE "${INKLING_XXHASH_DIR}")
  endif()
endfunction()
