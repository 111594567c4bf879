/* The linker's --wrap puts these in place of the C library's. */
#include "shortage.h"

#include <errno.h>
#include <stddef.h>

static void *refused(void) {
    errno = ENOMEM;
    return NULL;
}

static void *counted(void *block) {
    live_blocks += block != NULL;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,misc-use-internal-linkage): the linker's names */
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes), *__wrap_calloc(size_t count, size_t bytes);
void *__real_realloc(void *block, size_t bytes), *__wrap_realloc(void *block, size_t bytes);
int __real_posix_memalign(void **block, size_t alignment, size_t bytes);
int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes);
void __real_free(void *block), __wrap_free(void *block);

void *__wrap_malloc(size_t bytes) {
    return allocation_must_fail() ? refused() : counted(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t bytes) {
    return allocation_must_fail() ? refused() : counted(__real_calloc(count, bytes));
}

void *__wrap_realloc(void *block, size_t bytes) {
    if (!block)
        return __wrap_malloc(bytes);
    return allocation_must_fail() ? refused() : __real_realloc(block, bytes);
}

int __wrap_posix_memalign(void **block, size_t alignment, size_t bytes) {
    const int code =
        allocation_must_fail() ? ENOMEM : __real_posix_memalign(block, alignment, bytes);
    live_blocks += code == 0;
    return code;
}

void __wrap_free(void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier,misc-use-internal-linkage) */
