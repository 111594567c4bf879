/* Which OpenCL library gets used, on a machine that has only those that a test installs. */
#include "support.h"

#include <dlfcn.h>
#include <nnpool/opencl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* What each fake library's functions return. */
enum { FROM_SYSTEM = 7001, FROM_OWN = 7002 };

static struct {
    const char *name, *file;
} installed[2];
static int installed_count;

static void install(const char *name, const char *file) {
    installed[installed_count].name = name;
    installed[installed_count++].file = file;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker's names */
void *__real_dlopen(const char *name, int flags);
void *__wrap_dlopen(const char *name, int flags);

void *__wrap_dlopen(const char *name, int flags) {
    for (int i = 0; i < installed_count; i++)
        if (strcmp(name, installed[i].name) == 0)
            return __real_dlopen(installed[i].file, flags);
    return NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */

static void assert_library_in_use(int result) {
    nnpool_opencl *opencl = NULL;
    nnpool_error error;
    assert_int_equal(nnpool_opencl_open(&opencl, NULL, &error), NNPOOL_DEVICE_FAILED);
    assert_string_equal(error.field, "clGetPlatformIDs");
    assert_int_equal(error.index, result);
}

static void with_no_library_each_way_in_says_so(void) {
    nnpool_opencl_info info = {.struct_size = sizeof info};
    nnpool_opencl *opencl = NULL;
    nnpool_error errors[3];
    assert_int_equal(nnpool_opencl_list(0, &info, &errors[0]), NNPOOL_DEVICE_FAILED);
    assert_int_equal(nnpool_opencl_open(&opencl, NULL, &errors[1]), NNPOOL_DEVICE_FAILED);
    assert_int_equal(nnpool_opencl_attach(&opencl, (void *)&info, NULL, &errors[2]),
                     NNPOOL_DEVICE_FAILED);
    for (int i = 0; i < COUNT_OF(errors); i++)
        assert_non_null(strstr(errors[i].reason, "no OpenCL library"));
    assert_null(opencl);
}

static void a_library_that_comes_later_is_found(void) {
    with_no_library_each_way_in_says_so();
    install("libOpenCL.so.1", SYSTEM_OPENCL);
    assert_library_in_use(FROM_SYSTEM);
}

static void androids_vendor_folder_is_tried(void) {
    install(sizeof(void *) == 8 ? "/vendor/lib64/libOpenCL.so" : "/vendor/lib/libOpenCL.so",
            SYSTEM_OPENCL);
    assert_library_in_use(FROM_SYSTEM);
}

static void the_loader_comes_before_a_driver(void) {
    install("libGLES_mali.so", OWN_OPENCL);
    install("libOpenCL.so", SYSTEM_OPENCL);
    assert_library_in_use(FROM_SYSTEM);
}

static void an_old_library_is_named_and_passed_over(void) {
    nnpool_opencl *opencl = NULL;
    nnpool_error error;
    install("libOpenCL.so.1", OLD_OPENCL);
    assert_int_equal(nnpool_opencl_open(&opencl, NULL, &error), NNPOOL_DEVICE_FAILED);
    assert_string_equal(error.field, "clEnqueueMarkerWithWaitList");
    assert_non_null(strstr(error.reason, "lacks a function"));
    install("libPVROCL.so", SYSTEM_OPENCL);
    assert_library_in_use(FROM_SYSTEM);
}

static void a_library_that_the_program_opened_comes_first_and_stays(void) {
    install("libOpenCL.so.1", SYSTEM_OPENCL);
    install("libGLES_mali.so", OWN_OPENCL);
    void *library = dlopen("libGLES_mali.so", RTLD_NOW | RTLD_LOCAL);
    assert_library_in_use(FROM_OWN);
    assert_int_equal(dlclose(library), 0);
    assert_library_in_use(FROM_OWN);
}

static void a_preloaded_library_of_any_name_comes_before_that(void) {
    install("libOpenCL.so.1", SYSTEM_OPENCL);
    assert_non_null(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL));
    assert_non_null(__real_dlopen(OWN_OPENCL, RTLD_NOW | RTLD_GLOBAL));
    assert_library_in_use(FROM_OWN);
}

/* A process finds its library only once. */
static void in_a_new_process(void **state) {
    void (*const *test)(void) = *state;
    const pid_t child = fork();
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        (*test)();
        _exit(EXIT_SUCCESS);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

#define ALONE(test)                                                                                \
    {                                                                                              \
        #test, in_a_new_process, NULL, NULL, (void (*[])(void)) { test }                           \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        ALONE(with_no_library_each_way_in_says_so),
        ALONE(a_library_that_comes_later_is_found),
        ALONE(androids_vendor_folder_is_tried),
        ALONE(the_loader_comes_before_a_driver),
        ALONE(an_old_library_is_named_and_passed_over),
        ALONE(a_library_that_the_program_opened_comes_first_and_stays),
        ALONE(a_preloaded_library_of_any_name_comes_before_that),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
