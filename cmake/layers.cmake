# Fails the build when a folder includes one that comes after it, or a family includes another.
# Run as: cmake -D ROOT=<internal> -P layers.cmake
cmake_minimum_required(VERSION 3.25)

set(layers
  base net kube runtime/cache runtime/kinds runtime/apply runtime/engine admission daemon inspect/tree inspect/doctor
  families/nodetask families/sriov
  families/vm/api families/vm/lima families/vm/controller families/vm/cli families/vm
  families/platform/source families/platform/api families/platform/cue families/platform/helm
  families/platform/render families/platform/plan families/platform/controller families/platform/cli families/platform
  families/spawner/gotemplate families/spawner/api families/spawner/sources families/spawner/controller
  families/spawner/programs families/spawner/cli families/spawner)

# Sets `rank` to the place of the first layer that holds `path`, and `family` to the family that does, if any.
# A family that is not listed is one layer, and comes last.
function(locate path)
  string(REGEX MATCH "^families/[^/]+" family ${path})
  set(rank 0)
  foreach(layer IN LISTS layers)
    if(path MATCHES "^${layer}/")
      break()
    endif()
    math(EXPR rank "${rank} + 1")
  endforeach()
  return(PROPAGATE rank family)
endfunction()

file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/*.cpp ${ROOT}/*.hpp)
foreach(file IN LISTS files)
  locate(${file})
  set(own_rank ${rank})
  set(own_family ${family})
  file(STRINGS ${ROOT}/${file} includes REGEX "^#include \".*/.*\"")
  list(TRANSFORM includes REPLACE "^#include \"(.*)\".*" "\\1")
  foreach(include IN LISTS includes)
    locate(${include})
    if(rank GREATER own_rank OR (family AND own_family AND NOT family STREQUAL own_family))
      message(SEND_ERROR "internal/${file} may not include ${include}: see the order in cmake/layers.cmake")
    endif()
  endforeach()
endforeach()
