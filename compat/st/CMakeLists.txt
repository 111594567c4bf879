nnpool_add_drop_in(st pool.c)
target_link_libraries(nnpool_st PRIVATE nnpool)
