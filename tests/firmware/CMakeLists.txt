# These keep the board's true RAM.
nnpool_add_firmware(test_stack stack.c)
target_link_libraries(test_stack PRIVATE nnpool)
add_test(NAME stack COMMAND test_stack)

if("${NNPOOL_OPS} ${NNPOOL_DTYPES} ${NNPOOL_DIALECTS}" STREQUAL "MAX,AVG S8 TFLITE")
  nnpool_add_firmware(test_switches switches.c)
  target_link_libraries(test_switches PRIVATE nnpool)
  add_test(NAME switches COMMAND test_switches)
endif()

if(NNPOOL_BOARD STREQUAL microbit)
  nnpool_add_firmware(test_no_floats no_floats.c)
  target_link_libraries(test_no_floats PRIVATE nnpool)
  add_test(NAME no_floats
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/no-floats.sh $<TARGET_FILE:test_no_floats>)
endif()
