install(TARGETS ctxfold COMPONENT engine)
install(TARGETS ctxfold_library)
install(DIRECTORY include/ctxfold TYPE INCLUDE)
