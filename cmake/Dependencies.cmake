# Everything is linked statically, so that the binary needs only the C library.
add_library(ctxfold_dependencies INTERFACE)

function(link_static name header)
  find_library(${name}_ARCHIVE NAMES lib${name}.a REQUIRED)
  find_path(${name}_HEADERS ${header} REQUIRED)
  target_link_libraries(ctxfold_dependencies INTERFACE ${${name}_ARCHIVE})
  target_include_directories(ctxfold_dependencies SYSTEM INTERFACE ${${name}_HEADERS})
endfunction()

link_static(boost_json boost/json.hpp)
link_static(boost_container boost/container/pmr/memory_resource.hpp)
link_static(brotlidec brotli/decode.h)
link_static(brotlicommon brotli/types.h)
link_static(gumbo gumbo.h)
link_static(re2 re2/re2.h)
link_static(sodium sodium.h)
link_static(sqlite3 sqlite3.h)
link_static(utf8proc utf8proc.h)
link_static(xxhash xxhash.h)
link_static(z zlib.h)
link_static(zstd zstd.h)

find_path(rapidjson_HEADERS rapidjson/reader.h REQUIRED)
target_include_directories(ctxfold_dependencies SYSTEM INTERFACE ${rapidjson_HEADERS})

find_package(Threads REQUIRED)
target_link_libraries(ctxfold_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
