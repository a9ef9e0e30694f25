# Each dependency is taken from the machine, or else downloaded at a pinned release.

# Unpacks a release from GitHub into `<name>_SOURCE_DIR`, without adding it to the build.
function(inkling_fetch name repository tag sha256 debian_package)
  if(NOT INKLING_FETCH)
    message(FATAL_ERROR "inkling needs ${name}: install it (Debian: ${debian_package}), or set INKLING_FETCH=ON")
  endif()
  message(NOTICE "inkling: ${name} is not installed (Debian: ${debian_package}); fetching ${tag}")
  include(FetchContent)
  FetchContent_Declare(${name} URL "https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz"
                       URL_HASH SHA256=${sha256} SOURCE_SUBDIR no-such-folder)
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source_dir)
  set(${name}_SOURCE_DIR "${source_dir}" PARENT_SCOPE)
endfunction()

# Defines inkling::xxhash.
function(inkling_require_xxhash)
  include("${PROJECT_SOURCE_DIR}/cmake/package/inkling-xxhash.cmake")
  inkling_find_xxhash(refusal)
  if(refusal)
    message(FATAL_ERROR "${refusal}")
  elseif(NOT TARGET inkling::xxhash)
    inkling_fetch(xxhash Cyan4973/xxHash v0.8.3 aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80
                  libxxhash-dev)
    add_library(inkling::xxhash INTERFACE IMPORTED)
    target_include_directories(inkling::xxhash INTERFACE "${xxhash_SOURCE_DIR}")
  endif()
endfunction()

# Defines inkling::catch2, and sets `main_variable` to whether that brings a main. Catch2 2 comes first: being a single
# header, it also serves other CPUs and standard libraries.
function(inkling_require_catch2 main_variable)
  set(INKLING_CATCH2_VERSION "" CACHE STRING "2 or 3 to insist on that Catch2; empty for either")
  add_library(inkling::catch2 INTERFACE IMPORTED)
  find_path(INKLING_CATCH2_DIR catch2/catch.hpp DOC "The folder that holds Catch2 2's catch2/catch.hpp")
  if(INKLING_CATCH2_VERSION STREQUAL "3")
    find_package(Catch2 3 CONFIG REQUIRED)
  elseif(NOT INKLING_CATCH2_DIR AND NOT INKLING_CATCH2_VERSION)
    find_package(Catch2 3 CONFIG QUIET)
  endif()

  if(Catch2_FOUND)
    set(major 3)
    target_link_libraries(inkling::catch2 INTERFACE Catch2::Catch2WithMain)
    set(${main_variable} ON PARENT_SCOPE)
  else()
    set(major 2)
    if(NOT INKLING_CATCH2_DIR)
      inkling_fetch(catch2 catchorg/Catch2 v2.13.10 d54a712b7b1d7708bc7a819a8e6e47b2fde9536f487b89ccbca295072a7d9943
                    catch2)
      set(INKLING_CATCH2_DIR "${catch2_SOURCE_DIR}/single_include")
    endif()
    target_include_directories(inkling::catch2 INTERFACE "${INKLING_CATCH2_DIR}")
    # Its main takes as long to compile as a family's tests. Debian has it built, for the machine's own libstdc++.
    set(built_main "${INKLING_CATCH2_DIR}/../lib/libCatch2WithMain.a")
    if(EXISTS "${built_main}" AND NOT CMAKE_CXX_FLAGS MATCHES "-stdlib=|-m32|_GLIBCXX_(DEBUG|USE_CXX11_ABI)")
      target_link_libraries(inkling::catch2 INTERFACE "${built_main}")
      set(${main_variable} ON PARENT_SCOPE)
    endif()
  endif()
  target_compile_definitions(inkling::catch2 INTERFACE INKLING_CATCH2_MAJOR=${major})
endfunction()

# Defines benchmark::benchmark.
function(inkling_require_benchmark)
  find_package(benchmark 1.7 CONFIG QUIET)
  if(NOT benchmark_FOUND)
    inkling_fetch(benchmark google/benchmark v1.9.1 32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981
                  libbenchmark-dev)
    set(BENCHMARK_ENABLE_TESTING OFF)
    set(BENCHMARK_ENABLE_INSTALL OFF)
    set(BENCHMARK_ENABLE_WERROR OFF)
    set(CMAKE_COMPILE_WARNING_AS_ERROR OFF)
    add_subdirectory("${benchmark_SOURCE_DIR}" google-benchmark EXCLUDE_FROM_ALL)
    set_target_properties(benchmark PROPERTIES INTERFACE_SYSTEM_INCLUDE_DIRECTORIES "${benchmark_SOURCE_DIR}/include")
  endif()
endfunction()

# Defines inkling::leveldb, if there is a LevelDB that this build can link: its calls take std::string, so one that was
# built for another CPU or standard library will not do. Its own CMake package would also ask for Snappy's.
function(inkling_find_leveldb)
  if(CMAKE_CROSSCOMPILING OR WIN32)
    return()
  endif()
  find_path(INKLING_LEVELDB_DIR leveldb/filter_policy.h DOC "The include folder of LevelDB")
  find_library(INKLING_LEVELDB_LIBRARY leveldb DOC "LevelDB's library")
  if(NOT INKLING_LEVELDB_DIR OR NOT INKLING_LEVELDB_LIBRARY)
    return()
  endif()
  include(CheckCXXSourceCompiles)
  set(CMAKE_REQUIRED_INCLUDES "${INKLING_LEVELDB_DIR}")
  set(CMAKE_REQUIRED_LIBRARIES "${INKLING_LEVELDB_LIBRARY}")
  check_cxx_source_compiles("#include <leveldb/status.h>\nint main() { return leveldb::Status().ToString().empty(); }"
                            INKLING_LEVELDB_LINKS)
  if(INKLING_LEVELDB_LINKS)
    add_library(inkling::leveldb INTERFACE IMPORTED)
    target_include_directories(inkling::leveldb INTERFACE "${INKLING_LEVELDB_DIR}")
    target_link_libraries(inkling::leveldb INTERFACE "${INKLING_LEVELDB_LIBRARY}")
  endif()
endfunction()
