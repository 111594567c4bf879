/* Replaces the file of this name in MindSpore Lite's nnacl. It is compiled with nnacl's own include
 * path, as the parameters' layout differs between versions. See docs/drop-ins.md. */
#include "task.h"

/* Later versions pass the sizes, the quantisation and the thread count as separate arguments. */
#if __has_include("nnacl_c/kernel/pooling.h")
#include "nnacl_c/kernel/pooling.h"
#include "nnacl_c/pooling_parameter.h"
#define HAS_COMPUTE_PARAM 1
typedef PoolingComputeParam Sizes;
#elif __has_include("nnacl/kernel/pooling.h")
#include "nnacl/kernel/pooling.h"
#include "nnacl/pooling_parameter.h"
#define HAS_COMPUTE_PARAM 1
typedef PoolingComputeParam Sizes;
#else
#include "nnacl/pooling_parameter.h"
#define HAS_COMPUTE_PARAM 0
typedef PoolingParameter Sizes;
#endif

/* NNACL_OK and NNACL_ERR */
enum { POOLED = 0, REFUSED = 1 };

enum function { AVG, AVG_OPT, MAX_WITH_QUANT, MAX_OPT };

static int pool(enum function function, const int8_t *input, int8_t *output,
                const PoolingParameter *p, const Sizes *s, QuantArg *const *quant, int task_id,
                int thread_num) {
    struct pooling pooling = {
        .height = {s->input_h_, s->output_h_, p->window_h_, p->stride_h_, p->pad_u_},
        .width = {s->input_w_, s->output_w_, p->window_w_, p->stride_w_, p->pad_l_},
        .batch = s->output_batch_,
        .channels = s->input_channel_,
        .input_quant = {1, 0},
        .output_quant = {1, 0},
    };
    if (function == MAX_OPT) { /* As in nnacl, this one takes its window from the sizes. */
        pooling.height.window = s->window_h_;
        pooling.width.window = s->window_w_;
    } else if (quant && quant[0] && quant[1]) {
        pooling.input_quant = (nnpool_quant){quant[0]->scale_, quant[0]->zp_};
        pooling.output_quant = (nnpool_quant){quant[1]->scale_, quant[1]->zp_};
    } else {
        return REFUSED;
    }
    const struct task task = {
        .op = function == AVG || function == AVG_OPT ? NNPOOL_AVG : NNPOOL_MAX,
        .dialect = function == AVG ? NNPOOL_DIALECT_MINDSPORE_PLAIN : NNPOOL_DIALECT_MINDSPORE,
        .id = task_id,
        .count = thread_num,
    };
    return run_task(&pooling, task, input, output) ? POOLED : REFUSED;
}

/* nnacl's prototypes are not included, since versions differ in which pointers are const. */
#if HAS_COMPUTE_PARAM

int AvgPoolingInt8(const int8_t *input, int8_t *output, const PoolingParameter *p,
                   const Sizes *sizes, QuantArg **quant) {
    return pool(AVG, input, output, p, sizes, quant, 0, 1);
}

int AvgPoolingOptInt8(const int8_t *input, int8_t *output, const PoolingParameter *p,
                      const Sizes *sizes, QuantArg **quant, int task_id, int thread_num) {
    return pool(AVG_OPT, input, output, p, sizes, quant, task_id, thread_num);
}

void MaxPoolingInt8(const int8_t *input, int8_t *output, const PoolingParameter *p,
                    const Sizes *sizes, QuantArg **quant) {
    pool(MAX_WITH_QUANT, input, output, p, sizes, quant, 0, 1);
}

void MaxPoolingWithQuantInt8(const int8_t *input, int8_t *output, const PoolingParameter *p,
                             const Sizes *sizes, QuantArg **quant, int task_id, int thread_num) {
    pool(MAX_WITH_QUANT, input, output, p, sizes, quant, task_id, thread_num);
}

void MaxPoolingOptInt8(const int8_t *input, int8_t *output, const PoolingParameter *p,
                       const Sizes *sizes, int task_id, int thread_num) {
    pool(MAX_OPT, input, output, p, sizes, NULL, task_id, thread_num);
}

#else

int AvgPoolingInt8(const int8_t *input, int8_t *output, const PoolingParameter *p, int task_id) {
    (void)task_id;
    return pool(AVG, input, output, p, p, p->quant_args_, 0, 1);
}

int AvgPoolingOptInt8(const int8_t *input, int8_t *output, const PoolingParameter *p, int task_id) {
    return pool(AVG_OPT, input, output, p, p, p->quant_args_, task_id, p->thread_num_);
}

void MaxPoolingInt8(const int8_t *input, int8_t *output, const PoolingParameter *p, int task_id) {
    (void)task_id;
    pool(MAX_WITH_QUANT, input, output, p, p, p->quant_args_, 0, 1);
}

void MaxPoolingWithQuantInt8(const int8_t *input, int8_t *output, const PoolingParameter *p,
                             int task_id) {
    pool(MAX_WITH_QUANT, input, output, p, p, p->quant_args_, task_id, p->thread_num_);
}

void MaxPoolingOptInt8(const int8_t *input, int8_t *output, const PoolingParameter *p,
                       int task_id) {
    pool(MAX_OPT, input, output, p, p, NULL, task_id, p->thread_num_);
}

#endif
