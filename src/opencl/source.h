/* The files of kernels/ as one text, which the build compresses and embeds. */
#ifndef NNPOOL_OPENCL_SOURCE_H
#define NNPOOL_OPENCL_SOURCE_H

#include <stdlib.h>

#include "opencl/inflate.h"

extern const unsigned char nnpool_opencl_packed_source[];
extern const unsigned nnpool_opencl_packed_source_bytes;
extern const unsigned nnpool_opencl_packed_source_length; /* Of the text. */

/* The terminated text, for the caller to free, or NULL if there is no memory. */
static inline char *unpack_source(void) {
    char *text = calloc((size_t)nnpool_opencl_packed_source_length + 1, 1);
    if (text)
        nnpool_inflate(text, nnpool_opencl_packed_source);
    return text;
}

#endif
