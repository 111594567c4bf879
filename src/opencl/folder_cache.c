/* Programs in a folder, with a file for each entry. A rebuilt program has the same file name as the
 * stale one and replaces it, so a new driver does not make the folder grow. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "opencl/programs.h"

#ifdef _WIN32
#define mkdir(path, mode) mkdir(path)
#endif

enum { MAX_PATH_BYTES = 4096, MAX_NAME_BYTES = 64, MAX_ENTRY_BYTES = 1 << 28 };

/* A temporary file's name has `writer` at its end. */
static void name_file(char *path, const char *folder, struct entry_key key, const char *writer) {
    snprintf(path, MAX_PATH_BYTES, "%s/nnpool-%016" PRIx64 ".%s", folder, key.program,
             writer ? writer : "bin");
}

struct entry *nnpool_folder_cache_read(const char *folder, struct entry_key key) {
    char path[MAX_PATH_BYTES];
    struct stat found;
    name_file(path, folder, key, NULL);
    if (stat(path, &found) != 0 || !S_ISREG(found.st_mode) ||
        found.st_size <= (off_t)sizeof(struct entry) || found.st_size > MAX_ENTRY_BYTES)
        return NULL;
    FILE *file = fopen(path, "rb");
    if (!file)
        return NULL;
    struct entry *entry = malloc((size_t)found.st_size);
    const size_t bytes = entry ? fread(entry, 1, (size_t)found.st_size, file) : 0;
    fclose(file);
    if (entry && nnpool_entry_is_sound(entry, bytes) && entry_has_key(entry, key))
        return entry;
    free(entry);
    return NULL;
}

/* The folders are private to the user, because the driver runs the code that it finds there. */
static void make_folders_for(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

/* A driver may take long to give a binary, so it is asked only once the file is open. */
static bool write_and_close(FILE *file, cl_program program, struct entry_key key) {
    struct entry *entry = NULL;
    nnpool_entry_of_program(&entry, program, key, NULL);
    const bool written = entry && fwrite(entry, (size_t)entry->bytes, 1, file) == 1;
    free(entry);
    return fclose(file) == 0 && written;
}

/* The file is written under a temporary name and then renamed, so other processes see only whole
 * files. The checksum catches a file that a power cut has damaged. */
void nnpool_folder_cache_write(const char *folder, cl_program program, struct entry_key key) {
    static atomic_uint writes;
    char writer[MAX_NAME_BYTES / 2];
    char temporary[MAX_PATH_BYTES];
    char path[MAX_PATH_BYTES];
    snprintf(writer, sizeof writer, "%x-%x.tmp", (unsigned)getpid(), atomic_fetch_add(&writes, 1));
    name_file(temporary, folder, key, writer);
    name_file(path, folder, key, NULL);
    make_folders_for(path);
    FILE *file = fopen(temporary, "wb");
    if (!file)
        return;
#ifdef _WIN32
    remove(path); /* There, rename() replaces nothing. */
#endif
    if (!write_and_close(file, program, key) || rename(temporary, path) != 0)
        remove(temporary);
}

static nnpool_status check_folder(const char *folder, nnpool_error *error) {
    struct stat found;
    if (!*folder)
        return INVALID("folder", "the name is empty");
    if (strlen(folder) > MAX_PATH_BYTES - MAX_NAME_BYTES)
        return INVALID("folder", "the name is too long");
    if (stat(folder, &found) == 0 && !S_ISDIR(found.st_mode))
        return INVALID("folder", "is not a folder");
    return NNPOOL_OK;
}

nnpool_status nnpool_opencl_set_program_cache(nnpool_opencl *opencl, const char *folder,
                                              nnpool_error *error) {
    if (!opencl)
        return INVALID("opencl", "is NULL");
    char *copy = NULL;
    if (folder) {
        TRY(check_folder(folder, error));
        const size_t bytes = strlen(folder) + 1;
        copy = malloc(bytes);
        if (!copy)
            return no_memory("opencl", error);
        memcpy(copy, folder, bytes);
    }
    pthread_mutex_lock(&opencl->building);
    free(opencl->cache_folder);
    opencl->cache_folder = copy;
    pthread_mutex_unlock(&opencl->building);
    return NNPOOL_OK;
}
