/* Which outputs a work-item has, and which taps. It follows problem/axis.h. */

enum { DEPTH, HEIGHT, WIDTH };

/* The compiler is told what the host has built in. */
INLINE struct params_axis axis_of(const struct params *p, int axis) {
    struct params_axis a = p->axis[axis];
#if KERNEL_SMALL_WINDOW
    if (!IS_VOLUME && axis == DEPTH)
        return (struct params_axis){
            .in = 1, .out = 1, .window = 1, .stride = 1, .dilation = 1, .counted_end = 1};
    if (axis != DEPTH) {
        a.window = axis == HEIGHT ? WINDOW_Y : WINDOW_X;
        a.stride = axis == HEIGHT ? STRIDE_Y : STRIDE_X;
        a.dilation = 1;
        a.uneven = false;
    }
#endif
    return a;
}

/* How many of a window's taps lie within `distance` of its start. For an int or a vector. */
#define TAPS_WITHIN(a, distance)                                                                   \
    min((a).dilation == 1 ? max(distance, 0)                                                       \
                          : (max(distance, 0) + (a).dilation - 1) / (a).dilation,                  \
        (a).window)

/* One output's taps inside the input. */
struct span {
    int first, inside;
};

INLINE struct span span_at(struct params_axis a, int o) {
    if (a.uneven) {
        const int first = (int)((offset)o * a.in / a.out);
        const int last = (int)(((((offset)o + 1) * a.in) - 1) / a.out);
        return (struct span){first, last + 1 - first};
    }
    const int start = (o * a.stride) - a.pad_before;
    const int skipped = TAPS_WITHIN(a, -start);
    return (struct span){start + (skipped * a.dilation), TAPS_WITHIN(a, a.in - start) - skipped};
}

/* Takes the fastest-varying coordinate off a number. */
INLINE int peel(offset *number, struct divider d) {
    offset rest = mul_hi(2 * (uint)*number, d.multiplier) >> d.shift;
    if (FAR && *number > INT_MAX)
        rest = *number / d.by;
    const int coordinate = (int)(*number - (rest * d.by));
    *number = rest;
    return coordinate;
}

/* Where a work-item's first lane is. Neighbours have neighbouring lanes, so loads coalesce. */
struct place {
    int at[DIMS];
    struct owned owned;
};

/* Whether this program's work-items all have coordinate 0 there. */
INLINE bool is_single(int dim) {
#if KERNEL_GLOBAL
    if (dim == DIM_Z || dim == DIM_Y || (LANES_ARE_TAPS && dim == DIM_CHANNEL))
        return true;
#elif KERNEL_SMALL_WINDOW
    if ((!IS_VOLUME && dim == DIM_Z) || (ALONG_ROWS && dim == DIM_CHANNEL))
        return true;
#endif
    return false;
}

INLINE struct place place_of(const struct params *p, offset number) {
    struct place place = {.owned = {0, LANES}};
    UNROLL
    for (int dim = DIMS - 1; dim > 0; dim--)
        place.at[dim] = is_single(dim) ? 0 : peel(&number, p->loop[dim]);
    place.at[0] = (int)number;
    place.at[LANE_DIM] *= LANES;
    if (TAIL_OVERLAPS) {
        place.owned.first = max(place.at[LANE_DIM] + LANES - p->lane_extent, 0);
        place.at[LANE_DIM] -= place.owned.first;
    }
    return place;
}

/* Of a pixel in the place's plane, at the place's channel. */
INLINE offset offset_at(const struct params_tensor *tensor, const struct place *place, int z, int y,
                        int x) {
    const int at[DIMS] = {place->at[DIM_IMAGE],  place->at[DIM_PLANE], z, y, x,
                          place->at[DIM_CHANNEL]};
    offset sum = 0;
    UNROLL
    for (int dim = 0; dim < DIMS; dim++)
        sum += at[dim] * offset_of(tensor->step[dim]);
    return sum;
}

INLINE offset offset_in(const struct params_tensor *tensor, const struct place *place) {
    return offset_at(tensor, place, place->at[DIM_Z], place->at[DIM_Y], place->at[DIM_X]);
}

/* Changes it through a pointer: Mesa 25 loses writes to a struct that is then copied. */
INLINE void move_to(struct place *place, int dim, int coordinate) {
    UNROLL
    for (int i = DIM_Z; i <= DIM_X; i++)
        place->at[i] = i == dim ? coordinate : place->at[i];
}

/* An input pixel's number within its plane. */
INLINE offset position_of(const struct params *p, int z, int y, int x) {
    return ((((offset)z * p->axis[HEIGHT].in) + y) * p->axis[WIDTH].in) + x;
}

/* A coordinate of the work-item's lane number `lane`, which is an int or a vector. Where lanes run
 * along a row of narrow pixels, PIXEL_LANES of them are the channels of each. */
#define COORDINATE(place, dim, lane)                                                               \
    ((place)->at[dim] + ((dim) == LANE_DIM) * ((lane) / PIXEL_LANES) +                             \
     ((dim) == DIM_CHANNEL) * ((lane) % PIXEL_LANES))

/* What the finish needs to know about the lanes' windows. */
#if LANES_SHARE_WINDOW || WINDOWS_ALIKE
typedef int counts;
typedef float ratios;
#define COUNTED_LANES(first) 0
#define RATIOS_OF(value) ((float)(value))
#else
typedef ints counts;
typedef floats ratios;
#define COUNTED_LANES(first) ((first) + lane_numbers())
#define RATIOS_OF(value) CONVERT(float, value)
#endif

/* For each axis: the taps inside the input, and their factor in the divisor. */
struct tally {
    counts inside[3], counted[3];
};

/* How many taps of the windows that begin at `start` lie from `begin` to before `end`. */
INLINE counts taps_between(struct params_axis a, counts start, int begin, int end) {
    if (a.dilation == 1)
        return min(start + a.window, end) - max(start, begin);
    return TAPS_WITHIN(a, end - start) - TAPS_WITHIN(a, begin - start);
}

INLINE void count_taps(struct tally *tally, const struct params *p, int axis, counts o) {
    const struct params_axis a = axis_of(p, axis);
    counts inside = a.window;
    counts counted = a.window;
#if !WINDOWS_ALIKE
    const counts start = (o * a.stride) - a.pad_before;
    inside = taps_between(a, start, 0, a.in);
    counted = taps_between(a, start, a.counted_begin, a.counted_end);
#if LANES_SHARE_WINDOW
    if (a.uneven)
        inside = counted = span_at(a, o).inside;
#endif
#endif
    if (p->finish.divisor)
        counted = axis == WIDTH ? p->finish.divisor : 1;
    tally->inside[axis] = IS_SUM ? inside : (counts)1;
    tally->counted[axis] = IS_SUM ? counted : (counts)1;
}

/* An extreme is requantised as if it were the average of one tap. */
INLINE struct tally tally_at(const struct params *p, const struct place *place, int first_lane) {
    struct tally tally;
    UNROLL
    for (int axis = DEPTH; axis <= WIDTH; axis++)
        count_taps(&tally, p, axis, COORDINATE(place, DIM_Z + axis, COUNTED_LANES(first_lane)));
    return tally;
}
