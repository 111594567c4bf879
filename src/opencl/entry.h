/* A built program as bytes that can outlive the process: a header, and then the driver's binary. */
#ifndef NNPOOL_OPENCL_ENTRY_H
#define NNPOOL_OPENCL_ENTRY_H

#include "opencl/host.h"

/* Hashes of all that a binary depends on. */
struct entry_key {
    uint64_t toolchain; /* The driver, the device and the kernels' source. */
    uint64_t program;   /* The device's name and the options. A new driver leaves it the same. */
};

/* Entries lie end to end, so a header may have any alignment. */
struct __attribute__((packed, may_alias)) entry {
    uint64_t checksum; /* Of all that follows. A driver may crash on a damaged binary. */
    uint64_t bytes;    /* With this header. */
    uint64_t toolchain, program;
    unsigned char binary[];
};

nnpool_status nnpool_entry_key(struct entry_key *key, const nnpool_opencl *opencl,
                               const char *options, nnpool_error *error);

/* Whether `bytes` bytes start with an undamaged entry. */
bool nnpool_entry_is_sound(const struct entry *entry, size_t bytes);

static inline bool entry_has_key(const struct entry *entry, struct entry_key key) {
    return entry->toolchain == key.toolchain && entry->program == key.program;
}

/* The caller frees the entry. It is NULL if the driver has no binary to give. */
nnpool_status nnpool_entry_of_program(struct entry **entry, cl_program program,
                                      struct entry_key key, nnpool_error *error);

/* A built program, or NULL if the driver refuses the binary. */
cl_program nnpool_entry_to_program(const struct entry *entry, const nnpool_opencl *opencl,
                                   const char *options);

#endif
