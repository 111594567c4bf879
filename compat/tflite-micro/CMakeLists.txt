# It replaces no symbol, and so is linked like any other library.
nnpool_add_compat_archive(nnpool_tflite_micro reduce.c shape.c $<TARGET_OBJECTS:nnpool_compat_loops>)
