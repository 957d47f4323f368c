cmake_minimum_required(VERSION 3.25)
project(trimtab VERSION 0.3.0 LANGUAGES CXX)

set(TRIMTAB_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")
option(TRIMTAB_TESTS "Build the tests" ON)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(httplib REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)

include(cmake/targets.cmake)

# Each folder links only what it may use.
trimtab_library(base internal/base
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json OpenSSL::SSL Threads::Threads
  PRIVATE ${LZ4_LIBRARY} spdlog::spdlog_header_only yaml-cpp::yaml-cpp)
trimtab_library(net internal/net PUBLIC base PRIVATE httplib::httplib)
trimtab_library(kube internal/kube PUBLIC net)
trimtab_library(runtime internal/runtime PUBLIC kube PRIVATE prometheus-cpp::core)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS config/kinds.yaml)
file(READ config/kinds.yaml kinds_table)
file(CONFIGURE OUTPUT kinds/table.inc CONTENT "R\"yaml(@kinds_table@)yaml\"" @ONLY)
target_include_directories(runtime PRIVATE ${PROJECT_BINARY_DIR}/kinds)
trimtab_library(admission internal/admission PUBLIC runtime)
trimtab_library(daemon internal/daemon PUBLIC admission PRIVATE CLI11::CLI11)
target_compile_definitions(daemon PRIVATE TRIMTAB_VERSION="${PROJECT_VERSION}")

# A family is a folder of internal/families with a CMakeLists.txt of its own.
file(GLOB family_lists CONFIGURE_DEPENDS internal/families/*/CMakeLists.txt)
foreach(list IN LISTS family_lists)
  cmake_path(GET list PARENT_PATH folder)
  cmake_path(GET folder FILENAME family)
  add_subdirectory(${folder})
  list(APPEND TRIMTAB_FAMILIES ${family})
endforeach()

trimtab_library(inspect internal/inspect PUBLIC daemon)

# The linker keeps the first copy of a template, so the layers that are compiled for speed come first.
trimtab_executable(trimtab cmd/trimtab PRIVATE base net kube runtime daemon inspect ${TRIMTAB_FAMILIES})
include(cmake/embed_manifests.cmake)
if(NOT TRIMTAB_SANITIZE)  # a sanitizer brings its own allocator
  find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
  target_link_libraries(trimtab PRIVATE ${JEMALLOC_LIBRARY})
endif()

file(GLOB_RECURSE layered_files CONFIGURE_DEPENDS internal/*.cpp internal/*.hpp)
add_custom_command(OUTPUT layers.checked DEPENDS ${layered_files} cmake/layers.cmake COMMENT "Checking the layers"
  COMMAND ${CMAKE_COMMAND} -D ROOT=${PROJECT_SOURCE_DIR}/internal -P ${PROJECT_SOURCE_DIR}/cmake/layers.cmake
  COMMAND ${CMAKE_COMMAND} -E touch layers.checked)
target_sources(trimtab PRIVATE layers.checked)

# The time goes into the layers below these, and mapped code is resident memory.
foreach(target inspect daemon admission ${TRIMTAB_FAMILIES})
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-Os>)
endforeach()

if(TRIMTAB_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
