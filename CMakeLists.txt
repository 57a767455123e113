cmake_minimum_required(VERSION 3.25)
project(spillway VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(CTest)
include(cmake/dependencies.cmake)
include(cmake/modules.cmake)
include(cmake/web.cmake)

foreach(module IN ITEMS limit http overload host routing admission config io transport telemetry
                       proxy cluster envoy admin simulate sentinel app)
  add_subdirectory(src/${module})
endforeach()

if(SPILLWAY_LTO)
  spillway_optimise_together(spillway limit http overload routing admission io transport proxy)
endif()

include(cmake/packaging.cmake)

if(SPILLWAY_FUZZ)
  add_subdirectory(tests/fuzz)
elseif(BUILD_TESTING)
  add_subdirectory(tests)
  add_subdirectory(bench/micro)
endif()
