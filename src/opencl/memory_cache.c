/* Programs as one block of entries, which the application stores as it likes. */
#include <stdlib.h>
#include <string.h>

#include "opencl/programs.h"

static const struct entry *find(struct entries entries, struct entry_key key) {
    for (size_t at = 0; at < entries.bytes;) {
        const struct entry *entry = (const void *)(entries.data + at);
        if (entry_has_key(entry, key))
            return entry;
        at += (size_t)entry->bytes;
    }
    return NULL;
}

const struct entry *nnpool_memory_cache_find(const nnpool_opencl *opencl, struct entry_key key) {
    return find(opencl->memory_cache, key);
}

static nnpool_status append(struct entries *entries, const struct entry *entry,
                            nnpool_error *error) {
    unsigned char *grown = realloc(entries->data, entries->bytes + (size_t)entry->bytes);
    if (!grown)
        return no_memory("opencl", error);
    memcpy(grown + entries->bytes, entry, (size_t)entry->bytes);
    entries->data = grown;
    entries->bytes += (size_t)entry->bytes;
    return NNPOOL_OK;
}

/* Leaves out entries that are stale or present already. It stops at a damaged entry, as the start
 * of the next one is then unknown. */
static nnpool_status append_usable(struct entries *entries, const nnpool_opencl *opencl,
                                   const unsigned char *data, size_t bytes, nnpool_error *error) {
    struct entry_key key;
    TRY(nnpool_entry_key(&key, opencl, "", error));
    for (size_t at = 0; at < bytes;) {
        const struct entry *entry = (const void *)(data + at);
        if (!nnpool_entry_is_sound(entry, bytes - at))
            break;
        key.program = entry->program;
        if (entry_has_key(entry, key) && !find(*entries, key))
            TRY(append(entries, entry, error));
        at += (size_t)entry->bytes;
    }
    return NNPOOL_OK;
}

static nnpool_status append_new_programs(struct entries *entries, const nnpool_opencl *opencl,
                                         nnpool_error *error) {
    for (const struct program *program = opencl->programs; program; program = program->next) {
        if (program->is_in_memory_cache)
            continue;
        struct entry_key key;
        struct entry *entry = NULL;
        TRY(nnpool_entry_key(&key, opencl, program->options, error));
        TRY(nnpool_entry_of_program(&entry, program->built, key, error));
        const nnpool_status status = entry ? append(entries, entry, error) : NNPOOL_OK;
        free(entry);
        TRY(status);
    }
    return NNPOOL_OK;
}

/* Merges `newer` into the cache, replacing entries with the same keys. If `status` is a failure, or
 * the merge fails, the cache stays as it was. */
static nnpool_status merge(nnpool_opencl *opencl, struct entries newer, nnpool_status status,
                           nnpool_error *error) {
    const struct entries older = opencl->memory_cache;
    if (status == NNPOOL_OK)
        status = append_usable(&newer, opencl, older.data, older.bytes, error);
    if (status == NNPOOL_OK)
        opencl->memory_cache = newer;
    free(status == NNPOOL_OK ? older.data : newer.data);
    return status;
}

nnpool_status nnpool_opencl_import_programs(nnpool_opencl *opencl, const void *data, size_t bytes,
                                            nnpool_error *error) {
    if (!opencl)
        return INVALID("opencl", "is NULL");
    if (bytes && !data)
        return INVALID("data", "is NULL");
    struct entries imported = {0};
    pthread_mutex_lock(&opencl->building);
    nnpool_status status = append_usable(&imported, opencl, data, bytes, error);
    status = merge(opencl, imported, status, error);
    pthread_mutex_unlock(&opencl->building);
    return status;
}

nnpool_status nnpool_opencl_export_programs(nnpool_opencl *opencl, const void **data, size_t *bytes,
                                            nnpool_error *error) {
    if (!opencl)
        return INVALID("opencl", "is NULL");
    if (!data || !bytes)
        return INVALID(data ? "bytes" : "data", "is NULL");
    struct entries added = {0};
    pthread_mutex_lock(&opencl->building);
    nnpool_status status = append_new_programs(&added, opencl, error);
    status = merge(opencl, added, status, error);
    if (status == NNPOOL_OK) {
        for (struct program *program = opencl->programs; program; program = program->next)
            program->is_in_memory_cache = true;
        *data = opencl->memory_cache.data;
        *bytes = opencl->memory_cache.bytes;
    }
    pthread_mutex_unlock(&opencl->building);
    return status;
}
