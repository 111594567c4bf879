find_package(Python3 REQUIRED COMPONENTS Interpreter)

set(NNPOOL_TEST_RECORDS "" CACHE STRING "Run only these files of tests/data, as in cmsis_nn;cases")
list(TRANSFORM NNPOOL_TEST_RECORDS PREPEND --only= OUTPUT_VARIABLE selection)
set(files ../data/cases.jsonl ../data/golden/acl_cl.jsonl ../data/golden/cmsis_nn.jsonl
          ../data/golden/nnacl.jsonl)
add_custom_command(
  OUTPUT records.c
  COMMAND Python3::Interpreter tabulate.py --output ${CMAKE_CURRENT_BINARY_DIR}/records.c
          ${selection} ${files}
  DEPENDS tabulate.py ${files}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  VERBATIM)

add_library(nnpool_records STATIC records.c replay.c)
target_include_directories(nnpool_records PUBLIC .)
target_link_libraries(nnpool_records PUBLIC nnpool_trials)

add_plain_test(recorded recorded_runner SOURCES main.c LIBRARIES nnpool_records)
add_plain_test(recorded_drop_in recorded_drop_in SOURCES cmsis_nn.c
               LIBRARIES nnpool_cmsis_nn nnpool_records)
