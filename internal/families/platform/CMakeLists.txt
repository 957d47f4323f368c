find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)

# The shared libarchive brings a dozen other libraries. Of the static one only the tar and zip readers are linked, and
# the zip reader needs the two decompressors after it.
find_library(ARCHIVE_LIBRARY libarchive.a REQUIRED)
find_library(BZIP2_LIBRARY libbz2.a REQUIRED)
find_library(LZMA_LIBRARY liblzma.so.5 REQUIRED)

trimtab_library(platform ${CMAKE_CURRENT_SOURCE_DIR} PUBLIC daemon
  PRIVATE ${ARCHIVE_LIBRARY} ${BZIP2_LIBRARY} ${LZMA_LIBRARY} ${RE2_LIBRARY} OpenSSL::Crypto ZLIB::ZLIB zstd::libzstd_shared)

# Three compilations, since one would be the longest of the build by far.
set_target_properties(platform PROPERTIES UNITY_BUILD_MODE GROUP)
get_target_property(sources platform SOURCES)
foreach(source IN LISTS sources)
  set(group controller)
  if(source MATCHES "/platform/(source|api|cue)/")
    set(group modules)
  elseif(source MATCHES "/platform/(helm|render|cli)/")
    set(group rendering)
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()

# Each file below config/modules and config/kit becomes a row of a table in embedded.cpp.
set(config ${PROJECT_SOURCE_DIR}/config)
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${config} ${config}/modules/*.cue ${config}/kit/*)
foreach(path IN LISTS embedded)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${config}/${path})
  file(READ ${config}/${path} text)
  string(APPEND rows "{\"${path}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(CONFIGURE OUTPUT embedded_files.inc CONTENT "@rows@" @ONLY)
target_include_directories(platform PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
