/* Turns a fuzzer's bytes into values. Past the end of the input every byte is 0. */
#ifndef FUZZ_BYTES_H
#define FUZZ_BYTES_H

#include <nnpool/nnpool.h>

typedef struct byte_source {
    const uint8_t *next, *end;
} byte_source;

/* From 0 to below `count`, which is at most 256. */
int32_t take_choice(byte_source *bytes, int32_t count);

uint64_t take_bits(byte_source *bytes, int byte_count);

/* Mostly small; else near a power of two, near an end of its type, or anything. */
int64_t take_integer(byte_source *bytes);

/* Anything too, NaN and the infinities included. */
double take_real(byte_source *bytes);

/* Changes one field, or a few that go together, with no care for what is valid. */
void edit_desc(byte_source *bytes, nnpool_desc *desc);

#endif
