/* A program from before the descriptor grew, on today's shared library. It includes no header of
 * nnpool, and its descriptor ends where readable memory does. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct older_desc {
    uint32_t struct_size, flags;
    int32_t op, dtype, layout, rank;
    int64_t shape[5];
    int32_t window[3], stride[3], dilation[3], pad_before[3], pad_after[3], padding;
} older_desc;

enum { OLDER_AVG = 3, OLDER_S8 = 2, OLDER_PAD_SAME = 2 };

int32_t nnpool_pool(const older_desc *desc, const void *input, size_t input_bytes, void *output,
                    size_t output_bytes, void *error);

static older_desc *before_a_guard_page(void) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) {
        perror("mapping a guard page");
        exit(EXIT_FAILURE);
    }
    return (older_desc *)(pages + page) - 1;
}

int main(void) {
    older_desc *desc = before_a_guard_page();
    *desc = (older_desc){.struct_size = sizeof *desc,
                         .op = OLDER_AVG,
                         .dtype = OLDER_S8,
                         .rank = 4,
                         .shape = {1, 2, 3, 1},
                         .window = {2, 2},
                         .padding = OLDER_PAD_SAME};
    const int8_t input[] = {1, 2, 10, 3, 4, 20};
    int8_t output[2] = {0};
    const int32_t status = nnpool_pool(desc, input, sizeof input, output, sizeof output, NULL);
    printf("status %d, output %d %d\n", (int)status, output[0], output[1]);
    /* The later fields have their defaults: 2.5 goes to even, and the padding is not counted. */
    return status == 0 && output[0] == 2 && output[1] == 15 ? EXIT_SUCCESS : EXIT_FAILURE;
}
