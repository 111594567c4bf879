/* Windows of any length along one axis, in work that does not depend on that length.
 *
 * A work-item has a run of outputs whose windows overlap. It reduces what they all hold once, and
 * what sticks out on either side as running totals (van Herk's scan). A long stretch is read from
 * levels of blocks, which earlier passes of this same kernel have reduced: entry i of a level
 * stands for entries BLOCK_LENGTH * i to BLOCK_LENGTH * (i + 1) of the level below. */
#if KERNEL_ONE_AXIS

struct range {
    int begin, end;
};

/* One dilated sequence: entry i is at residue + i * dilation, on every level. */
struct sequence {
    global const SOURCE *taps;
    global const PARTIAL *blocks;
    offset position, position_step; /* Of the first tap in its plane, and to the next. */
};

/* A range without its whole blocks: `count` entries from `begin`, with a gap at `gap_begin`. */
struct edges {
    int begin, count, gap_begin, gap;
};

/* Leaves the whole blocks in `range`, as entries of the next level, if there is one. */
INLINE struct edges take_edges(struct range *range, bool has_next_level) {
    const int first_block = (range->begin + BLOCK_LENGTH - 1) / BLOCK_LENGTH;
    const int blocks = has_next_level ? max((range->end / BLOCK_LENGTH) - first_block, 0) : 0;
    const int gap = blocks * BLOCK_LENGTH;
    const struct edges edges = {range->begin, range->end - range->begin - gap,
                                first_block * BLOCK_LENGTH, gap};
    *range = (struct range){first_block, first_block + blocks};
    return edges;
}

INLINE int entry_of(struct edges edges, int i) {
    const int entry = edges.begin + i;
    return entry < edges.gap_begin ? entry : entry + edges.gap;
}

INLINE lanes reduce_range(const struct sequence *s, const struct params *p, struct range range) {
    const struct params_line *line = &p->line;
    const int dilation = line->axis.dilation;
    struct total total = empty_total();
    struct edges edges = take_edges(&range, HAS_LEVELS);
    for (int i = 0; i < edges.count; i++) {
        const int tap = entry_of(edges, i);
        add_to_total(&total, load_taps(s->taps + (tap * dilation * offset_of(line->from_step)),
                                       true, s->position + (tap * s->position_step), p));
    }
#if HAS_LEVELS
    int level_start = 0;
    int level_length = (line->axis.in + dilation - 1) / dilation;
    ROLLED
    for (int level = 1; range.begin < range.end; level++) {
        edges = take_edges(&range, level < line->levels);
        for (int i = 0; i < edges.count; i++) {
            const int entry = (level_start + entry_of(edges, i)) * dilation;
            add_to_total(&total, load_partials(s->blocks + (entry * offset_of(line->blocks_step)),
                                               offset_of(p->blocks.step[LANE_DIM])));
        }
        level_length = (level_length + BLOCK_LENGTH - 1) / BLOCK_LENGTH;
        level_start += level_length;
    }
#endif
    return total.value;
}

/* The windows of a run, in entries of their sequence. */
struct run {
    int first_output, outputs;
    int residue, length;        /* The sequence's first position, and its number of entries. */
    int begin, advance, window; /* Window i has `window` entries from begin + i * advance. */
};

INLINE struct run run_of(const struct params_line *line, int number) {
    const struct params_axis a = line->axis;
    if (a.uneven) {
        const struct span bin = span_at(a, number);
        return (struct run){number, 1, 0, a.in, bin.first, 0, bin.inside};
    }
    offset runs_before = number;
    const int phase = peel(&runs_before, line->period);
    const int before = (int)runs_before * line->run;
    struct run run = {.first_output = phase + (before * line->period.by), .window = a.window};
    const int start = (phase * a.stride) + (before * line->leap) - a.pad_before;
    if (a.dilation == 1) {
        run.outputs = min(line->run, a.out - before);
        run.length = a.in;
        run.begin = start;
        run.advance = line->leap;
        return run;
    }
    const int left = a.out - run.first_output;
    run.outputs = min(line->run, (left + line->period.by - 1) / line->period.by);
    run.residue = ((start % a.dilation) + a.dilation) % a.dilation;
    run.length = (a.in - run.residue + a.dilation - 1) / a.dilation;
    run.begin = (start - run.residue) / a.dilation;
    run.advance = line->leap / a.dilation;
    return run;
}

INLINE int begin_of(const struct run *run, int i) {
    return clamp(run->begin + (i * run->advance), 0, run->length);
}

INLINE int end_of(const struct run *run, int i) {
    return clamp(run->begin + (i * run->advance) + run->window, 0, run->length);
}

INLINE struct sequence sequence_at(const struct buffers *buffers, const struct params *p,
                                   const struct place *first) {
    const int dim = p->line.dim;
    const offset unit = position_of(p, dim == DIM_Z, dim == DIM_Y, dim == DIM_X);
    return (struct sequence){buffers->from + offset_in(&p->from, first),
                             buffers->blocks + offset_in(&p->blocks, first),
                             position_of(p, first->at[DIM_Z], first->at[DIM_Y], first->at[DIM_X]),
                             unit * p->line.axis.dilation};
}

kernel void one_axis(ARGUMENTS) {
    const struct params *p = &params;
    if (get_global_id(0) >= (size_t)offset_of(p->items))
        return;
    const struct buffers buffers = BUFFERS;
    struct place place = place_of(p, (offset)get_global_id(0));
    const int dim = p->line.dim;
    const int number = dim == DIM_Z   ? place.at[DIM_Z]
                       : dim == DIM_Y ? place.at[DIM_Y]
                                      : place.at[DIM_X];
    const struct run run = run_of(&p->line, number);
    move_to(&place, dim, run.residue);
    const struct sequence sequence = sequence_at(&buffers, p, &place);

    /* heads[i] is window i, as far as the first window goes. */
    lanes heads[RUN_OUTPUTS];
    lanes head = neutral();
    int end = end_of(&run, 0);
    ROLLED
    for (int i = run.outputs - 1; i >= 0; i--) {
        const int begin = begin_of(&run, i);
        head = merge(head, reduce_range(&sequence, p, (struct range){begin, end}));
        heads[RUN_OUTPUTS > 1 ? i : 0] = head;
        end = begin;
    }
    lanes tail = neutral();
    ROLLED
    for (int i = 0; i < min(run.outputs, RUN_OUTPUTS); i++) {
        if (i) {
            const struct range added = {end_of(&run, i - 1), end_of(&run, i)};
            tail = merge(tail, reduce_range(&sequence, p, added));
        }
        move_to(&place, dim, run.first_output + (i * p->line.period.by));
        put(&buffers, p, &place, 0, merge(heads[i], tail), 0);
    }
}
#endif
