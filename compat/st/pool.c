#include <nnpool/nnpool.h>
#include <nnpool/st.h>

struct extent {
    uint16_t y, x;
};

static void pool(int32_t op, const float *input, float *output, uint16_t channels, struct extent in,
                 struct extent window, struct extent pad, struct extent stride, struct extent out) {
    /* In a descriptor these zeros would ask for defaults. */
    if (!stride.y || !stride.x || !out.y || !out.x)
        return;
    const nnpool_desc desc = {
        .struct_size = sizeof desc,
        .op = op,
        .dtype = NNPOOL_F32,
        .layout = NNPOOL_NHWC,
        .rank = 4,
        .shape = {1, in.y, in.x, channels},
        .window = {window.y, window.x},
        .stride = {stride.y, stride.x},
        .pad_before = {pad.y, pad.x},
        .output_size = {out.y, out.x},
    };
    /* The signature has no buffer sizes, so they are taken to suffice. */
    nnpool_pool(&desc, input, SIZE_MAX, output, SIZE_MAX, NULL);
}

void pool_func_mp_array_f32(float *input, uint16_t input_x, uint16_t input_y, uint16_t channels,
                            uint16_t window_x, uint16_t window_y, uint16_t pad_x, uint16_t pad_y,
                            uint16_t stride_x, uint16_t stride_y, uint16_t output_x,
                            uint16_t output_y, float *output) {
    pool(NNPOOL_MAX, input, output, channels, (struct extent){input_y, input_x},
         (struct extent){window_y, window_x}, (struct extent){pad_y, pad_x},
         (struct extent){stride_y, stride_x}, (struct extent){output_y, output_x});
}

void pool_func_ap_array_f32(float *input, uint16_t input_x, uint16_t input_y, uint16_t channels,
                            uint16_t window_x, uint16_t window_y, uint16_t pad_x, uint16_t pad_y,
                            uint16_t stride_x, uint16_t stride_y, uint16_t output_x,
                            uint16_t output_y, float *output) {
    pool(NNPOOL_AVG, input, output, channels, (struct extent){input_y, input_x},
         (struct extent){window_y, window_x}, (struct extent){pad_y, pad_x},
         (struct extent){stride_y, stride_x}, (struct extent){output_y, output_x});
}
