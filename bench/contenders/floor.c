/* The memory floor: loops that read the input once and write the output and any indices once.
 * Which order is fastest depends on the cache level that the tensors fit in. */
#include "contender.h"
#include "memory.h"

#include <string.h>

typedef uint64_t half_line __attribute__((vector_size(CACHE_LINE / 2), may_alias));

typedef struct line {
    half_line low, high;
} line;

typedef struct sweep {
    const line *input;
    line *output;
    size_t input_lines, output_lines;
    size_t bursts, reads, writes; /* Lines per burst. What is left over follows the last one. */
} sweep;

static size_t read_in_bursts(const sweep *plan) { return plan->bursts * plan->reads; }

static inline void absorb(line *sum, const line *from) {
    sum->low ^= from->low;
    sum->high ^= from->high;
}

static inline void fill(line *to, size_t count, const line *a, const line *b) {
    half_line value = (a->low ^ a->high) ^ (b->low ^ b->high);
    for (size_t i = 0; i < count; i++)
        to[i].low = to[i].high = value;
}

/* Reads four lines at a time, at 0, `near`, `far` and `far + near`, then moves on by `advance`. */
static inline void sweep_fours(const sweep *plan, size_t near, size_t far, size_t advance) {
    const line *input = plan->input;
    line *output = plan->output;
    size_t fours = plan->reads / 4;
    size_t writes = plan->writes;
    line a = {0};
    line b = {0};
    for (size_t burst = plan->bursts; burst > 0; burst--, output += writes) {
        for (size_t i = 0; i < fours; i++, input += advance) {
            absorb(&a, input);
            absorb(&b, input + near);
            absorb(&a, input + far);
            absorb(&b, input + far + near);
        }
        fill(output, writes, &a, &b);
    }
    for (size_t i = read_in_bursts(plan); i < plan->input_lines; i++)
        absorb(&a, &plan->input[i]);
    /* At least one line, so that the last reads cannot be optimised away. */
    fill(output, plan->output_lines - (plan->bursts * writes), &a, &b);
}

static void one_stream(void *plan) { sweep_fours(plan, 1, 2, 4); }
static void two_streams(void *plan) { sweep_fours(plan, 1, read_in_bursts(plan) / 2, 2); }

static void four_streams(void *plan) {
    sweep_fours(plan, read_in_bursts(plan) / 4, read_in_bursts(plan) / 2, 1);
}

static void copy(void *state) {
    const sweep *plan = state;
    memcpy(plan->output, plan->input, plan->output_lines * sizeof(line));
}

static const struct {
    const char *method;
    void (*run)(void *state);
    size_t writes; /* Per burst; 0 for a single burst. */
} loops[] = {
    {"one stream, then write", one_stream, 0},
    {"one stream in short bursts", one_stream, 4},
    {"one stream in long bursts", one_stream, 16},
    {"two streams in short bursts", two_streams, 4},
    {"four streams in short bursts", four_streams, 4},
    {"four streams, then write", four_streams, 0},
    {"memcpy", copy, 0},
};

/* The floor moves whole lines, wherever in one a tensor starts. */
static void *line_of(void *at) { return (char *)at - past_line(at); }

static bool prepare(const problem *task, int variant, step *call) {
    sweep *plan = memory_take(sizeof *plan);
    *plan = (sweep){.input = line_of(task->input),
                    .output = line_of(task->output),
                    .input_lines = lines_in(task->geometry.input_bytes),
                    .output_lines = lines_in(task->geometry.output_bytes) +
                                    lines_in(task->geometry.indices_bytes)};
    size_t writes = loops[variant].writes;
    plan->writes = writes ? writes : plan->output_lines - 1;
    plan->bursts = writes ? (plan->output_lines - 1) / writes : 1;
    if (plan->bursts == 0 ||
        (loops[variant].run == copy && plan->input_lines != plan->output_lines))
        return false;
    plan->reads = plan->input_lines / plan->bursts / 4 * 4;
    *call = (step){.run = loops[variant].run, .state = plan, .method = loops[variant].method};
    return true;
}

const contender floor_contender = {"floor", ROLE_FLOOR, sizeof loops / sizeof *loops, prepare};
