/* The fixed windows that converters put in the place of adaptive pooling. */
#include <stdio.h>
#include <string.h>

#include "compare/parts.h"
#include "problem/tensor.h"

/* The stride is input / output, rounded down in all but the last. */
enum { REACHES_THE_END, AS_THE_STRIDE, ROUNDED_UP, BOTH_ROUNDED_UP, CHOICES };

static bool fix_windows(nnpool_desc *desc, int choice) {
    bool needs_size = false;
    for (int i = 0; i < desc->rank - 2; i++) {
        const int64_t in = desc->shape[first_spatial_axis(desc) + i];
        const int64_t out = desc->output_size[i];
        const int64_t rounded_up = (in + out - 1) / out;
        const int64_t stride = choice == BOTH_ROUNDED_UP ? rounded_up : in / out;
        int64_t window = choice == ROUNDED_UP ? rounded_up : stride;
        if (choice == REACHES_THE_END)
            window = in - ((out - 1) * stride);
        if (stride == 0 || window > INT32_MAX)
            return false;
        desc->window[i] = (int32_t)window;
        desc->stride[i] = (int32_t)stride;
        needs_size |= ((in - window) / stride) + 1 != out;
    }
    desc->flags &= ~(uint32_t)(NNPOOL_ADAPTIVE | NNPOOL_CEIL);
    if (!needs_size)
        memset(desc->output_size, 0, sizeof desc->output_size);
    return true;
}

static void spell_change(struct variant *variant) {
    const nnpool_desc *desc = &variant->desc;
    static const char *const flags[] = {"--window ", " --stride ", " --output-size "};
    for (int flag = 0; flag < (desc->output_size[0] ? 3 : 2); flag++) {
        for (int i = 0; i < desc->rank - 2; i++) {
            const int64_t values[] = {desc->window[i], desc->stride[i], desc->output_size[i]};
            const size_t length = strlen(variant->add);
            snprintf(variant->add + length, sizeof variant->add - length, "%s%lld",
                     i ? "x" : flags[flag], (long long)values[flag]);
        }
    }
}

int nnpool_list_fixed_windows(const nnpool_desc *given, struct variant *variants) {
    int count = 0;
    for (int choice = 0; choice < CHOICES; choice++) {
        struct variant variant = {.desc = *given, .fixes_windows = true, .remove = "--adaptive"};
        if (!fix_windows(&variant.desc, choice))
            continue;
        spell_change(&variant);
        bool is_new = true;
        for (int i = 0; i < count; i++)
            is_new &= strcmp(variants[i].add, variant.add) != 0;
        if (is_new)
            variants[count++] = variant;
    }
    return count;
}
