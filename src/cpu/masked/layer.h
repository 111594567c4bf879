/* A 2-D channels-last problem, in a form that costs a microcontroller little stack and few
 * instructions to set up. The kernel list and the CMSIS-NN drop-in both fill one in. */
#ifndef NNPOOL_MCU_LAYER_H
#define NNPOOL_MCU_LAYER_H

#include "base/dtype.h"

/* Whether to give up the unrolled loops for less flash. */
#ifndef NNPOOL_SIZE_FIRST
#define NNPOOL_SIZE_FIRST 0
#endif

/* An axis without dilation. A negative `pad` starts the first window inside the input. */
struct slide {
    ptrdiff_t in, out, window, stride, pad;
    ptrdiff_t in_step, out_step;
};

struct layer;

/* Neighbouring outputs of one row or column whose windows are alike. No count is 0. */
struct strip {
    const struct layer *layer;
    const char *in; /* The first tap of the first window. */
    char *out;
    ptrdiff_t pixels, in_step, out_step;
    ptrdiff_t bytes; /* Of each pixel. */
    ptrdiff_t rows, row_step, columns, column_step;
};

/* Averages divide by the taps inside the input, and round ties away from zero or to even. */
enum reduction { REDUCE_MAX, REDUCE_AWAY, REDUCE_EVEN };

typedef void strip_function(const struct strip *strip);

union bound {
    int32_t code;
    float real;
};

struct layer {
    struct slide height, width;
    ptrdiff_t bytes;
    strip_function *pool;
    /* NULL unless the bounds cut into the type's range. That is rare, so it is a second pass. */
    strip_function *clamp;
    union bound low, high;
    int32_t zero_point; /* Ties to even count from here. */
    enum reduction reduction;
};

/* Pools one image. At a window with no input, a max skips the output, and an average stops and
 * returns false. Channels may be pooled one after another, so in place each channel's outputs must
 * lie only over that channel's inputs. */
bool nnpool_mcu_pool(const struct layer *layer, const char *in, char *out);

strip_function nnpool_mcu_max_s8, nnpool_mcu_away_s8, nnpool_mcu_even_s8, nnpool_mcu_clamp_s8;
strip_function nnpool_mcu_max_s16, nnpool_mcu_away_s16, nnpool_mcu_even_s16, nnpool_mcu_clamp_s16;
strip_function nnpool_mcu_long_average_s8, nnpool_mcu_long_average_s16;

/* Turns a window's sum into its output. It heads a struct that holds what `code_of` needs. */
struct sum_finish {
    int32_t (*code_of)(const struct sum_finish *finish, int64_t sum);
};

void nnpool_mcu_sum_s8(const struct strip *strip, const struct sum_finish *finish);
void nnpool_mcu_sum_s16(const struct strip *strip, const struct sum_finish *finish);

/* These need Helium with floating point. */
strip_function nnpool_mcu_max_f32, nnpool_mcu_average_f32, nnpool_mcu_clamp_f32;

/* The most taps that a reciprocal divides exactly: see integer.c. */
enum { MOST_TAPS_BY_RECIPROCAL = 256 };

/* With a constant reduction and type, only the loops that it can return are linked. */
ALWAYS_INLINE strip_function *integer_loop(enum reduction reduction, int dtype,
                                           ptrdiff_t most_taps) {
    const bool s8 = dtype == NNPOOL_S8;
    if (reduction == REDUCE_MAX)
        return s8 ? nnpool_mcu_max_s8 : nnpool_mcu_max_s16;
    if (most_taps > MOST_TAPS_BY_RECIPROCAL)
        return s8 ? nnpool_mcu_long_average_s8 : nnpool_mcu_long_average_s16;
    if (reduction == REDUCE_AWAY)
        return s8 ? nnpool_mcu_away_s8 : nnpool_mcu_away_s16;
    return s8 ? nnpool_mcu_even_s8 : nnpool_mcu_even_s16;
}

ALWAYS_INLINE bool needs_clamp(int32_t low, int32_t high, int dtype) {
    return low > lowest_code(dtype) || high < highest_code(dtype);
}

ALWAYS_INLINE strip_function *clamp_loop(int dtype) {
    return dtype == NNPOOL_S8 ? nnpool_mcu_clamp_s8 : nnpool_mcu_clamp_s16;
}

/* Rows that follow each other in memory, as in global pooling, are one long row. */
static inline void join_rows(struct strip *strip) {
    if (strip->columns * strip->column_step == strip->row_step) {
        strip->columns *= strip->rows;
        strip->rows = 1;
    }
}

#endif
