nnpool_add_drop_in(nnpool_st pool.c)
target_link_libraries(nnpool_st PRIVATE nnpool)
