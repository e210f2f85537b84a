cmake_minimum_required(VERSION 3.25)

file(READ package.json package_json)
string(JSON package_version GET "${package_json}" version)
project(ctxfold VERSION ${package_version} LANGUAGES C CXX)

option(CTXFOLD_TESTS "Build the C++ tests" ON)
option(CTXFOLD_BENCH "Build the benchmarks" OFF)
option(CTXFOLD_FUZZ "Build the fuzzers" OFF)
option(CTXFOLD_UNITY "Compile each folder as one unit; OFF rebuilds less after an edit" ON)
option(CTXFOLD_WIDE_UNITS "Join most folders in one unit too, for a build that runs only once" $ENV{CI})
set(CTXFOLD_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER ${CCACHE})
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
include(cmake/Dependencies.cmake)
if(CCACHE)
  # So that another clone finds this one's objects.
  list(PREPEND CMAKE_C_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR})
  list(PREPEND CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR})
endif()

# On ARM, char is unsigned and multiply-adds are fused, and either could change a view.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsigned-char;-ffp-contract=off>")
include(third_party/hardening.cmake)
if(WIN32)
  enable_language(RC)
  set(manifest src/platform/windows/manifest.rc)
  add_compile_definitions(_WIN32_WINNT=0x0A00 NOMINMAX WIN32_LEAN_AND_MEAN)
  # GCC does not align the stack for AVX on Windows.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj,-muse-unaligned-vector-move>")
  # The stack that Linux gives, which the limits on recursion assume.
  add_link_options(-Wl,--stack,8388608)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>")
# GCC 12 sees overlaps and uninitialised reads in std::string and std::optional that are not there.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")
# Clang reports what libstdc++ 12 calls within its own std::stable_sort.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>")
if(CTXFOLD_SANITIZE)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${CTXFOLD_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${CTXFOLD_SANITIZE})
endif()

if(APPLE)
  set(self_contained -Wl,-dead_strip)
elseif(WIN32)
  set(self_contained -static -Wl,--gc-sections)
elseif(NOT CTXFOLD_SANITIZE)
  add_compile_options(-fPIE)
  set(self_contained -static-pie -Wl,--gc-sections)
endif()

# A new file joins its target by its folder and name; tests stand beside what they test.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "/src/platform/posix/")
else()
  list(FILTER sources EXCLUDE REGEX "/src/platform/windows/")
endif()
function(select_sources result pattern)
  list(FILTER sources INCLUDE REGEX "${pattern}")
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
select_sources(test_sources "_test\\.cc$|/src/testing/[^/]*$")
list(REMOVE_ITEM sources ${test_sources})
select_sources(library_sources "/src/(text|platform|install|hosts|calls|models|formats|fold|history|compaction|store|config|engine)/")
list(REMOVE_ITEM sources ${library_sources})
# Only the executable needs these, which take long to compile and have no C++ tests.
select_sources(command_sources "/src/cli/|/src/serve/http/server\\.cc$")
list(REMOVE_ITEM sources ${command_sources})

# Most of the compiler's time goes to headers, so the files under each folder that matches the
# pattern are compiled as one. Their private names must differ.
function(compile_by_folder target pattern)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CTXFOLD_UNITY} UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  get_target_property(files ${target} SOURCES)
  foreach(file IN LISTS files)
    if(file MATCHES "^.*/src/(${pattern})/.*\\.cc$")
      string(MAKE_C_IDENTIFIER ${CMAKE_MATCH_1} group)
      # Subfolders that share a namespace stay apart, and so do the system's macros.
      if(CTXFOLD_WIDE_UNITS AND NOT group MATCHES "^(fold_|replay_|platform)")
        set(group wide)
      endif()
      set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

add_library(ctxfold_library STATIC ${library_sources})
set_target_properties(ctxfold_library PROPERTIES OUTPUT_NAME ctxfold)
target_include_directories(ctxfold_library PUBLIC include src)
target_compile_definitions(ctxfold_library PUBLIC CTXFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(ctxfold_library PUBLIC ctxfold_dependencies)
compile_by_folder(ctxfold_library "fold/[^/]+|[^/]+")

# The page of --html, with its script, styles and chart library, as C strings.
file(GLOB page_sources CONFIGURE_DEPENDS src/report/page/*)
add_custom_command(
  OUTPUT page_assets.c
  COMMAND node ${PROJECT_SOURCE_DIR}/src/report/page/embed.js page_assets.c
  DEPENDS ${page_sources} node_modules/uplot/package.json)

add_library(ctxfold_frontends STATIC ${sources} page_assets.c)
target_link_libraries(ctxfold_frontends PUBLIC ctxfold_library)
compile_by_folder(ctxfold_frontends ".+")

add_executable(ctxfold ${command_sources} ${manifest})
# It only parses arguments and waits for sockets.
target_compile_options(ctxfold PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(ctxfold PRIVATE ctxfold_frontends)
target_link_options(ctxfold PRIVATE ${self_contained})
compile_by_folder(ctxfold cli)

include(cmake/Install.cmake)
include(cmake/Bench.cmake)
if(CTXFOLD_FUZZ)
  include(cmake/Fuzz.cmake)
endif()

if(CTXFOLD_TESTS)
  enable_testing()
  add_executable(ctxfold_tests ${test_sources} ${manifest})
  # Test bodies gain nothing from the optimiser, and compile three times faster without it.
  target_compile_options(ctxfold_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_compile_definitions(ctxfold_tests PRIVATE CTXFOLD_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(ctxfold_tests PRIVATE ctxfold_frontends ctxfold_googletest)
  target_link_options(ctxfold_tests PRIVATE ${self_contained})
  compile_by_folder(ctxfold_tests "[^/]+")
  add_test(NAME ctxfold_tests COMMAND ctxfold_tests)
endif()
