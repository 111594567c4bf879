nnpool_add_drop_in(esp_nn esp_nn.c)
target_link_libraries(nnpool_esp_nn PRIVATE nnpool_cmsis_nn)
