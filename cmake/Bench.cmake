# The programs that bench/report.js runs. The emulated tests use write_input too.
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/bench)
  return()
endif()

add_library(ctxfold_bench_inputs OBJECT EXCLUDE_FROM_ALL bench/inputs.cc src/testing/samples.cc)
target_link_libraries(ctxfold_bench_inputs PUBLIC ctxfold_library)

add_executable(write_input EXCLUDE_FROM_ALL bench/write_input.cc)
target_link_libraries(write_input PRIVATE ctxfold_bench_inputs)

if(CTXFOLD_BENCH)
  find_package(benchmark REQUIRED)
  file(GLOB benchmark_sources CONFIGURE_DEPENDS bench/*_bench.cc)
  add_executable(ctxfold_bench ${benchmark_sources})
  target_link_libraries(ctxfold_bench PRIVATE ctxfold_bench_inputs benchmark::benchmark_main)
endif()
