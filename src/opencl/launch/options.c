/* A pass's form as the macros that kernels/ is compiled with. */
#include <stdio.h>

#include "opencl/launch/launch.h"

struct macro {
    const char *name;
    int value;
};

const char *nnpool_launch_entry(const struct pass *pass) {
    static const char *const entries[] = {[KERNEL_GLOBAL] = "global_window",
                                          [KERNEL_SMALL_WINDOW] = "small_window",
                                          [KERNEL_ONE_AXIS] = "one_axis",
                                          [KERNEL_DIRECT] = "direct"};
    return entries[pass->form.kernel];
}

/* An f16 travels as its bits. */
static const char *element_type(int dtype) {
    static const char *const types[] = {[NNPOOL_F32] = "float",
                                        [NNPOOL_F16] = "ushort",
                                        [NNPOOL_S8] = "char",
                                        [NNPOOL_U8] = "uchar",
                                        [NNPOOL_S16] = "short"};
    return types[dtype];
}

static char *append(char *text, const struct macro *macros, size_t count) {
    for (size_t i = 0; i < count; i++)
        text += sprintf(text, " -D%s=%d", macros[i].name, macros[i].value);
    return text;
}

#define APPEND(text, ...)                                                                          \
    append(text, (const struct macro[]){__VA_ARGS__},                                              \
           sizeof((const struct macro[]){__VA_ARGS__}) / sizeof(struct macro))

static char *append_reduction(char *text, const struct launch *launch, const struct pass_form *form,
                              const struct problem *p) {
    const bool has_codes = is_integer(p->dtype);
    return APPEND(text, {"IS_FLOAT", !has_codes}, {"IS_HALF", p->dtype == NNPOOL_F16},
                  {"LOWEST", has_codes ? (int)lowest_code(p->dtype) : 0},
                  {"HIGHEST", has_codes ? (int)highest_code(p->dtype) : 0},
                  {"IS_MAX", p->op == NNPOOL_MAX}, {"IS_MIN", p->op == NNPOOL_MIN},
                  {"IS_SQUARES", p->op == NNPOOL_RMS}, {"HAS_INDICES", p->indices_bytes > 0},
                  {"IN_ORDER", sums_in_order(p)}, {"WIDE_SUM", launch->wide_sum},
                  {"COMPENSATED", form->compensated}, {"FROM_PARTIALS", form->from_partials},
                  {"FAR", launch->far});
}

static char *append_lanes(char *text, const struct pass_form *form, int dtype, bool aligned) {
    const bool is_packed = aligned && dtype != NNPOOL_F32;
    const bool share_window = form->lane_dim == DIM_CHANNEL || form->lane_dim == DIM_PLANE;
    return APPEND(text, {"LANES", form->lanes}, {"LANE_DIM", form->lane_dim},
                  {"PIXEL_LANES", form->pixel_lanes}, {"LANES_SHARE_WINDOW", share_window},
                  {"SCATTERED", form->scattered}, {"ALIGNED", aligned},
                  {"WORDS", is_packed ? form->lanes * dtype_bytes(dtype) / 4 : 0},
                  {"RAGGED", form->ragged}, {"TAIL_OVERLAPS", form->tail_overlaps});
}

static char *append_kernel(char *text, const struct pass_form *form) {
    switch (form->kernel) {
    case KERNEL_GLOBAL:
        return APPEND(text, {"KERNEL_GLOBAL", 1}, {"LANES_ARE_TAPS", form->lanes_are_taps},
                      {"TEAM_ITEMS", form->team_items});
    case KERNEL_SMALL_WINDOW:
        return APPEND(text, {"KERNEL_SMALL_WINDOW", 1}, {"WINDOW_Y", form->window_y},
                      {"WINDOW_X", form->window_x}, {"STRIDE_Y", form->stride_y},
                      {"STRIDE_X", form->stride_x}, {"ROWS", form->rows},
                      {"IS_VOLUME", form->is_volume}, {"ALONG_ROWS", form->along_rows},
                      {"PAD_X", form->pad_x});
    case KERNEL_ONE_AXIS:
        return APPEND(text, {"KERNEL_ONE_AXIS", 1}, {"HAS_LEVELS", form->has_levels},
                      {"RUN_OUTPUTS", form->has_runs ? LONGEST_RUN : 1});
    default: return APPEND(text, {"KERNEL_DIRECT", 1});
    }
}

/* Correct rounding makes every division slow, so only the finishes that need it ask for it. */
static void append_finish(char *text, const struct pass_form *form, const struct formula *formula,
                          const struct device_traits *device) {
    const int finish = form->finish;
    text = APPEND(text, {"FINISH", finish}, {"WINDOWS_ALIKE", form->windows_alike});
    if (finish == FINISH_EACH)
        text = APPEND(text, {"CORE", formula->core}, {"THEN", formula->then});
    if ((finish == FINISH_EACH || finish == FINISH_MULTIPLY) && device->exact_division)
        sprintf(text, " -DEXACT_DIVISION=1 -cl-fp32-correctly-rounded-divide-sqrt");
}

void nnpool_launch_options(char text[OPTIONS_BYTES], const struct launch *launch,
                           const struct pass *pass, const struct problem *problem,
                           const struct device_traits *device, bool is_misaligned) {
    const struct pass_form *form = &pass->form;
    text +=
        sprintf(text, "-w -DELEMENT=%s -DIS_CPU=%d", element_type(problem->dtype), device->is_cpu);
    text = append_reduction(text, launch, form, problem);
    text = append_lanes(text, form, problem->dtype, form->aligned && !is_misaligned);
    text = append_kernel(text, form);
    append_finish(text, form, &problem->finish.formula, device);
}
