/* A command that runs out of memory says so, exits with 1, and leaves no file and no leak. */
#include "request.h"
#include "shortage.h"
#include "tensor_file.h"
#include "with_cmocka.h"

#include <errno.h>
#include <fcntl.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_WORDS = 16 };

/* ---- What libpng and stdio allocate for the command ---- */

static png_voidp allocate_for_png(png_structp png, png_alloc_size_t bytes) {
    (void)png;
    return malloc(bytes);
}

static void free_for_png(png_structp png, png_voidp block) {
    (void)png;
    free(block);
}

static FILE *no_stream(void) {
    errno = ENOMEM;
    return NULL;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker's names */
typedef png_structp png_creator(png_const_charp, png_voidp, png_error_ptr, png_error_ptr);
png_creator __wrap_png_create_read_struct, __wrap_png_create_write_struct;
FILE *__real_fopen64(const char *path, const char *mode);
FILE *__wrap_fopen64(const char *path, const char *mode);
FILE *__real_fdopen(int file, const char *mode), *__wrap_fdopen(int file, const char *mode);

png_structp __wrap_png_create_read_struct(png_const_charp version, png_voidp user,
                                          png_error_ptr on_error, png_error_ptr on_warning) {
    return png_create_read_struct_2(version, user, on_error, on_warning, NULL, allocate_for_png,
                                    free_for_png);
}

png_structp __wrap_png_create_write_struct(png_const_charp version, png_voidp user,
                                           png_error_ptr on_error, png_error_ptr on_warning) {
    return png_create_write_struct_2(version, user, on_error, on_warning, NULL, allocate_for_png,
                                     free_for_png);
}

FILE *__wrap_fopen64(const char *path, const char *mode) {
    return allocation_must_fail() ? no_stream() : __real_fopen64(path, mode);
}

FILE *__wrap_fdopen(int file, const char *mode) {
    return allocation_must_fail() ? no_stream() : __real_fdopen(file, mode);
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */

/* ---- Running a command ---- */

static bool perform_silently(const request *asked, failure *why) {
    fflush(stdout);
    const int terminal = dup(STDOUT_FILENO);
    const int nowhere = open("/dev/null", O_WRONLY);
    if (terminal < 0 || nowhere < 0)
        abort();
    dup2(nowhere, STDOUT_FILENO);
    const bool done = asked->command->perform(asked, why);
    fflush(stdout);
    dup2(terminal, STDOUT_FILENO);
    close(terminal);
    close(nowhere);
    return done;
}

static bool succeeds(const char *line, failure *why) {
    char text[256];
    const char *words[MOST_WORDS];
    int count = 0;
    snprintf(text, sizeof text, "%s", line);
    for (char *word = strtok(text, " "); word && count < MOST_WORDS; word = strtok(NULL, " "))
        words[count++] = word;
    request asked;
    return parse_arguments(count, words, &asked, why) && perform_silently(&asked, why);
}

static void attempt(void *line) {
    failure why = {0};
    assert_int_equal(mkdir("new", 0700), 0);
    const bool done = succeeds(line, &why);
    if (ran_out_of_memory()) {
        assert_false(done);
        assert_int_equal(why.status, STATUS_FAILED);
        if (!strstr(why.message, "memory"))
            fail_msg("%s: %s", (const char *)line, why.message);
    } else if (done) {
        remove("new/out.npy");
        remove("new/out.png");
        remove("new/indices.npy");
    } else {
        fail_msg("%s: %s", (const char *)line, why.message);
    }
    assert_int_equal(rmdir("new"), 0); /* It is empty. */
}

/* ---- The tests ---- */

static char folder[] = "command-memory-XXXXXX";

static int make_inputs(void **state) {
    (void)state;
    unsigned char pixels[4 * 6 * 3] = {9, 200, 31, 4};
    tensor picture = {.dtype = NNPOOL_U8,
                      .rank = 3,
                      .shape = {4, 6, 3},
                      .axes = "hwc",
                      .data = pixels,
                      .bytes = sizeof pixels};
    failure why;
    FILE *file = mkdtemp(folder) && chdir(folder) == 0 ? fopen("in.png", "wb") : NULL;
    if (!file)
        return 1;
    const bool written = picture_write(file, &picture, &why);
    return fclose(file) != 0 || !written ||
           !succeeds("run in.png max.npy --window 2 --layout nhwc --indices where.npy", &why);
}

static int remove_inputs(void **state) {
    (void)state;
    return remove("in.png") || remove("max.npy") || remove("where.npy") || chdir("..") ||
           rmdir(folder);
}

static void each_allocation_fails_in_turn(void **state) {
    (void)state;
    char *lines[] = {
        "run max.npy new/out.npy --window 2 --indices new/indices.npy",
        "run max.npy new/out.npy --window 2 --op unpool --indices where.npy",
        "run in.png new/out.png --window 2 --layout chw",
        "compare in.png --window 2 --layout nhwc --expected max.npy",
        "compare in.png --window 2 --layout nhwc --indices where.npy --check",
        "compare max.npy --window 2 --op avg --json",
        "bench --shape 1x4x4x2 --dtype u8 --window 2",
    };
    for (size_t i = 0; i < COUNT(lines); i++)
        assert_true(fail_each_allocation(attempt, lines[i]) > 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_fails_in_turn)};
    return cmocka_run_group_tests(tests, make_inputs, remove_inputs);
}
