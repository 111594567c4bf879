/* Sends TFLite Micro's quantised MEAN and REDUCE_MAX to nnpool:
 *     nnpool::AddReducers(resolver);
 * TFLite Micro still prepares each node, and runs any that nnpool does not take. */
#ifndef NNPOOL_TFLITE_MICRO_HPP
#define NNPOOL_TFLITE_MICRO_HPP

#include "nnpool/reduce.h"
#include "tensorflow/lite/micro/kernels/kernel_util.h"
#include "tensorflow/lite/micro/kernels/reduce.h"
#include "tensorflow/lite/micro/micro_utils.h"

namespace nnpool {
namespace detail {

struct Reduction {
    Reduction(TfLiteContext *context, TfLiteNode *node)
        : input(*tflite::micro::GetEvalInput(context, node, 0)),
          axes(*tflite::micro::GetEvalInput(context, node, 1)),
          output(*tflite::micro::GetEvalOutput(context, node, 0)),
          prepared(*static_cast<const tflite::OpDataReduce *>(node->user_data)) {}

    /* Sets `shape`, if both tensors have this type and nnpool takes the axes. */
    bool Suits(TfLiteType type) {
        return input.type == type && output.type == type &&
               nnpool_reduce_shape_init(&shape, input.dims->data, input.dims->size, axes.data.i32,
                                        tflite::ElementCount(*axes.dims)) == NNPOOL_REDUCE_OK &&
               shape.outer * shape.inner == prepared.num_output_elements;
    }

    const TfLiteEvalTensor &input, &axes, &output;
    const tflite::OpDataReduce &prepared;
    nnpool_reduce_shape shape = {};
};

inline TfLiteStatus InvokeMean(TfLiteContext *context, TfLiteNode *node) {
    Reduction r(context, node);
    const nnpool_mean_params params = {r.prepared.multiplier, r.prepared.shift, r.prepared.input_zp,
                                       r.prepared.output_zp};
    nnpool_reduce_status status = NNPOOL_REDUCE_INVALID;
    if (r.Suits(kTfLiteInt8))
        status = nnpool_mean_s8(&r.shape, &params, r.input.data.int8, r.output.data.int8);
    else if (r.Suits(kTfLiteInt16))
        status = nnpool_mean_s16(&r.shape, &params, r.input.data.i16, r.output.data.i16);
    return status == NNPOOL_REDUCE_OK ? kTfLiteOk : tflite::Register_MEAN().invoke(context, node);
}

inline TfLiteStatus InvokeMax(TfLiteContext *context, TfLiteNode *node) {
    Reduction r(context, node);
    if (r.Suits(kTfLiteInt8) && r.prepared.input_scale == r.prepared.output_scale &&
        r.prepared.input_zp == r.prepared.output_zp &&
        nnpool_reduce_max_s8(&r.shape, r.input.data.int8, r.output.data.int8) == NNPOOL_REDUCE_OK)
        return kTfLiteOk;
    return tflite::Register_REDUCE_MAX().invoke(context, node);
}

} // namespace detail

inline TFLMRegistration Register_MEAN() {
    TFLMRegistration registration = tflite::Register_MEAN();
/* That build rounds in another way, which nnpool does not have. */
#if !(defined(TFLITE_SINGLE_ROUNDING) && TFLITE_SINGLE_ROUNDING)
    registration.invoke = detail::InvokeMean;
#endif
    return registration;
}

inline TFLMRegistration Register_REDUCE_MAX() {
    TFLMRegistration registration = tflite::Register_REDUCE_MAX();
    registration.invoke = detail::InvokeMax;
    return registration;
}

/* In place of resolver.AddMean() and resolver.AddReduceMax(). It takes two of the slots. */
template <typename Resolver> TfLiteStatus AddReducers(Resolver &resolver) {
    const TfLiteStatus status = resolver.AddMean(Register_MEAN());
    return status == kTfLiteOk ? resolver.AddReduceMax(Register_REDUCE_MAX()) : status;
}

} // namespace nnpool

#endif
