set(sources buffer_size.c pool.c pool_f32.c $<TARGET_OBJECTS:nnpool_compat_loops>)

nnpool_add_drop_in(nnpool_cmsis_nn ${sources})
if(NOT WIN32)
  target_compile_definitions(nnpool_cmsis_nn PRIVATE NNPOOL_WEAK_F32)
endif()

# The same functions as __wrap_NAME, to stand beside CMSIS-NN's own objects.
nnpool_add_drop_in(nnpool_cmsis_nn_wrap ${sources})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS wrap.flags)
file(STRINGS wrap.flags flags)
list(TRANSFORM flags REPLACE "--wrap=(.+)" "\\1=__wrap_\\1" OUTPUT_VARIABLE new_names)
list(TRANSFORM flags PREPEND -Wl,)
target_compile_definitions(nnpool_cmsis_nn_wrap PRIVATE ${new_names})
target_link_options(nnpool_cmsis_nn_wrap_whole INTERFACE ${flags})
set_target_properties(nnpool_cmsis_nn_wrap PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
