# cmake -DSOURCE=FILE [-DMUST_FAIL=ON] -P expect.cmake -- COMMAND...
# Passes if the command's output matches every `// expect: REGEX` line of FILE. Unlike PASS_REGULAR_EXPRESSION, this
# lets the command abort, and can insist that it fails.
cmake_minimum_required(VERSION 3.21)

math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE ${last})
  if(past_separator)
    list(APPEND command "${CMAKE_ARGV${index}}")
  elseif(CMAKE_ARGV${index} STREQUAL "--")
    set(past_separator ON)
  endif()
endforeach()

set(ENV{LC_ALL} C)
execute_process(COMMAND ${command} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
message(NOTICE "${output}")
if(MUST_FAIL AND status EQUAL 0)
  message(FATAL_ERROR "the command succeeded, and should have failed")
endif()

file(STRINGS "${SOURCE}" lines REGEX "^// expect: ")
if(NOT lines)
  message(FATAL_ERROR "${SOURCE} has no '// expect: REGEX' line")
endif()
foreach(line IN LISTS lines)
  string(REGEX REPLACE "^// expect: " "" pattern "${line}")
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "the output does not match: ${pattern}")
  endif()
endforeach()
