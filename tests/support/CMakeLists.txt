# inkling_test_support has the shared laws, compiled once for all structures, and Catch2's main.
# inkling_test_pch has the precompiled header that every test program reuses.

file(GLOB shared_headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/inkling/core/*.hpp"
     "${PROJECT_SOURCE_DIR}/include/inkling/simd/*.hpp")
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(inkling_test_pch OBJECT "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
target_link_libraries(inkling_test_pch PRIVATE inkling_test_program inkling::catch2)
target_precompile_headers(inkling_test_pch PRIVATE <algorithm> <atomic> <fstream> <list> <map> <numeric> <set>
                          <sstream> <thread> <unordered_map> <unordered_set> catch.hpp ${shared_headers})
if(CMAKE_DISABLE_PRECOMPILE_HEADERS)
  set_target_properties(inkling_test_pch PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main[.]cpp$")
add_library(inkling_test_support STATIC ${sources})
target_link_libraries(inkling_test_support PUBLIC inkling_test_program inkling::catch2)
target_precompile_headers(inkling_test_support REUSE_FROM inkling_test_pch)
inkling_unity(inkling_test_support)

if(NOT catch2_has_main)
  add_library(inkling_test_main STATIC main.cpp)
  target_link_libraries(inkling_test_main PRIVATE inkling_test_program inkling::catch2)
  set_target_properties(inkling_test_main PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # all of it is Catch2's code
  if(NOT MSVC)
    target_compile_options(inkling_test_main PRIVATE -O0 -g0 -fno-sanitize=undefined)
  endif()
  target_link_libraries(inkling_test_support PUBLIC inkling_test_main)
endif()
