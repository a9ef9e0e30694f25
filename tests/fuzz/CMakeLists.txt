# NAME_fuzz.cpp makes the libFuzzer program NAME_fuzz. The fuzz preset supplies the sanitizers.
add_library(inkling_exercise STATIC ../support/exercise.cpp)
target_link_libraries(inkling_exercise PUBLIC inkling_program)
target_include_directories(inkling_exercise PUBLIC ..)
target_compile_definitions(inkling_exercise PUBLIC "INKLING_TEST_DIR=\"${PROJECT_SOURCE_DIR}/tests\"")
target_compile_options(inkling_exercise PUBLIC -fsanitize=fuzzer-no-link)
if(INKLING_BUILD_TESTS)
  set_target_properties(inkling_exercise PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # the tests list it already
endif()

inkling_glob(sources *_fuzz.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE inkling_exercise)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
