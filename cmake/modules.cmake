option(SPILLWAY_WERROR "Treat compiler warnings as errors" OFF)
include(CMakeDependentOption)
cmake_dependent_option(SPILLWAY_LTO "Optimise the request path at link time" ON
                       "CMAKE_CXX_COMPILER_ID STREQUAL GNU" OFF)
# GCC would otherwise do it for every test program that links one of those modules.
add_link_options($<$<BOOL:${SPILLWAY_LTO}>:-fno-lto>)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${SPILLWAY_WERROR}>:-Werror>)

# Builds every source file of the calling folder as spillway_NAME. The other arguments go to
# target_link_libraries.
function(spillway_module name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(spillway_${name} STATIC ${sources})
  target_include_directories(spillway_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(spillway_${name} ${ARGN})
endfunction()

# Optimises the named modules as one when `program` is linked. A request passes through hundreds of
# small functions, and each return after a system call is slow, so far more is inlined than usual.
# The objects also hold ordinary code, so that the tests link quickly.
function(spillway_optimise_together program)
  set(options -flto=auto -O3 --param=max-inline-insns-auto=300 --param=max-inline-insns-single=400
              --param=inline-unit-growth=200 --param=large-function-growth=400)
  foreach(name IN LISTS ARGN)
    target_compile_options(spillway_${name} PRIVATE ${options} -ffat-lto-objects)
  endforeach()
  target_link_options(${program} PRIVATE ${options})
endfunction()

# Builds tests/NAME as NAME_tests, which may also include the module's private headers.
function(spillway_module_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${name}_tests PRIVATE SPILLWAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name}_tests PRIVATE -O1)
  target_link_libraries(${name}_tests PRIVATE spillway_${name} GTest::gmock GTest::gtest_main
                                              rapidcheck ${ARGN})
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST
                       PROPERTIES ENVIRONMENT RC_PARAMS=seed=1 TIMEOUT 300)
endfunction()
