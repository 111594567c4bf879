/* Rejects a row of the dialect table whose steps do not go together. */
#include "problem/defined_formulas.h"
#include "problem/dialect_table.h"

#include <stdio.h>
#include <string.h>

typedef struct row {
    const char *text;
    int32_t dialect;
    const char *when;
    struct formula formula;
} row;

#define ROW(name, when, core, tie, zero, ratio, then)                                              \
    {#name ", " #when ", " #core ", " #tie ", " #zero ", " #ratio ", " #then,                      \
     NNPOOL_DIALECT_##name,                                                                        \
     #when,                                                                                        \
     {CORE_##core, TIE_##tie, ZERO_##zero, RATIO_##ratio, THEN_##then}},
static const row rows[] = {EACH_AVERAGE(ROW)};

static bool is_when(const row *r, const char *when) { return strcmp(r->when, when) == 0; }

/* A dialect's rows, and then those of the dialect that it falls back on. */
static bool has_sound_rows(const char *name, int32_t dialect, int32_t otherwise, bool requantises) {
    bool sound = true;
    bool complete = false;
    for (const row *r = rows; r < rows + COUNT_OF(rows); r++) {
        if (r->dialect != dialect && r->dialect != otherwise)
            continue;
        complete |= is_when(r, "ALWAYS");
        const struct demands demands = {.new_zero_point = requantises,
                                        .new_scale = requantises && !is_when(r, "SAME_SCALE"),
                                        .words = !is_when(r, "BYTES")};
        const char *fault = formula_fault(r->formula, demands);
        if (fault)
            printf("FAILED %s: the row (%s) is not a defined formula: %s\n", name, r->text, fault);
        sound &= !fault;
    }
    if (!complete)
        printf("FAILED %s: none of its rows applies ALWAYS\n", name);
    return sound && complete;
}

#define CHECK(name, requantises, indexes_planes, otherwise)                                        \
    sound &= has_sound_rows(#name, NNPOOL_DIALECT_##name, NNPOOL_DIALECT_##otherwise, requantises);

int main(void) {
    bool sound = true;
    EACH_DIALECT(CHECK)
    return !sound;
}
