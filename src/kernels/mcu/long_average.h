/* Averages of windows too large for a reciprocal to divide exactly. */
#ifndef NNPOOL_MCU_LONG_AVERAGE_H
#define NNPOOL_MCU_LONG_AVERAGE_H

#include "kernels/mcu/layer.h"

void nnpool_mcu_long_average_s8(const struct strip *strip, bool to_even);
void nnpool_mcu_long_average_s16(const struct strip *strip, bool to_even);

#endif
