/* nnpool run */
#include "commands.h"
#include "load.h"
#include "staged_file.h"
#include "tensor_file.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *extension;
    bool (*fits)(const tensor *array, failure *why); /* NULL if everything does. */
    bool (*write)(FILE *file, tensor *array, failure *why);
} output_format;

static const output_format *format_for(const char *path) {
    static const output_format formats[] = {
        {".npy", NULL, npy_write},
        {".png", picture_fits, picture_write},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < COUNT(formats); i++)
        if (strcasecmp(extension, formats[i].extension) == 0)
            return &formats[i];
    return NULL;
}

static bool same_file(const char *first, const char *second) {
    struct stat a;
    struct stat b;
    const int failed = is_standard_input(first) ? fstat(STDIN_FILENO, &a) : stat(first, &a);
    return !failed && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static const char *last_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Also for files that do not exist yet. */
static bool same_place(const char *first, const char *second) {
    char folders[2][PATH_MAX];
    snprintf(folders[0], PATH_MAX, "%.*s.", (int)(last_name(first) - first), first);
    snprintf(folders[1], PATH_MAX, "%.*s.", (int)(last_name(second) - second), second);
    return same_file(first, second) ||
           (strcmp(last_name(first), last_name(second)) == 0 && same_file(folders[0], folders[1]));
}

static bool writes_indices(const request *asked) { return asked->desc.flags & NNPOOL_INDICES; }

static bool check_indices_name(const request *asked, failure *why) {
    const char *path = asked->indices;
    if (same_place(path, asked->files[1]))
        return FAIL(why, STATUS_INVALID, "%s: the indices and the output are the same file", path);
    if (!writes_indices(asked))
        return true;
    if (!format_for(path) || format_for(path)->write != npy_write)
        return FAIL(why, STATUS_INVALID, "%s: the name of the indices must end in .npy", path);
    return !same_file(asked->files[0], path) ||
           FAIL(why, STATUS_INVALID, "%s: the indices would replace the input", path);
}

static bool print_result(const job *work, double microseconds, bool json, failure *why) {
    report out = {.json = json};
    job_report(work, &out);
    report_microseconds(&out, "time", microseconds);
    return report_finish(&out, why);
}

/* The outputs move into place last of all, so that no failure leaves one behind.
 * `indices` is NULL if none are written. */
static bool pool_into(staged_file *output, staged_file *indices, job *work, const request *asked,
                      failure *why) {
    const char *path = asked->files[1];
    double microseconds = 0;
    if (!job_allocate(work, why) || !job_run(work, asked, 1, &microseconds, why))
        return false;
    job as_pooled = *work; /* Writing a picture rearranges the output. */
    if (!format_for(path)->write(output->stream, &work->output, why) || !staged_close(output, why))
        return failure_about(why, path);
    if (indices && !(npy_write(indices->stream, &work->indices, why) && staged_close(indices, why)))
        return failure_about(why, asked->indices);
    if (!print_result(&as_pooled, microseconds, asked->json, why))
        return false;
    if (indices)
        return staged_commit_pair(indices, output, why);
    return staged_commit(output, why) || failure_about(why, path);
}

static bool stage(staged_file *file, const char *path, failure *why) {
    return staged_open(file, path, why) || failure_about(why, path);
}

static bool stage_indices(staged_file *output, job *work, const request *asked, failure *why) {
    if (!writes_indices(asked))
        return pool_into(output, NULL, work, asked, why);
    staged_file indices;
    bool done =
        stage(&indices, asked->indices, why) && pool_into(output, &indices, work, asked, why);
    staged_release(&indices);
    return done;
}

static bool pool_file(const output_format *format, job *work, const request *asked, failure *why) {
    if (!load_job(work, asked, why))
        return false;
    tensor result = work->output;
    result.dtype = work->desc.dtype; /* bf16 may be stored as u16, but is no picture. */
    if (format->fits && !format->fits(&result, why))
        return failure_about(why, asked->files[1]);
    staged_file output;
    bool done = stage(&output, asked->files[1], why) && stage_indices(&output, work, asked, why);
    staged_release(&output);
    return done;
}

bool command_run(const request *asked, failure *why) {
    const char *output = asked->files[1];
    const output_format *format = format_for(output);
    if (!format)
        return FAIL(why, STATUS_INVALID, "%s: the output's name must end in .npy or .png", output);
    if (same_file(asked->files[0], output))
        return FAIL(why, STATUS_INVALID, "%s: the output would replace the input", output);
    if (asked->indices && !check_indices_name(asked, why))
        return false;
    job work = {0};
    bool done = pool_file(format, &work, asked, why);
    job_free(&work);
    return done;
}
