/* Integer averages in any dialect's arithmetic, on the sums of long_average.c. */
#ifndef NNPOOL_MCU_REQUANTISE_H
#define NNPOOL_MCU_REQUANTISE_H

#include "cpu/kernel.h"
#include "cpu/masked/layer.h"

/* The tflite dialect only divides. */
enum { HAS_REQUANTISING = BUILT_DIALECTS != 1U << NNPOOL_DIALECT_TFLITE };

struct job_layer {
    struct layer layer;
    const struct job *job;
};

/* Works out the scaler of the largest windows. */
void nnpool_mcu_plan_requantising(struct schedule *schedule, const struct problem *problem);

/* For a strip of a job_layer, of s8 or s16, whose divisor is its number of taps. It clamps too. */
strip_function nnpool_mcu_requantise;

#endif
