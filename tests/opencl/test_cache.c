/* Keeping programs between runs. Each newly opened device stands for a run of an application. */
#include "opencl/entry.h"
#undef COUNT_OF /* The tests have a signed one. */

#include "first_device.h"
#include "shortage.h"
#include "support.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROOM = 256 };

#define OK(call) assert_int_equal(call, 0)

static char scratch[ROOM];
static char folder[2 * ROOM]; /* Two levels below `scratch`. Neither exists at first. */
static struct cl_functions driver;

static glob_t files_kept(void) {
    char pattern[3 * ROOM];
    glob_t files = {0};
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob(pattern, 0, NULL, &files);
    return files;
}

static size_t count_files(void) {
    glob_t files = files_kept();
    const size_t count = files.gl_pathc;
    globfree(&files);
    return count;
}

static void for_each_file(void (*change)(const char *path)) {
    glob_t files = files_kept();
    for (size_t i = 0; i < files.gl_pathc; i++)
        change(files.gl_pathv[i]);
    globfree(&files);
}

static void delete_file(const char *path) { OK(remove(path)); }

static int make_scratch(void **state) {
    (void)state;
    snprintf(scratch, sizeof scratch, "cache-test-XXXXXX");
    assert_non_null(mkdtemp(scratch));
    snprintf(folder, sizeof folder, "%s/app/programs", scratch);
    return 0;
}

static int remove_scratch(void **state) {
    (void)state;
    nnpool_cl = driver;
    for_each_file(delete_file);
    remove(folder);
    *strrchr(folder, '/') = '\0';
    remove(folder);
    return remove(scratch);
}

static nnpool_opencl *start_run(const char *cache_folder) {
    nnpool_opencl *opencl = NULL;
    OK(nnpool_opencl_open(&opencl, NULL, NULL));
    OK(nnpool_opencl_set_program_cache(opencl, cache_folder, NULL));
    return opencl;
}

/* Returns how many programs the run had to build. */
static int end_run(nnpool_opencl *opencl) {
    const int built = nnpool_opencl_programs_built(opencl);
    nnpool_opencl_destroy(opencl);
    return built;
}

static nnpool_desc layer(int32_t op) {
    nnpool_desc desc = with_window(image(NNPOOL_U8, NNPOOL_NHWC, 16, 9, 11), 3, 1);
    desc.op = op;
    return desc;
}

static nnpool_opencl *pool_on(nnpool_opencl *opencl, int32_t op) {
    const nnpool_desc desc = layer(op);
    const nnpool_plan on_cpu = plan_for(&desc, NULL);
    nnpool_opencl_plan *plan = NULL;
    job work = job_new(&desc);
    OK(nnpool_opencl_plan_create(&plan, opencl, &desc, NULL, NULL));
    OK(nnpool_opencl_run(plan, &work.buffers, NULL, NULL));
    assert_output_right(&work, &on_cpu);
    nnpool_opencl_plan_destroy(plan);
    job_free(&work);
    return opencl;
}

static int builds_with_folder(void) { return end_run(pool_on(start_run(folder), NNPOOL_MAX)); }

static struct entries exported(nnpool_opencl *opencl) {
    const void *lent = NULL;
    struct entries copy = {0};
    OK(nnpool_opencl_export_programs(opencl, &lent, &copy.bytes, NULL));
    copy.data = malloc(copy.bytes + 1);
    assert_non_null(copy.data);
    if (copy.bytes)
        memcpy(copy.data, lent, copy.bytes);
    return copy;
}

static size_t bytes_exported(nnpool_opencl *opencl) {
    const struct entries copy = exported(opencl);
    free(copy.data);
    return copy.bytes;
}

static struct entries export_and_end(nnpool_opencl *opencl) {
    const struct entries copy = exported(opencl);
    end_run(opencl);
    return copy;
}

static nnpool_opencl *start_run_with(struct entries kept) {
    nnpool_opencl *opencl = start_run(NULL);
    OK(nnpool_opencl_import_programs(opencl, kept.data, kept.bytes, NULL));
    return opencl;
}

static int builds_with(struct entries kept) {
    return end_run(pool_on(start_run_with(kept), NNPOOL_MAX));
}

static void assert_rebuilt_once(void) {
    const size_t files = count_files();
    assert_true(builds_with_folder() > 0);
    assert_int_equal(builds_with_folder(), 0);
    if (files)
        assert_int_equal(count_files(), files);
}

static void a_folder_spares_later_runs_the_compiler(void **state) {
    (void)state;
    assert_rebuilt_once();
    struct stat made;
    OK(stat(folder, &made));
    assert_int_equal(made.st_mode & 0777, 0700);
    const size_t files = count_files();
    const int others = end_run(pool_on(start_run(folder), NNPOOL_MIN));
    assert_true(others > 0);
    assert_int_equal(count_files(), files + (size_t)others);
    assert_int_equal(end_run(pool_on(pool_on(start_run(folder), NNPOOL_MIN), NNPOOL_MAX)), 0);

    nnpool_opencl *opencl = start_run(folder);
    OK(nnpool_opencl_set_program_cache(opencl, NULL, NULL));
    assert_true(end_run(pool_on(opencl, NNPOOL_MAX)) > 0);
}

static void the_folder_may_vanish_during_a_run(void **state) {
    (void)state;
    nnpool_opencl *opencl = pool_on(start_run(folder), NNPOOL_MIN);
    for_each_file(delete_file);
    OK(rmdir(folder));
    end_run(pool_on(opencl, NNPOOL_MAX));
    assert_int_equal(builds_with_folder(), 0);
}

static void flip_a_bit(const char *path, long offset, int from) {
    const int file = open(path, O_RDWR);
    if (file < 0)
        abort();
    const off_t at = lseek(file, offset, from);
    char byte = 0;
    assert_int_equal(pread(file, &byte, 1, at), 1);
    byte ^= 1;
    assert_int_equal(pwrite(file, &byte, 1, at), 1);
    OK(close(file));
}

static void flip_the_last_byte(const char *path) { flip_a_bit(path, -1, SEEK_END); }
static void claim_more_bytes(const char *path) {
    flip_a_bit(path, offsetof(struct entry, bytes) + 7, SEEK_SET);
}
static void cut_short(const char *path) { OK(truncate(path, 100)); }
static void empty(const char *path) { OK(truncate(path, 0)); }
static void replace_with_a_pipe(const char *path) { OK(remove(path) || mkfifo(path, 0600)); }
static void replace_with_a_folder(const char *path) { OK(remove(path) || mkdir(path, 0700)); }

static void a_damaged_file_is_replaced(void **state) {
    (void)state;
    void (*const damages[])(const char *) = {flip_the_last_byte, claim_more_bytes, cut_short, empty,
                                             replace_with_a_pipe};
    builds_with_folder();
    for (int i = 0; i < COUNT_OF(damages); i++) {
        for_each_file(damages[i]);
        assert_rebuilt_once();
    }
}

/* Permissions would not stop root. */
static void a_folder_that_cannot_be_written_does_no_harm(void **state) {
    (void)state;
    assert_true(end_run(pool_on(start_run("/dev/null/programs"), NNPOOL_MAX)) > 0);
    builds_with_folder();
    const size_t files = count_files();
    for_each_file(replace_with_a_folder);
    assert_true(builds_with_folder() > 0);
    assert_int_equal(count_files(), files);
}

static cl_uint changed_text;

static cl_int with_changed_text(cl_int code, cl_uint property, void *value) {
    if (code == CL_SUCCESS && property == changed_text)
        *(char *)value ^= 1;
    return code;
}

static cl_int ask_device(cl_device_id device, cl_uint property, size_t room, void *value,
                         size_t *bytes) {
    return with_changed_text((driver.clGetDeviceInfo)(device, property, room, value, bytes),
                             property, value);
}

static cl_int ask_platform(cl_platform_id platform, cl_uint property, size_t room, void *value,
                           size_t *bytes) {
    return with_changed_text((driver.clGetPlatformInfo)(platform, property, room, value, bytes),
                             property, value);
}

static void another_driver_or_device_builds_again(void **state) {
    (void)state;
    const cl_uint texts[] = {CL_DRIVER_VERSION, CL_DEVICE_VERSION, CL_PLATFORM_VERSION,
                             CL_DEVICE_NAME, CL_PLATFORM_NAME};
    nnpool_cl.clGetDeviceInfo = ask_device;
    nnpool_cl.clGetPlatformInfo = ask_platform;
    for (int i = 0; i < COUNT_OF(texts); i++) {
        changed_text = 0;
        const struct entries kept = export_and_end(pool_on(start_run(folder), NNPOOL_MAX));
        assert_int_equal(builds_with(kept), 0);
        const size_t files = count_files();
        changed_text = texts[i];
        assert_true(builds_with_folder() > 0);
        /* A new driver replaces the files, and another device gets its own. */
        const bool is_name = texts[i] == CL_DEVICE_NAME || texts[i] == CL_PLATFORM_NAME;
        assert_int_equal(count_files() > files, is_name);
        nnpool_opencl *opencl = start_run_with(kept);
        assert_int_equal(bytes_exported(opencl), 0);
        end_run(opencl);
        free(kept.data);
    }
}

static void other_source_builds_again(void **state) {
    (void)state;
    builds_with_folder();
    nnpool_opencl *opencl = start_run(folder);
    opencl->preamble = "/* A later release. */";
    assert_true(end_run(pool_on(opencl, NNPOOL_MAX)) > 0);
}

static cl_program refuse_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                const size_t *bytes, const unsigned char **binaries, cl_int *codes,
                                cl_int *code) {
    (void)bytes;
    const size_t none = 0;
    return (driver.clCreateProgramWithBinary)(context, count, devices, &none, binaries, codes,
                                              code);
}

static void a_binary_that_the_driver_refuses_is_built_again(void **state) {
    (void)state;
    const struct entries kept = export_and_end(pool_on(start_run(folder), NNPOOL_MAX));
    nnpool_cl.clCreateProgramWithBinary = refuse_binary;
    assert_true(builds_with_folder() > 0);
    nnpool_opencl *opencl = pool_on(start_run_with(kept), NNPOOL_MAX);
    assert_true(nnpool_opencl_programs_built(opencl) > 0);
    /* The new entries replace the old, and need not have quite their size. */
    assert_in_range(bytes_exported(opencl), kept.bytes / 2, kept.bytes + (kept.bytes / 2));
    end_run(opencl);
    free(kept.data);
}

static cl_int give_no_binary(cl_program program, cl_uint property, size_t room, void *value,
                             size_t *bytes) {
    const cl_int code = (driver.clGetProgramInfo)(program, property, room, value, bytes);
    memset(value, 0, room);
    return code;
}

static void a_driver_without_binaries_keeps_nothing(void **state) {
    (void)state;
    nnpool_cl.clGetProgramInfo = give_no_binary;
    nnpool_opencl *opencl = pool_on(start_run(folder), NNPOOL_MAX);
    assert_int_equal(bytes_exported(opencl), 0);
    assert_int_equal(count_files(), 0);
    end_run(opencl);
}

static void memory_keeps_even_the_programs_that_a_run_does_not_use(void **state) {
    (void)state;
    const struct entries none = export_and_end(start_run(NULL));
    assert_int_equal(none.bytes, 0);
    const struct entries one = export_and_end(pool_on(start_run_with(none), NNPOOL_MAX));
    const struct entries both = export_and_end(pool_on(start_run_with(one), NNPOOL_MIN));
    nnpool_opencl *opencl = start_run_with(both);
    OK(nnpool_opencl_import_programs(opencl, one.data, one.bytes, NULL));
    pool_on(pool_on(opencl, NNPOOL_MAX), NNPOOL_MIN);
    assert_int_equal(bytes_exported(opencl), both.bytes);
    assert_int_equal(end_run(opencl), 0);
    free(none.data);
    free(one.data);
    free(both.data);
}

static void damaged_memory_is_left_out(void **state) {
    (void)state;
    const struct entries kept = export_and_end(pool_on(start_run(NULL), NNPOOL_MAX));
    nnpool_opencl *opencl = start_run(NULL);
    for (size_t at = 0; at < 2 * sizeof(struct entry); at++) {
        OK(nnpool_opencl_import_programs(opencl, kept.data, at, NULL));
        kept.data[at] ^= 0x80;
        OK(nnpool_opencl_import_programs(opencl, kept.data, kept.bytes, NULL));
        kept.data[at] ^= 0x80;
    }
    assert_int_equal(bytes_exported(opencl), 0);
    end_run(opencl);
    assert_true(builds_with((struct entries){kept.data, kept.bytes - 1}) > 0);
    memmove(kept.data + 1, kept.data, kept.bytes);
    assert_int_equal(builds_with((struct entries){kept.data + 1, kept.bytes}), 0);
    free(kept.data);
}

static int plan_on_attached(cl_context context, cl_device_id device) {
    const nnpool_desc desc = layer(NNPOOL_MAX);
    nnpool_opencl *opencl = NULL;
    nnpool_opencl_plan *plan = NULL;
    OK(nnpool_opencl_attach(&opencl, context, device, NULL));
    OK(nnpool_opencl_set_program_cache(opencl, folder, NULL));
    OK(nnpool_opencl_plan_create(&plan, opencl, &desc, NULL, NULL));
    nnpool_opencl_plan_destroy(plan);
    return end_run(opencl);
}

static void a_context_may_have_several_devices(void **state) {
    (void)state;
    cl_platform_id platform = NULL;
    cl_device_id devices[2];
    cl_uint count = 0;
    OK(clGetPlatformIDs(1, &platform, NULL));
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count) || count < 2)
        skip();
    cl_context context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    assert_true(plan_on_attached(context, devices[1]) > 0);
    assert_int_equal(plan_on_attached(context, devices[1]), 0);
    OK(clReleaseContext(context));
}

static void assert_invalid(nnpool_status status, const nnpool_error *error, const char *field,
                           const char *phrase) {
    assert_int_equal(status, NNPOOL_INVALID);
    assert_string_equal(error->field, field);
    assert_non_null(strstr(error->reason, phrase));
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    static char long_name[5000];
    memset(long_name, 'x', sizeof long_name - 1);
    nnpool_opencl *opencl = start_run(folder);
    const void *data = NULL;
    size_t bytes = 0;
    nnpool_error e;
    assert_invalid(nnpool_opencl_set_program_cache(NULL, folder, &e), &e, "opencl", "NULL");
    assert_invalid(nnpool_opencl_set_program_cache(opencl, "", &e), &e, "folder", "empty");
    assert_invalid(nnpool_opencl_set_program_cache(opencl, long_name, &e), &e, "folder", "long");
    assert_invalid(nnpool_opencl_set_program_cache(opencl, "/dev/null", &e), &e, "folder", "not a");
    assert_invalid(nnpool_opencl_import_programs(NULL, "", 0, &e), &e, "opencl", "NULL");
    assert_invalid(nnpool_opencl_import_programs(opencl, NULL, 1, &e), &e, "data", "NULL");
    assert_invalid(nnpool_opencl_export_programs(NULL, &data, &bytes, &e), &e, "opencl", "NULL");
    assert_invalid(nnpool_opencl_export_programs(opencl, NULL, &bytes, &e), &e, "data", "NULL");
    assert_invalid(nnpool_opencl_export_programs(opencl, &data, NULL, &e), &e, "bytes", "NULL");
    end_run(pool_on(opencl, NNPOOL_MAX));
    assert_true(count_files() > 0);
}

/* Repeats a call that ran out of memory, which must have changed nothing. */
#define UNTIL_DONE(call)                                                                           \
    for (nnpool_status status; (status = (call)) != NNPOOL_OK;)                                    \
    assert_true(status == NNPOOL_NO_MEMORY && ran_out_of_memory())

/* Fills the folder, reads it, and goes through memory. */
static void keep_programs(void *subject) {
    (void)subject;
    const nnpool_desc desc = layer(NNPOOL_MAX);
    nnpool_opencl *runs[3] = {NULL};
    const void *data = NULL;
    size_t bytes = 0;
    for_each_file(delete_file);
    for (int i = 0; i < COUNT_OF(runs); i++) {
        nnpool_opencl_plan *plan = NULL;
        UNTIL_DONE(nnpool_opencl_open(&runs[i], NULL, NULL));
        if (i < 2) {
            UNTIL_DONE(nnpool_opencl_set_program_cache(runs[i], folder, NULL));
        } else {
            UNTIL_DONE(nnpool_opencl_export_programs(runs[1], &data, &bytes, NULL));
            UNTIL_DONE(nnpool_opencl_import_programs(runs[i], data, bytes, NULL));
        }
        UNTIL_DONE(nnpool_opencl_plan_create(&plan, runs[i], &desc, NULL, NULL));
        nnpool_opencl_plan_destroy(plan);
        ran_out_of_memory(); /* A folder's entry that there is no memory for is no error. */
    }
    assert_int_equal(nnpool_opencl_programs_built(runs[2]), 0);
    for (int i = 0; i < COUNT_OF(runs); i++)
        nnpool_opencl_destroy(runs[i]);
}

static void each_allocation_fails_in_turn(void **state) {
    (void)state;
    assert_true(fail_each_allocation(keep_programs, NULL) > 15);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, make_scratch, remove_scratch)

int main(void) {
    exit_without_a_device();
    driver = nnpool_cl;
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_folder_spares_later_runs_the_compiler),
        IN_SCRATCH(the_folder_may_vanish_during_a_run),
        IN_SCRATCH(a_damaged_file_is_replaced),
        IN_SCRATCH(a_folder_that_cannot_be_written_does_no_harm),
        IN_SCRATCH(another_driver_or_device_builds_again),
        IN_SCRATCH(other_source_builds_again),
        IN_SCRATCH(a_binary_that_the_driver_refuses_is_built_again),
        IN_SCRATCH(a_driver_without_binaries_keeps_nothing),
        IN_SCRATCH(memory_keeps_even_the_programs_that_a_run_does_not_use),
        IN_SCRATCH(damaged_memory_is_left_out),
        IN_SCRATCH(a_context_may_have_several_devices),
        IN_SCRATCH(bad_arguments_are_refused),
        IN_SCRATCH(each_allocation_fails_in_turn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
