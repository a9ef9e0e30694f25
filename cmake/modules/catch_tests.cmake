# Catch2 tests: one program for each folder of tests/, and one ctest for each file.

# Defines inkling_test_support, and inkling_test_pch, whose precompiled header every test program reuses.
function(inkling_add_test_support)
  inkling_require_catch2(catch2_major)

  file(GLOB shared_headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/inkling/core/*.hpp"
       "${PROJECT_SOURCE_DIR}/include/inkling/simd/*.hpp")
  file(CONFIGURE OUTPUT empty.cpp CONTENT "")
  add_library(inkling_test_pch OBJECT "${CMAKE_CURRENT_BINARY_DIR}/empty.cpp")
  target_link_libraries(inkling_test_pch PRIVATE inkling_test_program inkling::catch2)
  target_precompile_headers(inkling_test_pch PRIVATE <algorithm> <atomic> <fstream> <list> <map> <numeric> <set>
                            <sstream> <thread> <unordered_map> <unordered_set> support/catch.hpp ${shared_headers})
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS)
    set_target_properties(inkling_test_pch PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()

  file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main[.]cpp$")
  add_library(inkling_test_support STATIC ${sources})
  target_link_libraries(inkling_test_support PUBLIC inkling_test_program inkling::catch2)
  target_precompile_headers(inkling_test_support REUSE_FROM inkling_test_pch)
  inkling_unity(inkling_test_support)

  if(catch2_major EQUAL 2)
    add_library(inkling_test_main STATIC support/main.cpp)
    target_link_libraries(inkling_test_main PRIVATE inkling_test_program inkling::catch2)
    set_target_properties(inkling_test_main PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # all of it is Catch2's code
    if(NOT MSVC)
      target_compile_options(inkling_test_main PRIVATE -O0 -g0 -fno-sanitize=undefined)
    endif()
    target_link_libraries(inkling_test_support PUBLIC inkling_test_main)
  endif()
endfunction()

# Registers the cases of `source`, which are linked into `program`.
function(inkling_register_catch_file program folder source)
  cmake_path(GET source STEM stem)
  string(REGEX REPLACE "_test$" "" name "${folder}/${stem}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" text)
  string(REGEX MATCHALL "TEST_CASE[A-Z_]*[(]" cases "${text}")
  string(REGEX MATCHALL "[.]large[]\"[][^\n]*\"" large_cases "${text}")
  string(REGEX REPLACE "[][]" "" large_cases "${large_cases}") # brackets would glue the list's items together
  list(LENGTH cases case_count)
  list(LENGTH large_cases large_count)

  # A filter that matches no case must fail: Catch2 3 does so by itself, Catch2 2 only says so.
  set(no_case_ran FAIL_REGULAR_EXPRESSION "No test cases matched|No tests ran")
  if(large_count EQUAL 0 OR case_count GREATER large_count)
    add_test(NAME ${name} COMMAND ${program} --filenames-as-tags "[#${stem}]~[.]")
    set_tests_properties(${name} PROPERTIES ${no_case_ran})
  endif()
  if(INKLING_LARGE_TESTS AND large_count GREATER 0)
    add_test(NAME ${name}/large COMMAND ${program} --filenames-as-tags "[#${stem}][large]")
    set_tests_properties(${name}/large PROPERTIES ${no_case_ran} LABELS large)
  endif()
endfunction()

function(inkling_add_catch_tests)
  inkling_add_test_support()
  foreach(source IN LISTS ARGN)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set(program ${folder}_tests)
    if(NOT TARGET ${program})
      add_executable(${program})
      target_link_libraries(${program} PRIVATE inkling_test_support)
      target_precompile_headers(${program} REUSE_FROM inkling_test_pch)
      inkling_unity(${program})
    endif()
    target_sources(${program} PRIVATE "${source}")
    inkling_register_catch_file(${program} ${folder} "${source}")
  endforeach()
endfunction()
