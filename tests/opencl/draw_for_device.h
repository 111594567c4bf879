/* Shapes that matter to a device, which the usual ones seldom are. */
#ifndef OPENCL_DRAW_FOR_DEVICE_H
#define OPENCL_DRAW_FOR_DEVICE_H

#include "draw.h"

/* Half are as draw_geometry() gives them. The rest have aligned rows and pixels, or windows that
 * are long enough for levels of blocks or for several groups. */
void draw_device_geometry(rng *random, nnpool_desc *desc);

#endif
