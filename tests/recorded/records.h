/* Problems with recorded results. tabulate.py writes the table from the files in tests/data. */
#ifndef RECORDED_RECORDS_H
#define RECORDED_RECORDS_H

#include <nnpool/nnpool.h>

/* Elements as they are stored. If there are fewer than a tensor holds, they repeat. */
typedef struct recorded_values {
    const void *elements;
    size_t bytes;
} recorded_values;

typedef struct record {
    const char *name;
    nnpool_desc desc;
    recorded_values input;
    recorded_values output;  /* None if the problem must be refused. */
    recorded_values indices; /* None if the descriptor asks for none. */
    int64_t output_shape[NNPOOL_MAX_RANK];
} record;

extern const record records[];
extern const int32_t record_count;

#endif
