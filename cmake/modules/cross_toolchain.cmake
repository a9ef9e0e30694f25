# A toolchain file for Debian's cross compilers. INKLING_TRIPLET picks one, and its tests run under qemu or Wine.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES INKLING_TRIPLET)
string(REGEX REPLACE "-.*" "" CMAKE_SYSTEM_PROCESSOR "${INKLING_TRIPLET}")

if(INKLING_TRIPLET MATCHES "mingw")
  set(CMAKE_SYSTEM_NAME Windows)
  set(CMAKE_CXX_COMPILER ${INKLING_TRIPLET}-g++-posix)
  set(CMAKE_CROSSCOMPILING_EMULATOR wine)
else()
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_CXX_COMPILER ${INKLING_TRIPLET}-g++)
  string(REPLACE i686 i386 qemu_cpu "${CMAKE_SYSTEM_PROCESSOR}")
  set(CMAKE_CROSSCOMPILING_EMULATOR qemu-${qemu_cpu} ${INKLING_QEMU_ARGUMENTS})
endif()
set(CMAKE_EXE_LINKER_FLAGS_INIT -static) # so that the emulator needs none of the target's libraries

# xxHash and Catch2 2 are headers that suit any CPU. Links to just those keep the host's other headers out.
set(CMAKE_FIND_ROOT_PATH "${CMAKE_BINARY_DIR}/borrowed")
file(MAKE_DIRECTORY "${CMAKE_FIND_ROOT_PATH}/include")
foreach(header xxhash.h catch2)
  if(EXISTS /usr/include/${header})
    file(CREATE_LINK /usr/include/${header} "${CMAKE_FIND_ROOT_PATH}/include/${header}" SYMBOLIC)
  endif()
endforeach()
set(CMAKE_INCLUDE_PATH /include)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
