# The program that `make fuzz` runs. It is a project of its own because it needs clang. Only the parsers are compiled.
# What their files need for sockets and child processes stays unresolved, so no input can reach either.
cmake_minimum_required(VERSION 3.25)
project(trimtab_fuzz LANGUAGES CXX)

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
find_package(LibArchive REQUIRED)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(SET internal NORMALIZE ${PROJECT_SOURCE_DIR}/../../internal)
set(parsers
  base/field base/hash base/json base/schedule base/system base/text base/time base/yaml_reader base/yaml_writer net/url
  kube/names kube/object kube/status kube/watcher
  runtime/apply/drift runtime/apply/field_set runtime/apply/managed_fields runtime/apply/merge
  families/platform/api/defaults families/platform/api/renames families/platform/api/rules
  families/platform/api/schema_change families/platform/api/spelling
  families/platform/cue/attributes families/platform/cue/constraints families/platform/cue/cue_scanner
  families/platform/cue/cue_syntax families/platform/cue/references families/platform/cue/schema
  families/platform/cue/shape
  families/platform/source/archive families/platform/source/compression families/platform/source/git
  families/platform/source/oci families/platform/source/registry_login families/platform/source/snapshot
  families/platform/source/tree
  families/spawner/api/repository)
list(TRANSFORM parsers REPLACE ".+" "${internal}/\\0.cpp")
file(GLOB sources CONFIGURE_DEPENDS *.cpp ${internal}/families/spawner/gotemplate/*.cpp)

add_executable(fuzzer ${sources} ${parsers})
target_include_directories(fuzzer PRIVATE ${internal})
target_precompile_headers(fuzzer PRIVATE <nlohmann/json.hpp> <fmt/format.h> <chrono> <expected> <filesystem> <ranges>)
target_compile_definitions(fuzzer PRIVATE JSON_USE_IMPLICIT_CONVERSIONS=0 FMT_SHARED _GLIBCXX_ASSERTIONS)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE ${sanitizers} -O1 -gline-tables-only -w -ffunction-sections -fdata-sections)
target_link_options(fuzzer PRIVATE ${sanitizers} -no-pie LINKER:--unresolved-symbols=ignore-in-object-files)
target_link_libraries(fuzzer PRIVATE fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto yaml-cpp::yaml-cpp ZLIB::ZLIB
  zstd::libzstd_shared LibArchive::LibArchive)
