/* Explains why two outputs differ. Each is compared with the exact, unrounded result. That shows
 * which of the two is further from it, and how each breaks ties. The formula of the one that is
 * further off then names the step at fault. */
#include <stdarg.h>
#include <stdio.h>

#include "compare/parts.h"
#include "nnpool/text.h"
#include "problem/rounding.h"

/* Which zero point a value holds when it is rounded. */
enum held { HOLDS_NONE, HOLDS_OUTPUTS, HOLDS_INPUTS };

/* In order of preference, because an output with few ties may fit several rules. */
static const struct tie_rule {
    enum tie tie;
    enum held held;
    const char *direction;
} tie_rules[] = {
    {TIE_EVEN, HOLDS_NONE, "to even"},           {TIE_EVEN, HOLDS_OUTPUTS, "to even"},
    {TIE_AWAY, HOLDS_OUTPUTS, "away from zero"}, {TIE_UP, HOLDS_OUTPUTS, "up"},
    {TIE_AWAY, HOLDS_NONE, "away from zero"},    {TIE_AWAY, HOLDS_INPUTS, "away from zero"},
};
enum { TIE_RULES = COUNT_OF(tie_rules) };

struct side {
    const void *output;
    const char *name;
    bool known; /* Some dialect gives it, and `finish` is that dialect's. */
    struct finish finish;
    int64_t misfits[TIE_RULES]; /* Ties that went against each rule. */
    int rule;                   /* The one that fits best. */
    /* Among the differing outputs, `strays` counts those where this side is further from the exact
     * result. `shifted` counts those of them that are explained by rounding the zero points into an
     * offset. */
    int64_t strays, shifted;
    double furthest;
};

struct inquiry {
    const struct trial *trial;
    struct side ours, theirs;
    /* Of the differing outputs: those where each side follows its tie rule, and those whose mean
     * is a half before it is requantised. */
    int64_t by_rule, half_means;
};

void nnpool_conclude(struct cause *cause, const char *name, const char *format, ...) {
    cause->name = name;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause->detail, sizeof cause->detail, format, arguments);
    va_end(arguments);
}

static bool is_tie(double value) { return distance(value, (double)floor_of(value) + 0.5) < SLACK; }

/* The unrounded output for a stored input of 0. */
static double true_offset(const struct finish *finish) {
    return finish->out.zero_point - (finish->in.zero_point * scale_ratio(finish));
}

static bool follows(const struct side *side, int rule, double tie, double output) {
    const int64_t below = floor_of(tie);
    if (tie_rules[rule].held == HOLDS_INPUTS)
        return output == (double)(below + (tie > true_offset(&side->finish)));
    const int64_t origin = tie_rules[rule].held == HOLDS_NONE ? side->finish.out.zero_point : 0;
    return output == (double)(below + tie_goes_up(below - origin, tie_rules[rule].tie));
}

/* The lower the cost, the better the rule describes the side. Ties can fit a rule by chance, so a
 * dialect's own direction wins a draw, and a dialect is said to round to even only if its formula
 * does. */
static int64_t cost_of(const struct side *side, int rule) {
    const struct formula *formula = &side->finish.formula;
    const enum tie tie = tie_rules[rule].tie;
    if (!side->known || tie == formula->tie)
        return 2 * side->misfits[rule];
    const bool possible =
        formula->then == THEN_ACL || (tie != TIE_EVEN && formula->tie != TIE_EVEN);
    return possible ? (2 * side->misfits[rule]) + 1 : INT64_MAX;
}

static void study(struct side *side, const struct trial *trial, const void *output,
                  uint64_t dialects) {
    nnpool_desc desc = trial->desc;
    desc.dialect = dialects ? __builtin_ctzll(dialects) : NNPOOL_DIALECT_DEFAULT;
    struct problem problem;
    nnpool_problem_init(&problem, &desc, NULL); /* It has run, so it is valid. */
    *side = (struct side){
        .output = output,
        .name = dialects ? nnpool_name(NNPOOL_NAME_DIALECT, desc.dialect) : "the expected output",
        .known = dialects != 0,
        .finish = problem.finish,
    };
    for (int64_t i = 0; i < trial->outputs; i++) {
        const double exact = nnpool_unrounded(&side->finish, trial->exact[i]);
        for (int rule = 0; is_tie(exact) && rule < TIE_RULES; rule++)
            side->misfits[rule] +=
                !follows(side, rule, exact, nnpool_value_at(output, i, desc.dtype));
    }
    for (int rule = 1; rule < TIE_RULES; rule++)
        if (cost_of(side, rule) < cost_of(side, side->rule))
            side->rule = rule;
}

static void count_stray(struct side *side, double output, double exact) {
    const struct finish *finish = &side->finish;
    side->strays++;
    if (distance(output, exact) > side->furthest)
        side->furthest = distance(output, exact);
    if (finish->formula.zero != ZERO_IN_OFFSET)
        return;
    const double shift = (double)nnpool_zero_offset(finish) - true_offset(finish);
    side->shifted += distance(output, exact + shift) <= 0.5;
}

static void count_differences(struct inquiry *inquiry) {
    const struct trial *trial = inquiry->trial;
    struct side *ours = &inquiry->ours;
    struct side *theirs = &inquiry->theirs;
    for (int64_t i = 0; i < trial->outputs; i++) {
        const double a = nnpool_value_at(ours->output, i, trial->desc.dtype);
        const double b = nnpool_value_at(theirs->output, i, trial->desc.dtype);
        if (a == b)
            continue;
        const double exact = nnpool_unrounded(&ours->finish, trial->exact[i]);
        inquiry->half_means += is_tie(trial->exact[i]);
        inquiry->by_rule += is_tie(exact) && follows(ours, ours->rule, exact, a) &&
                            follows(theirs, theirs->rule, exact, b);
        if (distance(a, exact) > distance(b, exact) + SLACK)
            count_stray(ours, a, exact);
        else if (distance(b, exact) > distance(a, exact) + SLACK)
            count_stray(theirs, b, exact);
    }
}

/* Said only where it matters. */
static const char *origin_of_ties(const struct side *side) {
    const struct tie_rule *rule = &tie_rules[side->rule];
    if (rule->held == HOLDS_INPUTS)
        return " before the input's zero point is taken off";
    const bool matters = rule->tie == TIE_AWAY || side->finish.out.zero_point % 2 != 0;
    return rule->held == HOLDS_NONE && matters ? " before the zero point is added" : "";
}

static void blame_ties(struct cause *cause, const struct inquiry *inquiry, int64_t differing) {
    const struct tie_rule *ours = &tie_rules[inquiry->ours.rule];
    const struct tie_rule *theirs = &tie_rules[inquiry->theirs.rule];
    const char *rest =
        inquiry->by_rule < differing ? "; inexact arithmetic decides a few more" : "";
    const bool same_direction = ours->tie == theirs->tie;
    if (same_direction && ours->held != HOLDS_INPUTS && theirs->held != HOLDS_INPUTS)
        nnpool_conclude(cause, "zero point",
                        "halves go %s %s the zero point is added, and in %s %s%s", ours->direction,
                        ours->held == HOLDS_NONE ? "before" : "after", inquiry->theirs.name,
                        theirs->held == HOLDS_NONE ? "before" : "after", rest);
    else
        nnpool_conclude(cause, same_direction ? "zero point" : "tie rule",
                        "halves go %s%s, and in %s %s%s%s", ours->direction,
                        origin_of_ties(&inquiry->ours), inquiry->theirs.name, theirs->direction,
                        origin_of_ties(&inquiry->theirs), rest);
}

static void blame_formula(struct cause *cause, const struct side *side, int op) {
    const struct formula *formula = &side->finish.formula;
    const char *name = side->name;
    if (!side->known)
        nnpool_conclude(cause, "unknown", "%s is up to %.3g from the unrounded result", name,
                        side->furthest > 0.5 ? side->furthest : 0.5);
    else if (formula->then != THEN_NOTHING && op == NNPOOL_AVG)
        nnpool_conclude(cause, "requantisation", "%s rounds the mean first and rescales it after",
                        name);
    else if (formula->then != THEN_NOTHING)
        nnpool_conclude(cause, "requantisation", "%s rescales with other float32 roundings", name);
    else if (2 * side->shifted > side->strays)
        nnpool_conclude(cause, "zero point", "%s rounds the rescaled zero point apart from the sum",
                        name);
    else if (formula->core == CORE_FIXED)
        nnpool_conclude(cause, "double rounding", "%s rounds a fixed-point product, then a shift",
                        name);
    else if (formula->core == CORE_PER_TAP)
        nnpool_conclude(cause, "float sum", "%s dequantises each tap and adds them in float32",
                        name);
    else
        nnpool_conclude(cause, "float multiplier", "%s scales in float32, which errs near a half",
                        name);
}

static bool strays_more(const struct side *a, const struct side *b) {
    return a->strays != b->strays ? a->strays > b->strays
                                  : a->misfits[a->rule] >= b->misfits[b->rule];
}

static void find_integer_cause(struct cause *cause, const struct trial *trial,
                               const struct group *group) {
    struct inquiry inquiry = {.trial = trial};
    const struct side *ours = &inquiry.ours;
    const struct side *theirs = &inquiry.theirs;
    study(&inquiry.ours, trial, group->output, group->dialects);
    study(&inquiry.theirs, trial, trial->reference, trial->value_dialects);
    count_differences(&inquiry);

    const int64_t differing = group->score.wrong_values;
    const int64_t nearly_all = differing - (differing / 10);
    const bool both_round_first =
        ours->finish.formula.then != THEN_NOTHING && theirs->finish.formula.then != THEN_NOTHING;
    if (inquiry.by_rule >= nearly_all)
        blame_ties(cause, &inquiry, differing);
    else if (both_round_first && inquiry.half_means >= nearly_all)
        nnpool_conclude(cause, "tie rule", "halves of the mean go another way than in %s",
                        theirs->name);
    else
        blame_formula(cause, strays_more(ours, theirs) ? ours : theirs, trial->desc.op);
}

void nnpool_find_cause(struct cause *cause, const struct trial *trial, const struct group *group) {
    const struct score *score = &group->score;
    const bool by_plane = nnpool_dialect_indexes_planes(__builtin_ctzll(group->dialects));
    if (trial->desc.op == NNPOOL_UNPOOL && trial->reference_dialects)
        nnpool_conclude(cause, "indices", "they count within %s",
                        by_plane ? "a plane" : "the whole tensor");
    else if (trial->desc.op != NNPOOL_UNPOOL && is_integer(trial->desc.dtype))
        find_integer_cause(cause, trial, group);
    else if (score->with_nan >= score->wrong_values)
        nnpool_conclude(cause, "nan", "one side has NaN where the other has a number");
    else if (score->beyond_bound == 0 || trial->exact_if_ordered)
        nnpool_conclude(cause, "summation order", "the taps were added in another order");
    else
        nnpool_conclude(cause, "unknown", "rounding cannot account for it");
}
