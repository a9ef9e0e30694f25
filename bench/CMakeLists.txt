inkling_require_benchmark()

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
inkling_glob(sources */*_bench.cpp)
inkling_find_leveldb()
if(NOT TARGET inkling::leveldb)
  message(NOTICE "inkling: LevelDB (Debian: libleveldb-dev) was not found; its benchmark rows are left out")
  list(FILTER sources EXCLUDE REGEX "/leveldb_policy_bench[.]cpp$")
endif()
add_executable(inkling_bench ${support} ${sources})
target_include_directories(inkling_bench PRIVATE . ../tests) # for the seeded key generators
target_link_libraries(inkling_bench PRIVATE inkling_program benchmark::benchmark)
inkling_unity(inkling_bench)

if(TARGET inkling::leveldb)
  target_link_libraries(inkling_bench PRIVATE inkling::leveldb)
  set_source_files_properties(membership/leveldb_policy_bench.cpp PROPERTIES
    INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/docs/examples"
    COMPILE_OPTIONS -fno-rtti) # as LevelDB's own build has it
endif()

add_executable(filter_map EXCLUDE_FROM_ALL filter_map.cpp) # the data of the plots in docs/guide/choosing.md
target_include_directories(filter_map PRIVATE . ../tests)
target_link_libraries(filter_map PRIVATE inkling_program)

find_path(INKLING_BOOST_DIR boost/bloom.hpp DOC "The include folder of Boost 1.89 or later")
if(INKLING_BOOST_DIR)
  target_include_directories(inkling_bench SYSTEM PRIVATE "${INKLING_BOOST_DIR}")
  target_compile_definitions(inkling_bench PRIVATE INKLING_BENCH_BOOST=1)
else()
  message(NOTICE "inkling: Boost.Bloom (Boost 1.89 or later) was not found; its benchmark rows are left out")
  target_compile_definitions(inkling_bench PRIVATE INKLING_BENCH_BOOST=0)
endif()
