install(TARGETS ctxfold ctxfold_library)
install(DIRECTORY include/ctxfold TYPE INCLUDE)
