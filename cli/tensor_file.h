/* Tensors in .npy, PNG and raw files. These work on any stream, and name no path. */
#ifndef CLI_TENSOR_FILE_H
#define CLI_TENSOR_FILE_H

#include "tensor.h"

#include <stdio.h>

/* Tells the format from the content. A picture comes with its axes named; an array does not.
 * Any other content is raw bytes of the type and shape of `raw`, or is refused if that is NULL. */
bool tensor_read(FILE *file, const tensor *raw, tensor *array, failure *why);

/* Each reader starts just past its format's signature. `size` is the most that is left to read. */
bool npy_read(FILE *file, uint64_t size, int version, tensor *array, failure *why);
bool picture_read(FILE *file, uint64_t size, tensor *picture, failure *why);

/* `array` has its type and shape. Its first bytes have been read already, into `start`. */
bool raw_read(FILE *file, uint64_t size, const void *start, size_t start_bytes, tensor *array,
              failure *why);

/* Reads exactly `bytes`, or says that the file ends within its `part`. */
bool read_exactly(FILE *file, void *to, size_t bytes, const char *part, failure *why);

/* Adds the types that can be pooled to a refusal of another, and returns false. */
bool advise_conversion(failure *why);

bool npy_write(FILE *file, tensor *array, failure *why);

/* Whether a PNG can hold the tensor, whose data is not looked at. */
bool picture_fits(const tensor *picture, failure *why);

/* Leaves the tensor, which must fit, arranged as "hwc". */
bool picture_write(FILE *file, tensor *picture, failure *why);

#endif
