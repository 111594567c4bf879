/* ONNX Runtime, PyTorch and LiteRT, which the worker calls and times from Python. */
#include "contender.h"
#include "memory.h"
#include "worker.h"

#include <inttypes.h>
#include <nnpool/text.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_VARIANTS = 6 }; /* The worker declines those that a runtime does not have. */

typedef struct remote_call {
    long number;
    void *output;
    size_t output_bytes;
    char method[40];
} remote_call;

static bool input_is_sent[2]; /* By layout. */

static void write_list(FILE *to, const char *key, const int64_t *values, int count) {
    fprintf(to, ",\"%s\":[", key);
    for (int i = 0; i < count; i++)
        fprintf(to, "%s%" PRId64, i ? "," : "", values[i]);
    fputc(']', to);
}

static void write_quant(FILE *to, const char *key, nnpool_quant quant) {
    if (quant.scale > 0)
        fprintf(to, ",\"%s\":[%.9g,%" PRId32 "]", key, quant.scale, quant.zero_point);
}

static const char *json_bool(bool value) { return value ? "true" : "false"; }

static void write_problem(FILE *to, const problem *task) {
    const nnpool_desc *desc = &task->desc;
    const nnpool_geometry *geometry = &task->geometry;
    int axes = problem_axes(task);
    int64_t overhang[NNPOOL_MAX_AXES];
    for (int i = 0; i < axes; i++)
        overhang[i] = problem_overhang(task, i);
    fprintf(to, "{\"op\":\"%s\",\"dtype\":\"%s\",\"divisor_rule\":\"%s\"",
            nnpool_name(NNPOOL_NAME_OP, desc->op), nnpool_name(NNPOOL_NAME_DTYPE, desc->dtype),
            desc->divisor_rule == NNPOOL_DIVIDE_INSIDE ? "inside" : "padded");
    fprintf(to, ",\"channels_last\":%s,\"indices\":%s,\"whole\":%s,\"offset\":%zu",
            json_bool(desc->layout == NNPOOL_CHANNELS_LAST), json_bool(problem_has_indices(task)),
            json_bool(problem_is_global(task)), past_line(task->input));
    write_list(to, "shape", desc->shape, desc->rank);
    write_list(to, "output_shape", geometry->output_shape, desc->rank);
    write_list(to, "window", geometry->window, axes);
    write_list(to, "stride", geometry->stride, axes);
    write_list(to, "dilation", geometry->dilation, axes);
    write_list(to, "pad_before", geometry->pad_before, axes);
    write_list(to, "pad_after", overhang, axes);
    write_quant(to, "input_quant", desc->input_quant);
    write_quant(to, "output_quant", desc->output_quant);
    fputs("}\n", to);
}

static void send_input_once(const problem *task) {
    if (input_is_sent[task->desc.layout])
        return;
    input_is_sent[task->desc.layout] = true;
    fputs("input ", worker_requests());
    write_problem(worker_requests(), task);
    fwrite(task->input, 1, task->geometry.input_bytes, worker_requests());
}

void runtimes_end_case(void) {
    if (worker_is_running())
        fputs("forget\n", worker_requests());
    memset(input_is_sent, 0, sizeof input_is_sent);
}

static void fetch_output(void *state) {
    const remote_call *call = state;
    fprintf(worker_requests(), "output %ld\n", call->number);
    worker_read_bytes(call->output, call->output_bytes);
}

static double time_elsewhere(void *state, turn kind) {
    static const char *const names[] = {
        [TURN_FIRST] = "first", [TURN_WARM] = "warm", [TURN_COLD] = "cold"};
    const remote_call *call = state;
    fprintf(worker_requests(), "time %ld %s\n", call->number, names[kind]);
    return strtod(worker_read_line(), NULL);
}

static bool prepare(const contender *who, const problem *task, int variant, step *call) {
    if (!worker_is_running())
        return false;
    send_input_once(task);
    fprintf(worker_requests(), "prepare %s %d %d\n", who->name, variant, task->desc.layout);
    char *text = NULL;
    long number = strtol(worker_read_line(), &text, 10);
    if (number < 0) {
        if (*text)
            printf("%10s(next case without %s%s)\n", "", who->name, text);
        return false;
    }
    remote_call *state = memory_take(sizeof *state);
    *state = (remote_call){number, task->output, task->geometry.output_bytes, ""};
    snprintf(state->method, sizeof state->method, "%s", text + strspn(text, " "));
    *call = (step){.run = fetch_output,
                   .state = state,
                   .method = state->method,
                   .time_elsewhere = time_elsewhere};
    return true;
}

static bool prepare_ort(const problem *task, int variant, step *call) {
    return prepare(&ort_contender, task, variant, call);
}

static bool prepare_pytorch(const problem *task, int variant, step *call) {
    return prepare(&pytorch_contender, task, variant, call);
}

static bool prepare_litert(const problem *task, int variant, step *call) {
    return prepare(&litert_contender, task, variant, call);
}

const contender ort_contender = {"ONNXRuntime", ROLE_PEER, MOST_VARIANTS, prepare_ort};
const contender pytorch_contender = {"PyTorch", ROLE_PEER, MOST_VARIANTS, prepare_pytorch};
const contender litert_contender = {"LiteRT", ROLE_PEER, MOST_VARIANTS, prepare_litert};
