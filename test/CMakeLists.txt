find_package(Catch2 3 REQUIRED)
include(Catch)

add_compile_options(-O0)  # the tests wait far more than they compute, and optimising them would double the build
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
trimtab_precompiled_header(test_header <catch2/catch_test_macros.hpp> <catch2/generators/catch_generators.hpp>
  <catch2/matchers/catch_matchers_string.hpp>)
set(TRIMTAB_HEADER test_header)

trimtab_library(support support PUBLIC daemon Catch2::Catch2WithMain)

# The real daemon with a family made for testing the runtime.
trimtab_executable(widget_operator widget PRIVATE daemon)
target_sources(widget_operator PRIVATE ../cmd/trimtab/run.cpp ../cmd/trimtab/permissions.cpp)
target_include_directories(widget_operator PRIVATE ../cmd/trimtab)

# One executable for each part, from unit/<part> and integration/<part>. Its tests are named "<part>: <sentence>".
file(GLOB folders CONFIGURE_DEPENDS unit/* integration/*)
list(TRANSFORM folders REPLACE ".*/" "" OUTPUT_VARIABLE parts)
list(REMOVE_DUPLICATES parts)
foreach(part IN LISTS parts)
  trimtab_executable(${part}_tests unit/${part} PRIVATE support)
  trimtab_sources(${part}_tests integration/${part})
  if(part IN_LIST TRIMTAB_FAMILIES OR part STREQUAL inspect)
    target_link_libraries(${part}_tests PRIVATE ${part})
  endif()
  if(part STREQUAL runtime)
    add_dependencies(${part}_tests widget_operator)
  elseif(NOT part MATCHES "^(base|fuzz|kube)$")
    add_dependencies(${part}_tests trimtab)
  endif()
  catch_discover_tests(${part}_tests TEST_PREFIX "${part}: " DISCOVERY_MODE PRE_TEST
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 600)
endforeach()

# The targets of `make fuzz`, so that their corpus is replayed as a test.
trimtab_sources(fuzz_tests fuzz PRIVATE platform spawner)

# GitHub's stand-in, for the spawner's tests and, as a program, for its end-to-end scenario.
trimtab_library(github github/stand_in PUBLIC net)
trimtab_executable(github_stand_in github/program PRIVATE github daemon)
target_link_libraries(spawner_tests PRIVATE github)

# The fault sweep and the churn, which use the families' fixtures.
trimtab_executable(faults faults PRIVATE support github vm)
target_sources(faults PRIVATE integration/platform/fixture.cpp integration/spawner/fixture.cpp integration/vm/rig.cpp)
add_dependencies(faults trimtab)

trimtab_executable(walk walk PRIVATE support platform)
target_sources(walk PRIVATE integration/platform/fixture.cpp)
add_dependencies(walk trimtab)

trimtab_executable(conformance conformance PRIVATE support)
trimtab_executable(health health PRIVATE daemon)

# The benchmark shares the cores with what it measures, so it is optimised.
trimtab_executable(bench bench PRIVATE daemon sriov)
target_compile_options(bench PRIVATE $<$<CONFIG:Release>:-O1>)
add_dependencies(bench trimtab)
