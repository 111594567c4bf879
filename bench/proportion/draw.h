/* Random problems that can be grown: the same one with a larger window, or a larger image. */
#ifndef BENCH_PROPORTION_DRAW_H
#define BENCH_PROPORTION_DRAW_H

#include <nnpool/nnpool.h>

/* The seed alone picks the op, type, layout and kind of window. The window's sides, or the
 * adaptive bins', are then `window_scale` times as long where the image has room, and the image
 * has about `image_scale` times the pixels. */
nnpool_desc draw_scaled_problem(uint32_t seed, int32_t window_scale, int32_t image_scale);

#endif
