/* The programs of a device, and the two places where they are kept between runs.
 * Call these with the device's `building` locked. */
#ifndef NNPOOL_OPENCL_PROGRAMS_H
#define NNPOOL_OPENCL_PROGRAMS_H

#include "opencl/entry.h"

struct program {
    struct program *next;
    cl_program built;
    bool is_in_memory_cache;
    char options[];
};

/* memory_cache.c: lends the entry with this key, or returns NULL. */
const struct entry *nnpool_memory_cache_find(const nnpool_opencl *opencl, struct entry_key key);

/* folder_cache.c. Reading gives a sound entry for the caller to free, or NULL. Writing may fail
 * unnoticed, as the program can be built again. */
struct entry *nnpool_folder_cache_read(const char *folder, struct entry_key key);
void nnpool_folder_cache_write(const char *folder, cl_program program, struct entry_key key);

#endif
