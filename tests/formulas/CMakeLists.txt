add_library(nnpool_formula_trials STATIC every_formula.c)
target_include_directories(nnpool_formula_trials PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(nnpool_formula_trials PUBLIC nnpool_trials)
target_link_options(nnpool_formula_trials INTERFACE LINKER:--wrap=nnpool_formula)

add_plain_test(dialect_table test_dialect_table SOURCES test_dialect_table.c LIBRARIES nnpool)
target_include_directories(test_dialect_table PRIVATE ${PROJECT_SOURCE_DIR}/src)

# A small build lacks some of the steps.
if(NOT NNPOOL_OPS AND NOT NNPOOL_DTYPES AND NOT NNPOOL_DIALECTS)
  add_plain_test(formulas test_formulas SOURCES on_cpu.c LIBRARIES nnpool_formula_trials)
  set_tests_properties(formulas PROPERTIES SKIP_RETURN_CODE 77)
endif()
