# Tree-sitter's runtime and grammars, compiled from the C source in their makers' npm packages.
set(packages ${PROJECT_SOURCE_DIR}/node_modules)
set(runtime ${packages}/tree-sitter/vendor/tree-sitter/lib)
if(NOT EXISTS ${runtime})
  message(FATAL_ERROR "Tree-sitter is missing: run `npm ci --ignore-scripts` first")
endif()

add_library(ctxfold_tree_sitter STATIC ${runtime}/src/lib.c)
set_source_files_properties(${runtime}/src/lib.c PROPERTIES INCLUDE_DIRECTORIES ${runtime}/src)
target_include_directories(ctxfold_tree_sitter SYSTEM PUBLIC ${runtime}/include)
target_compile_options(ctxfold_tree_sitter PRIVATE -w)

foreach(grammar c cpp go java javascript python rust typescript/tsx typescript/typescript)
  set(folder ${packages}/tree-sitter-${grammar}/src)
  file(GLOB grammar_sources ${folder}/parser.c ${folder}/scanner.c)
  target_sources(ctxfold_tree_sitter PRIVATE ${grammar_sources})
  set_source_files_properties(${grammar_sources} PROPERTIES INCLUDE_DIRECTORIES ${folder})
endforeach()

target_link_libraries(ctxfold_dependencies INTERFACE ctxfold_tree_sitter)
