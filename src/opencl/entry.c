#include "opencl/entry.h"

#include <stdlib.h>
#include <string.h>

#include "opencl/source.h"

/* FNV-1a. It guards against accidents, not against an attacker. */
#define EMPTY_HASH UINT64_C(0xCBF29CE484222325)

static uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return hash_bytes(hash, text, strlen(text) + 1);
}

nnpool_status nnpool_entry_key(struct entry_key *key, const nnpool_opencl *opencl,
                               const char *options, nnpool_error *error) {
    /* A 32-bit and a 64-bit process may share a folder, but not their binaries. */
    const unsigned char pointer_bytes = sizeof(void *);
    uint64_t hash = hash_bytes(EMPTY_HASH, &pointer_bytes, 1);
    hash = hash_text(hash_text(hash, opencl->info.platform), opencl->info.name);
    key->program = hash_text(hash, options);

    cl_platform_id platform = NULL;
    char text[MAX_DRIVER_TEXT] = "";
    TRY(QUERY(clGetDeviceInfo, opencl->device, CL_DEVICE_PLATFORM, platform));
    TRY(QUERY(clGetPlatformInfo, platform, CL_PLATFORM_VERSION, text));
    hash = hash_text(hash, text);
    TRY(QUERY(clGetDeviceInfo, opencl->device, CL_DEVICE_VERSION, text));
    hash = hash_text(hash, text);
    TRY(QUERY(clGetDeviceInfo, opencl->device, CL_DRIVER_VERSION, text));
    hash = hash_text(hash_text(hash, text), opencl->preamble);
    key->toolchain =
        hash_bytes(hash, nnpool_opencl_packed_source, nnpool_opencl_packed_source_bytes);
    return NNPOOL_OK;
}

static uint64_t checksum_of(const struct entry *entry) {
    const size_t skipped = sizeof entry->checksum;
    return hash_bytes(EMPTY_HASH, (const char *)entry + skipped, (size_t)entry->bytes - skipped);
}

bool nnpool_entry_is_sound(const struct entry *entry, size_t bytes) {
    return bytes > sizeof *entry && entry->bytes > sizeof *entry && entry->bytes <= bytes &&
           entry->checksum == checksum_of(entry);
}

nnpool_status nnpool_entry_of_program(struct entry **entry, cl_program program,
                                      struct entry_key key, nnpool_error *error) {
    /* A program has a place for each device of its context, and is built for only one. */
    size_t sizes[MAX_DEVICES] = {0};
    unsigned char *binaries[MAX_DEVICES] = {NULL};
    size_t used = 0;
    *entry = NULL;
    TRY(CHECKED(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &used));
    const size_t places = used / sizeof *sizes;
    size_t ours = 0;
    while (ours < places && !sizes[ours])
        ours++;
    if (ours == places)
        return NNPOOL_OK;

    struct entry *made = calloc(1, sizeof *made + sizes[ours]);
    if (!made)
        return no_memory("opencl", error);
    binaries[ours] = made->binary;
    const nnpool_status status = CHECKED(clGetProgramInfo, program, CL_PROGRAM_BINARIES,
                                         places * sizeof *binaries, binaries, NULL);
    if (status != NNPOOL_OK) {
        free(made);
        return status;
    }
    made->bytes = sizeof *made + sizes[ours];
    made->toolchain = key.toolchain;
    made->program = key.program;
    made->checksum = checksum_of(made);
    *entry = made;
    return NNPOOL_OK;
}

cl_program nnpool_entry_to_program(const struct entry *entry, const nnpool_opencl *opencl,
                                   const char *options) {
    const size_t bytes = (size_t)entry->bytes - sizeof *entry;
    const unsigned char *binary = entry->binary;
    cl_program program =
        clCreateProgramWithBinary(opencl->context, 1, &opencl->device, &bytes, &binary, NULL, NULL);
    if (program && clBuildProgram(program, 1, &opencl->device, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        return NULL;
    }
    return program;
}
