/* The flag parser, on words that are split at spaces. A problem that the flags describe is planned,
 * printed as flags, and read again. No file is opened. */
#include "job.h"
#include "target.h"

#include <string.h>

enum { MOST_TEXT = 2048, MOST_WORDS = MOST_TEXT };

typedef struct reading {
    char text[MOST_TEXT];
    request asked;
    job work;
} reading;

/* Whether the text describes a problem that the CPU can run. */
static bool read_problem(reading *r) {
    const char *words[MOST_WORDS];
    int count = 0;
    for (char *word = r->text; word; word = strchr(word, ' ')) {
        if (count)
            *word++ = '\0';
        words[count++] = word;
    }
    failure why = {0};
    bool done = parse_arguments(count, words, &r->asked, &why);
    if (done) {
        if (r->asked.help || r->asked.version || !r->asked.shape.count || r->asked.opencl)
            return false;
        r->work = (job){.input = described_input(&r->asked)};
        done = job_plan(&r->work, &r->asked, &why);
    }
    require(done || (why.status == STATUS_INVALID && *why.message), "a refusal says why");
    return done;
}

static void print_problem(const reading *from, char *text) {
    const size_t start = (size_t)sprintf(text, "explain ");
    require(nnpool_format_flags(&from->work.desc, text + start, MOST_TEXT - start) <
                MOST_TEXT - start,
            "the flags fit");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static reading first;
    static reading second;
    if (size >= MOST_TEXT)
        return -1;
    memcpy(first.text, data, size);
    first.text[size - (size && data[size - 1] == '\n')] = '\0';
    if (!read_problem(&first))
        return 0;
    char printed[MOST_TEXT];
    char printed_again[MOST_TEXT];
    print_problem(&first, printed);
    memcpy(second.text, printed, sizeof printed);
    require(read_problem(&second), "printed flags are accepted");
    print_problem(&second, printed_again);
    require(strcmp(printed, printed_again) == 0 &&
                memcmp(&first.work.geometry, &second.work.geometry, sizeof first.work.geometry) ==
                    0,
            "printed flags give the same problem");
    return 0;
}
