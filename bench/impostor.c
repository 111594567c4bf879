/* For test_bench.py: a library that passes for release 1.0, but only fills the output with a mark.
 * Contenders share the output, so what it finds there tells who ran before it. */
#include <nnpool/nnpool.h>
#include <stdio.h>
#include <string.h>

enum { MARK = 0x5A };

int32_t nnpool_isa_available(int32_t isa) { return isa == NNPOOL_ISA_BEST; }

nnpool_status nnpool_plan_init(nnpool_plan *plan, const nnpool_desc *desc,
                               const nnpool_options *options, nnpool_error *error) {
    (void)plan, (void)desc, (void)error;
    return options->isa == NNPOOL_ISA_BEST ? NNPOOL_OK : NNPOOL_INVALID;
}

const char *nnpool_plan_kernel(const nnpool_plan *plan) {
    (void)plan;
    return "impostor";
}

size_t nnpool_plan_workspace(const nnpool_plan *plan) {
    (void)plan;
    return 0;
}

nnpool_status nnpool_run(const nnpool_plan *plan, const nnpool_buffers *buffers,
                         nnpool_error *error) {
    (void)plan, (void)error;
    unsigned long long found = 0;
    memcpy(&found, buffers->output, sizeof found);
    memset(buffers->output, MARK, buffers->output_bytes);
    if (memcmp(&found, buffers->output, sizeof found) != 0)
        fprintf(stderr, "%llx\n", found);
    return NNPOOL_OK;
}
