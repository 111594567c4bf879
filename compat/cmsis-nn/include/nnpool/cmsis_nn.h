/* CMSIS-NN's pooling functions, computed by nnpool. Firmware that has CMSIS-NN's own headers
 * keeps including those, and not this one: the layouts are the same. See docs/drop-ins.md. */
#ifndef NNPOOL_CMSIS_NN_H
#define NNPOOL_CMSIS_NN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { ARM_CMSIS_NN_SUCCESS = 0, ARM_CMSIS_NN_ARG_ERROR = -1 } arm_cmsis_nn_status;

/* Scratch memory. It is never used, and the context itself may be NULL. */
typedef struct {
    void *buf;
    int32_t size;
} cmsis_nn_context;

typedef struct {
    int32_t n, h, w, c;
} cmsis_nn_dims;

typedef struct {
    int32_t w, h;
} cmsis_nn_tile;

typedef struct {
    int32_t min, max;
} cmsis_nn_activation;

typedef struct {
    cmsis_nn_tile stride;
    cmsis_nn_tile padding; /* Left and top. The output's size implies the rest. */
    cmsis_nn_activation activation;
} cmsis_nn_pool_params;

typedef struct {
    float min, max;
} cmsis_nn_activation_f32;

typedef struct {
    cmsis_nn_tile stride;
    cmsis_nn_tile padding;
    cmsis_nn_activation_f32 activation;
} cmsis_nn_pool_params_f32;

/* Tensors are dense and channels-last. Of `window` and `out_dims`, only h and w are read. */
arm_cmsis_nn_status arm_max_pool_s8(const cmsis_nn_context *context,
                                    const cmsis_nn_pool_params *params,
                                    const cmsis_nn_dims *in_dims, const int8_t *in,
                                    const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                    int8_t *out);
arm_cmsis_nn_status arm_max_pool_s16(const cmsis_nn_context *context,
                                     const cmsis_nn_pool_params *params,
                                     const cmsis_nn_dims *in_dims, const int16_t *in,
                                     const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                     int16_t *out);
arm_cmsis_nn_status arm_avgpool_s8(const cmsis_nn_context *context,
                                   const cmsis_nn_pool_params *params, const cmsis_nn_dims *in_dims,
                                   const int8_t *in, const cmsis_nn_dims *window,
                                   const cmsis_nn_dims *out_dims, int8_t *out);
arm_cmsis_nn_status arm_avgpool_s16(const cmsis_nn_context *context,
                                    const cmsis_nn_pool_params *params,
                                    const cmsis_nn_dims *in_dims, const int16_t *in,
                                    const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                    int16_t *out);

arm_cmsis_nn_status arm_max_pool_f32(const cmsis_nn_context *context,
                                     const cmsis_nn_pool_params_f32 *params,
                                     const cmsis_nn_dims *in_dims, const float *in,
                                     const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                     float *out);
arm_cmsis_nn_status arm_avg_pool_f32(const cmsis_nn_context *context,
                                     const cmsis_nn_pool_params_f32 *params,
                                     const cmsis_nn_dims *in_dims, const float *in,
                                     const cmsis_nn_dims *window, const cmsis_nn_dims *out_dims,
                                     float *out);

/* Other names for the two f32 functions above. CMSIS-NN defines both names in one object file, so
 * both must be replaced. */
arm_cmsis_nn_status arm_max_pool_nhwc_f32(const cmsis_nn_context *context,
                                          const cmsis_nn_pool_params_f32 *params,
                                          const cmsis_nn_dims *in_dims, const float *in,
                                          const cmsis_nn_dims *window,
                                          const cmsis_nn_dims *out_dims, float *out);
arm_cmsis_nn_status arm_avg_pool_nhwc_f32(const cmsis_nn_context *context,
                                          const cmsis_nn_pool_params_f32 *params,
                                          const cmsis_nn_dims *in_dims, const float *in,
                                          const cmsis_nn_dims *window,
                                          const cmsis_nn_dims *out_dims, float *out);

/* The scratch bytes that CMSIS-NN asks for: on this target, with DSP, and with Helium. */
int32_t arm_avgpool_s8_get_buffer_size(int out_width, int channels);
int32_t arm_avgpool_s8_get_buffer_size_dsp(int out_width, int channels);
int32_t arm_avgpool_s8_get_buffer_size_mve(int out_width, int channels);
int32_t arm_avgpool_s16_get_buffer_size(int out_width, int channels);
int32_t arm_avgpool_s16_get_buffer_size_dsp(int out_width, int channels);
int32_t arm_avgpool_s16_get_buffer_size_mve(int out_width, int channels);

#ifdef __cplusplus
}
#endif

#endif
