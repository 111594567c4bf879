/* nnpool run */
#include "commands.h"
#include "job.h"
#include "staged_file.h"
#include "tensor_file.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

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
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* A picture's axes are known, so --layout asks for an arrangement instead of describing one. */
static bool arrange_picture(tensor *picture, const char *axes, failure *why) {
    if (!strchr(axes, 'h') || strchr(axes, 'd'))
        return FAIL(why, STATUS_INVALID, "--layout %s does not fit a picture, which is 2-D", axes);
    if (!strchr(axes, 'c') && tensor_extent(picture, 'c') != 1)
        return FAIL(why, STATUS_INVALID, "--layout %s has no axis for the picture's %d channels",
                    axes, (int)tensor_extent(picture, 'c'));
    return tensor_arrange(picture, axes, why);
}

static bool load_input(const request *asked, tensor *input, failure *why) {
    FILE *file = fopen(asked->files[0], "rb");
    if (!file)
        return FAIL(why, STATUS_FAILED, "%s", strerror(errno));
    bool loaded = tensor_read(file, input, why);
    fclose(file);
    if (!loaded)
        return false;
    if (asked->desc.dtype && asked->desc.dtype != input->dtype)
        return FAIL(why, STATUS_INVALID, "holds %s, not %s, and --dtype never converts a file",
                    nnpool_name(NNPOOL_NAME_DTYPE, input->dtype),
                    nnpool_name(NNPOOL_NAME_DTYPE, asked->desc.dtype));
    return !input->axes || !asked->axes || arrange_picture(input, asked->axes, why);
}

static bool print_result(const job *work, double microseconds, bool json, failure *why) {
    report out = {.json = json};
    job_report(work, &out);
    report_microseconds(&out, "time", microseconds);
    return report_finish(&out, why);
}

/* The output moves into place last of all, so that no failure leaves it behind. */
static bool pool_into(staged_file *file, const output_format *format, job *work,
                      const request *asked, failure *why) {
    const char *path = asked->files[1];
    if (!staged_open(file, path, why))
        return failure_about(why, path);
    double microseconds = 0;
    if (!job_allocate(work, why) || !job_run(work, 1, &microseconds, why))
        return false;
    job as_pooled = *work; /* Writing a picture rearranges the output. */
    if (!format->write(file->stream, &work->output, why) || !staged_close(file, why))
        return failure_about(why, path);
    return print_result(&as_pooled, microseconds, asked->json, why) &&
           (staged_commit(file, why) || failure_about(why, path));
}

static bool pool_file(const output_format *format, job *work, const request *asked, failure *why) {
    if (!load_input(asked, &work->input, why))
        return failure_about(why, asked->files[0]);
    if (!job_plan(work, asked, why))
        return false;
    if (format->fits && !format->fits(&work->output, why))
        return failure_about(why, asked->files[1]);
    staged_file file;
    bool done = pool_into(&file, format, work, asked, why);
    staged_release(&file);
    return done;
}

bool command_run(const request *asked, failure *why) {
    const char *output = asked->files[1];
    const output_format *format = format_for(output);
    if (!format)
        return FAIL(why, STATUS_INVALID, "%s: the output's name must end in .npy or .png", output);
    if (same_file(asked->files[0], output))
        return FAIL(why, STATUS_INVALID, "%s: the output would replace the input", output);
    job work = {0};
    bool done = pool_file(format, &work, asked, why);
    job_free(&work);
    return done;
}
