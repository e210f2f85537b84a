# The programs that bench/report.js runs.
find_package(benchmark REQUIRED)

add_library(ctxfold_bench_inputs OBJECT bench/inputs.cc src/testing/samples.cc)
target_link_libraries(ctxfold_bench_inputs PUBLIC ctxfold_library)

add_executable(write_input bench/write_input.cc)
target_link_libraries(write_input PRIVATE ctxfold_bench_inputs)

file(GLOB benchmark_sources CONFIGURE_DEPENDS bench/*_bench.cc)
add_executable(ctxfold_bench ${benchmark_sources})
target_link_libraries(ctxfold_bench PRIVATE ctxfold_bench_inputs benchmark::benchmark_main)
