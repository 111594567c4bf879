/* What each lane of a strip divides by, in the first, the middle and the last rows of a plane. */
#ifndef NNPOOL_NARROW_DIVIDERS_H
#define NNPOOL_NARROW_DIVIDERS_H

#include "cpu/window/narrow_strip.h"

static struct span span_of_third(const struct problem *p, int axis, int third) {
    const struct axis *a = &p->axis[axis];
    const ptrdiff_t outputs[THIRDS] = {0, lesser(a->interior.begin, a->out - 1), a->out - 1};
    return span_at(p, axis, outputs[third]);
}

static struct tally tally_of_thirds(const struct problem *p, int y, int x) {
    return tally_of(p, (struct span){0, 1, 1, 1}, span_of_third(p, HEIGHT, y),
                    span_of_third(p, WIDTH, x));
}

/* Gives the lanes for bytes `outputs` of a piece the divider of the windows in thirds `y`, `x`. */
static void give_divider(struct row_dividers *row, const struct job *job, s8_lanes seats,
                         struct range outputs, int y, int x) {
    const int kind = job->schedule->kind;
    struct finish_constants spare;
    const struct finish_constants *c =
        constants_for(job, tally_of_thirds(job->problem, y, x), &spare);
    const struct divider given = divider_of(c);
    const bool widens = is_byte_sum(kind) && reduction_of(kind) == REDUCE_SUM;
    const int parts = is_byte_sum(kind) && job->problem->axis[WIDTH].stride == 1 ? 2 : 1;
    const struct part_divider everywhere = {given, given.bias, given.multiplier};
    for (int i = 0; i < parts; i++) {
        const s8_lanes own = seats + each_byte(i);
        const vec wanted =
            (vec)((own >= each_byte(outputs.begin)) & (own < each_byte(outputs.end)));
        const vec lower = widens ? v_zip(wanted, wanted, 0, 2) : wanted;
        const vec upper = v_zip(wanted, wanted, 1, 2);
        const struct part_divider *had = x == MIDDLE ? &everywhere : &row->parts[i];
        row->parts[i] =
            (struct part_divider){{v_select(lower, given.bias, had->lower.bias),
                                   v_select(lower, given.multiplier, had->lower.multiplier),
                                   v_select(wanted, given.offset, had->lower.offset),
                                   v_select(wanted, given.ties, had->lower.ties),
                                   v_select(wanted, given.negative, had->lower.negative)},
                                  v_select(upper, given.bias, had->upper_bias),
                                  v_select(upper, given.multiplier, had->upper_multiplier)};
    }
    row->has_ties = c->has_ties || (x != MIDDLE && row->has_ties);
}

/* Takes what it needs from `room`, and returns what is left. */
static struct row_dividers *divide_strip(struct strip *s, struct row_dividers *room,
                                         const struct job *job, struct range columns,
                                         int piece_shift) {
    const struct problem *p = job->problem;
    const struct range interior = p->axis[WIDTH].interior;
    const s8_lanes seats = seats_of(p, piece_shift, job->schedule->kind).output;
    for (int y = FIRST; y < THIRDS; y++) {
        if (y != FIRST && !has_borders(&p->axis[HEIGHT])) {
            s->dividers[y] = s->dividers[FIRST];
            continue;
        }
        give_divider(room, job, seats, (struct range){0, 0}, y, MIDDLE);
        if (columns.begin < interior.begin)
            give_divider(room, job, seats, (struct range){0, p->pixel_bytes}, y, FIRST);
        if (columns.end > interior.end)
            give_divider(room, job, seats,
                         (struct range){s->out_bytes - p->pixel_bytes, s->out_bytes}, y, LAST);
        s->dividers[y] = room++;
    }
    return room;
}

#endif
