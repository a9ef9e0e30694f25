# Tests of one file each, steered by comment lines in that file:
#   // flags: -fno-rtti     more compiler flags
#   // needs: simde/x.h     skipped where that header is missing
#   // expect: REGEX        the program, or the compiler, must print a match
include(CheckCXXCompilerFlag)

set(inkling_expect_script "${CMAKE_CURRENT_LIST_DIR}/expect.cmake")

function(inkling_read_directive variable source directive)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(STRINGS "${source}" lines REGEX "^// ${directive}: ")
  list(TRANSFORM lines REPLACE "^// ${directive}: " "")
  list(JOIN lines " " words)
  separate_arguments(words UNIX_COMMAND "${words}")
  set(${variable} "${words}" PARENT_SCOPE)
endfunction()

function(inkling_add_skipped_test name reason)
  message(NOTICE "inkling: the test ${name} is skipped: ${reason}")
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped")
endfunction()

# A program with its own main. Exit status 77 means that it skipped itself.
function(inkling_add_standalone_test source)
  cmake_path(GET source STEM stem)
  set(name standalone/${stem})
  inkling_read_directive(flags "${source}" flags)
  inkling_read_directive(headers "${source}" needs)
  inkling_read_directive(expected "${source}" expect)

  foreach(header IN LISTS headers)
    unset(header_path)
    find_file(header_path "${header}" PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES} NO_DEFAULT_PATH
              NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
    if(NOT header_path)
      inkling_add_skipped_test(${name} "<${header}> is not installed")
      return()
    endif()
  endforeach()
  foreach(flag IN LISTS flags)
    if(MSVC OR flag MATCHES "^-m") # flags of one CPU or compiler
      string(MAKE_C_IDENTIFIER "INKLING_HAS${flag}" accepted)
      check_cxx_compiler_flag(${flag} ${accepted})
      if(NOT ${accepted} OR CMAKE_CROSSCOMPILING_EMULATOR)
        inkling_add_skipped_test(${name} "${flag} is not for this compiler or CPU")
        return()
      endif()
    endif()
  endforeach()

  set(program standalone_${stem})
  add_executable(${program} "${source}")
  target_link_libraries(${program} PRIVATE inkling_test_program)
  target_compile_options(${program} PRIVATE ${flags})
  if(expected STREQUAL "")
    add_test(NAME ${name} COMMAND ${program})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  else()
    add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${source}" -P "${inkling_expect_script}" --
                                  ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:${program}>")
  endif()
endfunction()

# A file that the compiler must refuse, with the expected words.
function(inkling_add_compile_fail_test source)
  cmake_path(GET source STEM stem)
  if(MSVC)
    inkling_add_skipped_test(compile_fail/${stem} "it expects the messages of GCC or Clang")
    return()
  endif()
  inkling_read_directive(flags "${source}" flags)
  separate_arguments(build_flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
  set(folders "$<TARGET_PROPERTY:inkling_test_program,INTERFACE_INCLUDE_DIRECTORIES>")
  add_test(NAME compile_fail/${stem} COMMAND_EXPAND_LISTS
           COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${source}" -DMUST_FAIL=ON -P "${inkling_expect_script}" --
                   "${CMAKE_CXX_COMPILER}" ${CMAKE_CXX${CMAKE_CXX_STANDARD}_STANDARD_COMPILE_OPTION} ${build_flags}
                   ${flags} "-I$<JOIN:${folders},;-I>" -fsyntax-only "${source}")
endfunction()
