/* The dialects, as data. dialect.c looks formulas up here, and built_steps.h works out from the
 * same rows what a small build needs. Names lack their prefix. */
#ifndef NNPOOL_DIALECT_TABLE_H
#define NNPOOL_DIALECT_TABLE_H

/* clang-format off */

/* Where none of a dialect's own averages applies, those of `otherwise` do. */
#define EACH_DIALECT(X)                                                                            \
    /* dialect              requantises  indexes planes  otherwise */                              \
    X(DEFAULT,              true,        false,          DEFAULT)                                  \
    X(TFLITE,               false,       false,          TFLITE)                                   \
    X(TFLITE_MEAN,          true,        false,          TFLITE_MEAN)                              \
    X(TFLITE_MEAN_KEEPDIMS, true,        false,          TFLITE_MEAN)                              \
    X(MINDSPORE,            true,        false,          MINDSPORE)                                \
    X(MINDSPORE_PLAIN,      true,        false,          MINDSPORE_PLAIN)                          \
    X(ACL,                  true,        false,          ACL)                                      \
    X(ONNXRUNTIME,          true,        false,          ONNXRUNTIME)                              \
    X(TORCH,                false,       true,           TORCH)                                    \
    X(TORCH_QNNPACK,        false,       true,           TORCH)                                    \
    X(ONEDNN,               false,       false,          ONEDNN)                                   \
    X(TFLITE_XNNPACK,       true,        false,          TFLITE_MEAN)

/* The first row that applies counts. dialect.c says what each `when` means, and defined_formulas.h
 * which steps go together. */
#define EACH_AVERAGE(X)                                                                            \
    /* dialect              when               core          tie   zero    ratio      then */      \
    X(DEFAULT,              SAME_SCALE,        DIVIDE,       EVEN, AFTER,  NONE,      NOTHING)     \
    X(DEFAULT,              ALWAYS,            MULTIPLY,     EVEN, AFTER,  SCALES,    NOTHING)     \
    X(TFLITE,               ALWAYS,            DIVIDE,       AWAY, RAW,    NONE,      NOTHING)     \
    X(TFLITE_MEAN,          ALWAYS,            FIXED,        AWAY, AFTER,  MEAN,      NOTHING)     \
    X(TFLITE_MEAN_KEEPDIMS, BYTES,             FIXED, UP_IN_BLOCKS, IN_OFFSET, SCALES, NOTHING)    \
    X(MINDSPORE,            ALWAYS,            DIVIDE,       UP,   RAW,    NONE,      MINDSPORE)   \
    X(MINDSPORE_PLAIN,      ALWAYS,            DIVIDE,       AWAY, RAW,    NONE,      MINDSPORE)   \
    X(ACL,                  ALWAYS,            MULTIPLY,     AWAY, RAW,    DIVISOR,   ACL)         \
    X(ONNXRUNTIME,          WHOLE_INPUT,       MULTIPLY,     EVEN, AFTER,  SCALES,    NOTHING)     \
    X(ONNXRUNTIME,          ALWAYS,            PER_TAP,      EVEN, BEFORE, NONE,      NOTHING)     \
    X(TORCH,                TORCH_INTERLEAVED, MULTIPLY,     EVEN, AFTER,  DIVISOR,   NOTHING)     \
    X(TORCH,                TORCH_ADAPTIVE,    MULTIPLY,     EVEN, RAW,    EACH_AXIS, NOTHING)     \
    X(TORCH,                ALWAYS,            MULTIPLY,     EVEN, BEFORE, DIVISOR,   NOTHING)     \
    X(TORCH_QNNPACK,        QNNPACK,           MULTIPLY,     EVEN, AFTER,  SCALES,    NOTHING)     \
    X(ONEDNN,               ONEDNN_JIT,        MULTIPLY,     EVEN, RAW,    DIVISOR,   NOTHING)     \
    X(ONEDNN,               ALWAYS,            FLOAT_DIVIDE, EVEN, RAW,    NONE,      NOTHING)     \
    X(TFLITE_XNNPACK,       XNNPACK,           AFFINE,       EVEN, RAW,    SCALES,    NOTHING)

/* clang-format on */

#endif
