/* The ways in which a conversion between runtimes gets a pooling layer's geometry wrong. */
#include <stdio.h>
#include <string.h>

#include "compare/parts.h"
#include "nnpool/text.h"
#include "problem/axis.h"
#include "problem/tensor.h"

/* A variant takes one choice from each list. The first of each leaves the problem as given. */
enum {
    PADS_AS_GIVEN,
    PADS_SAME,
    PADS_SAME_LOWER,
    PADS_NONE,
    PADS_EVEN,
    PADS_EVEN_WIDE,
    PADS_CHOICES
};
enum { SIZE_AS_GIVEN, SIZE_FLOOR, SIZE_CEIL, SIZE_KEPT, SIZE_CHOICES };
enum { RULE_AS_GIVEN = -1, RULE_CHOICES = NNPOOL_DIVIDE_GIVEN + 1 };

_Static_assert(PADS_CHOICES *SIZE_CHOICES + (PADS_CHOICES + SIZE_CHOICES) * RULE_CHOICES <=
                   MAX_MIX_UPS,
               "every pair needs a place");

static void append(char *text, const char *separator, const char *word) {
    const size_t length = strlen(text);
    snprintf(text + length, MAX_CHANGE_TEXT - length, "%s%s", length ? separator : "", word);
}

static int64_t extent_of(const nnpool_geometry *geometry, int axis) {
    return ((geometry->window[axis] - 1) * geometry->dilation[axis]) + 1;
}

static bool resolves(const nnpool_desc *desc, nnpool_geometry *geometry) {
    *geometry = (nnpool_geometry){.struct_size = sizeof *geometry};
    return nnpool_resolve(desc, geometry, NULL) == NNPOOL_OK;
}

/* Each change returns false where it plainly adds nothing to the others. */

/* Half the window on both sides, rounded down or, if `wide`, up. */
static bool pad_evenly(struct variant *variant, const nnpool_geometry *given, bool wide) {
    char pads[MAX_CHANGE_TEXT] = "";
    bool distinct = false;
    for (int i = 0; i < given->rank - 2; i++) {
        const int64_t pad = (extent_of(given, i) - !wide) / 2;
        if (pad > INT32_MAX)
            return false;
        distinct |= wide ? extent_of(given, i) % 2 == 0 : pad > 0;
        variant->desc.pad_before[i] = variant->desc.pad_after[i] = (int32_t)pad;
        char number[24];
        snprintf(number, sizeof number, "%lld", (long long)pad);
        append(pads, "x", number);
    }
    append(variant->add, " ", pads);
    return distinct;
}

static bool change_pads(struct variant *variant, const nnpool_geometry *given, int choice) {
    static const int32_t rules[PADS_CHOICES] = {[PADS_SAME] = NNPOOL_PAD_SAME,
                                                [PADS_SAME_LOWER] = NNPOOL_PAD_SAME_LOWER,
                                                [PADS_NONE] = NNPOOL_PAD_VALID};
    nnpool_desc *desc = &variant->desc;
    desc->padding = rules[choice];
    memset(desc->pad_before, 0, sizeof desc->pad_before);
    memset(desc->pad_after, 0, sizeof desc->pad_after);
    append(variant->add, " ", "--pad");
    if (desc->padding == NNPOOL_PAD_EXPLICIT)
        return pad_evenly(variant, given, choice == PADS_EVEN_WIDE);
    append(variant->add, " ", nnpool_name(NNPOOL_NAME_PADDING, desc->padding));
    return true;
}

static bool change_size(struct variant *variant, int choice) {
    nnpool_desc *desc = &variant->desc;
    const bool had_size = desc->output_size[0] != 0;
    const bool had_ceil = desc->flags & NNPOOL_CEIL;
    const bool ceil = choice != SIZE_FLOOR;
    if (pads_same(desc) && (ceil || !had_size))
        return false;
    if (had_size)
        append(variant->remove, " ", "--output-size");
    if (had_ceil != ceil) {
        append(ceil ? variant->add : variant->remove, " ", "--ceil");
        desc->flags ^= NNPOOL_CEIL;
    }
    memset(desc->output_size, 0, sizeof desc->output_size);
    variant->keeps_last = choice == SIZE_KEPT;
    return had_size || had_ceil != ceil || variant->keeps_last;
}

static bool change_divisor(struct variant *variant, int32_t rule) {
    nnpool_desc *desc = &variant->desc;
    if (rule == desc->divisor_rule || (desc->op != NNPOOL_AVG && desc->op != NNPOOL_RMS))
        return false;
    desc->divisor_rule = rule;
    desc->divisor = 0;
    append(variant->add, " ", "--divisor");
    append(variant->add, " ", nnpool_name(NNPOOL_NAME_DIVISOR_RULE, rule));
    return true;
}

int nnpool_list_mix_ups(const nnpool_desc *given, int changes, struct variant *variants) {
    nnpool_geometry geometry;
    if (!resolves(given, &geometry))
        return 0;
    const bool slides = given->window[0] != 0;
    const bool may_be_fixed = (given->flags & NNPOOL_ADAPTIVE) && changes == 1;
    int count = may_be_fixed ? nnpool_list_fixed_windows(given, variants) : 0;
    for (int choice = 0; choice < PADS_CHOICES * SIZE_CHOICES * RULE_CHOICES; choice++) {
        const int pads = choice / (SIZE_CHOICES * RULE_CHOICES);
        const int size = choice / RULE_CHOICES % SIZE_CHOICES;
        const int rule = RULE_AS_GIVEN + (choice % RULE_CHOICES);
        if ((pads != PADS_AS_GIVEN) + (size != SIZE_AS_GIVEN) + (rule != RULE_AS_GIVEN) != changes)
            continue;
        struct variant variant = {.desc = *given};
        if ((pads == PADS_AS_GIVEN || (slides && change_pads(&variant, &geometry, pads))) &&
            (size == SIZE_AS_GIVEN || (slides && change_size(&variant, size))) &&
            (rule == RULE_AS_GIVEN || change_divisor(&variant, rule)))
            variants[count++] = variant;
    }
    return count;
}

/* Puts back each last window that NNPOOL_CEIL dropped, and says whether there was one. */
static bool keep_last_windows(const nnpool_desc *desc, nnpool_geometry *geometry) {
    bool kept = false;
    for (int i = 0; i < desc->rank - 2; i++) {
        const int axis = first_spatial_axis(desc) + i;
        const int64_t padded = desc->shape[axis] + geometry->pad_before[i] + geometry->pad_after[i];
        const int64_t covered =
            ((geometry->output_shape[axis] - 1) * geometry->stride[i]) + extent_of(geometry, i);
        geometry->output_shape[axis] += covered < padded;
        kept |= covered < padded;
    }
    return kept;
}

bool nnpool_variant_fits(const struct variant *variant, const int64_t *shape) {
    nnpool_geometry geometry;
    return resolves(&variant->desc, &geometry) &&
           (!variant->keeps_last || keep_last_windows(&variant->desc, &geometry)) &&
           memcmp(geometry.output_shape, shape, (size_t)geometry.rank * sizeof *shape) == 0;
}
