/* Explains why the indices of a max or min are not the expected ones. It tries each way in which
 * runtimes count indices, until all the expected indices point at their windows' extremes. */
#include "compare/parts.h"

enum scope { WHOLE_TENSOR, PLANE, IMAGE, WINDOW };

/* In order of preference, as with one image or one channel several are the same. */
static const struct counting {
    enum scope scope;
    bool other_layout, column_major;
    const char *text;
} countings[] = {
    {WHOLE_TENSOR, false, false, "within the whole tensor"},
    {PLANE, false, false, "within a plane"},
    {IMAGE, false, false, "within an image"},
    {WHOLE_TENSOR, true, false, "within the whole tensor, in the other layout"},
    {IMAGE, true, false, "within an image, in the other layout"},
    {WHOLE_TENSOR, false, true, "within the whole tensor, in column-major order"},
    {PLANE, false, true, "within a plane, in column-major order"},
    {WINDOW, false, false, "within a window"},
};

/* A channel's pixel p has the index `first + p * step`. */
struct plane {
    int64_t first, step;
};

static struct plane plane_of(const struct trial *trial, const struct counting *counting,
                             const struct window *window) {
    if (counting->scope == PLANE || counting->scope == WINDOW)
        return (struct plane){0, 1};
    const struct axis *axis = trial->problem.axis;
    const int64_t pixels = (int64_t)axis[DEPTH].in * axis[HEIGHT].in * axis[WIDTH].in;
    const int64_t channels = channels_of(&trial->desc);
    const int64_t before = counting->scope == IMAGE ? 0 : window->image * pixels * channels;
    if ((trial->desc.layout == NNPOOL_CHANNELS_LAST) != counting->other_layout)
        return (struct plane){before + window->channel, channels};
    return (struct plane){before + (window->channel * pixels), 1};
}

/* Where `index` points in the input, or -1 if that is no tap of the window. */
static int64_t locate(const struct trial *trial, const struct counting *counting,
                      const struct window *window, int64_t index) {
    const struct plane plane = plane_of(trial, counting, window);
    if (index < plane.first || (index - plane.first) % plane.step)
        return -1;
    const struct axis *axes = trial->problem.axis;
    int64_t rest = (index - plane.first) / plane.step;
    int64_t at[AXES];
    for (int turn = 0; turn < AXES; turn++) {
        const int i = counting->column_major ? turn : WIDTH - turn;
        const struct axis *axis = &axes[i];
        const struct taps taps = clipped_taps(axis, window->at[i]);
        int64_t size = axis->in;
        if (counting->scope == WINDOW)
            size = axis->uneven ? taps.count : axis->window;
        at[i] = rest % size;
        rest /= size;
        if (counting->scope == WINDOW)
            at[i] = window_start(axis, window->at[i]) + (at[i] * axis->dilation);
        const int64_t offset = at[i] - taps.first;
        if (offset < 0 || offset % axis->dilation || offset / axis->dilation >= taps.count)
            return -1;
    }
    const struct plane stored = plane_of(trial, &countings[WHOLE_TENSOR], window);
    const int64_t pixel =
        (((at[DEPTH] * axes[HEIGHT].in) + at[HEIGHT]) * axes[WIDTH].in) + at[WIDTH];
    return rest ? -1 : stored.first + (pixel * stored.step);
}

/* How many expected indices point at another of equal extremes, or INT64_MAX if one points at no
 * extreme. */
static int64_t count_other_picks(const struct trial *trial, const void *input,
                                 const int64_t *indices, const struct counting *ours,
                                 const struct counting *theirs) {
    const int dtype = trial->desc.dtype;
    int64_t count = 0;
    for (int64_t i = 0; i < trial->outputs; i++) {
        const struct window window = nnpool_window_of(trial, i);
        const int64_t a = locate(trial, ours, &window, indices[i]);
        const int64_t b = locate(trial, theirs, &window, trial->reference_indices[i]);
        if (b < 0 || !is_same(nnpool_value_at(input, a, dtype), nnpool_value_at(input, b, dtype)))
            return INT64_MAX;
        count += a != b;
    }
    return count;
}

void nnpool_find_index_cause(struct cause *cause, const struct trial *trial,
                             const struct group *group, const void *input) {
    const bool by_plane = nnpool_dialect_indexes_planes(__builtin_ctzll(group->dialects));
    const struct counting *ours = &countings[by_plane ? PLANE : WHOLE_TENSOR];
    const struct counting *theirs = ours;
    int64_t fewest = count_other_picks(trial, input, group->indices, ours, ours);
    for (size_t i = 0; i < COUNT_OF(countings) && fewest; i++) {
        const int64_t picks = count_other_picks(trial, input, group->indices, ours, &countings[i]);
        if (picks < fewest) {
            theirs = &countings[i];
            fewest = picks;
        }
    }
    if (fewest == INT64_MAX)
        nnpool_conclude(cause, "unknown", "no usual way of counting gives the expected indices");
    else if (theirs == ours)
        nnpool_conclude(cause, "index ties", "the expected indices pick another of equal values");
    else
        nnpool_conclude(cause, "indices", "they count %s, and the expected ones %s%s", ours->text,
                        theirs->text, fewest ? "; those also pick another of equal values" : "");
}
