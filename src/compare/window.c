/* Where an output's window lies, and how many taps it has. */
#include "compare/parts.h"

struct window nnpool_window_of(const struct trial *trial, int64_t output) {
    const struct problem *problem = &trial->problem;
    struct window window = {.inside = 1, .padded = 1, .whole = 1, .divisor = 1};
    int64_t rest = output / problem->channels;
    for (int i = WIDTH; i >= DEPTH; i--) {
        const struct axis *axis = &problem->axis[i];
        const ptrdiff_t at = window.at[i] = (ptrdiff_t)(rest % axis->out);
        const struct span span = span_at(problem, i, at);
        rest /= axis->out;
        window.inside *= (double)span.inside;
        window.padded *= (double)(axis->uneven ? span.inside : padded_taps(axis, at));
        window.whole *= (double)(axis->uneven ? span.inside : axis->window);
        window.divisor *= (double)span.counted;
    }
    if (problem->divisor)
        window.divisor = problem->divisor;
    /* One of the two terms is 0, by the layout. */
    const int64_t planes = channels_of(&trial->desc) / problem->channels;
    window.channel = (output % problem->channels) + (rest % planes);
    window.image = rest / planes;
    return window;
}
