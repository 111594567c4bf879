if(TARGET nnpool_shared AND NOT CMAKE_CROSSCOMPILING)
  add_executable(older_program older_program.c)
  target_link_libraries(older_program PRIVATE nnpool::shared)
  add_test(NAME older_program COMMAND older_program)

  # `make check-packages` builds this one from outside the tree.
  add_executable(consumer EXCLUDE_FROM_ALL main.c)
  target_link_libraries(consumer PRIVATE nnpool::shared)
endif()
