#include "cover.h"

#include <stdio.h>
#include <string.h>

enum { MOST_NEWS = 12, PATIENCE = 200, MOST_FEATURES = 2 * MAX_PASSES * 64 };

/* FNV-1a */
static uint64_t hash_of(uint64_t hash, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x100000001B3;
    return hash;
}

static uint64_t hash_of_text(const char *text) {
    return hash_of(0xCBF29CE484222325, text, strlen(text));
}

/* The hash's slot, or the free one where it belongs. */
static struct cover_slot *slot_of(cover *c, uint64_t hash) {
    size_t at = (hash >> 32) % COVER_SLOTS;
    while (c->slots[at].uses && c->slots[at].hash != hash)
        at = (at + 1) % COVER_SLOTS;
    return &c->slots[at];
}

typedef struct hashes {
    int count;
    uint64_t at[MOST_FEATURES];
} hashes;

static void add_once(hashes *list, uint64_t hash) {
    for (int i = 0; i < list->count; i++)
        if (list->at[i] == hash)
            return;
    list->at[list->count++] = hash;
}

static void add_words(hashes *features, const char *entry, const char *words) {
    const uint64_t kernel = hash_of_text(entry);
    for (size_t length = 0; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        add_once(features, hash_of(kernel, words, length));
    }
}

static void add_run_time_features(hashes *features, const struct pass *pass,
                                  const nnpool_desc *desc, const struct problem *p) {
    const struct params_axis *width = &pass->params.axis[WIDTH];
    const struct params_line *line = &pass->params.line;
    const bool has_dialect = p->op == NNPOOL_AVG && is_integer(p->dtype);
    char words[160];
    snprintf(words, sizeof words,
             "dialect=%d layout=%d dilated=%d uneven=%d levels=%d,%d finish=%d,%d",
             has_dialect ? desc->dialect : -1, desc->layout, width->dilation > 1, width->uneven,
             line->levels, line->axis.dilation > 1, pass->form.finish, is_extremum(p->op));
    add_words(features, nnpool_launch_entry(pass), words);
}

static int count_unused(cover *c, const hashes *list, int uses) {
    int count = 0;
    for (int i = 0; i < list->count; i++)
        count += slot_of(c, list->at[i])->uses < uses;
    return count;
}

static void use(cover *c, const hashes *list) {
    for (int i = 0; i < list->count; i++) {
        struct cover_slot *slot = slot_of(c, list->at[i]);
        *slot = (struct cover_slot){list->at[i], slot->uses + 1};
    }
}

void cover_restart(cover *c) {
    c->least_news = MOST_NEWS;
    c->since_build = 0;
}

bool cover_admits(cover *c, nnpool_opencl *opencl, const nnpool_desc *desc,
                  const nnpool_options *options, bool is_misaligned) {
    static struct launch launch;
    static hashes programs;
    static hashes features;
    const struct device_traits *device = nnpool_opencl_traits(opencl);
    struct problem problem;
    if (!plan_launch(&launch, &problem, device, desc, options) || !launch.passes)
        return true;
    programs.count = features.count = 0;
    for (const struct pass *pass = launch.pass; pass < launch.pass + launch.passes; pass++) {
        for (int variant = 0; variant <= is_misaligned; variant++) {
            char text[OPTIONS_BYTES];
            nnpool_launch_options(text, &launch, pass, &problem, device, variant);
            add_once(&programs, hash_of_text(text));
            add_words(&features, nnpool_launch_entry(pass), text);
        }
        if (is_misaligned && pass->form.aligned)
            add_words(&features, nnpool_launch_entry(pass),
                      problem.dtype == NNPOOL_F32 ? "misaligned=words" : "misaligned=narrow");
        add_run_time_features(&features, pass, desc, &problem);
    }

    const int builds = count_unused(c, &programs, 1);
    const int news = count_unused(c, &features, 1);
    if (++c->since_build % PATIENCE == 0 && c->least_news > 1)
        c->least_news--;
    const bool earns_builds = news > 0 && news > (c->least_news - 1) * builds;
    const bool is_underused = count_unused(c, &programs, c->problems_per_program) > 0;
    if (!earns_builds && (builds || !is_underused))
        return false;
    if (builds)
        c->since_build = 0;
    use(c, &programs);
    use(c, &features);
    return true;
}

bool cover_has(cover *c, const char *feature) {
    for (int kernel = KERNEL_GLOBAL; kernel <= KERNEL_DIRECT; kernel++) {
        const struct pass pass = {.form.kernel = (enum kernel)kernel};
        const uint64_t entry = hash_of_text(nnpool_launch_entry(&pass));
        if (slot_of(c, hash_of(entry, feature, strlen(feature)))->uses)
            return true;
    }
    return false;
}
