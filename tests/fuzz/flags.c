/* The flag parser, on words that are split at spaces. A problem that the flags describe is planned,
 * printed as flags, and read again. No file is opened. */
#include "job.h"
#include "target.h"

#include <string.h>

enum { MOST_TEXT = 2048 };

typedef struct problem {
    nnpool_desc desc;
    nnpool_geometry geometry;
} problem;

static bool plan_words(int count, const char *const *words, problem *found) {
    request asked;
    failure why = {0};
    bool done = parse_arguments(count, words, &asked, &why);
    if (done) {
        if (asked.help || asked.version || !asked.shape.count || asked.opencl)
            return false;
        job work = {.input = described_input(&asked)};
        done = job_plan(&work, &asked, &why);
        *found = (problem){work.desc, work.geometry};
    }
    require(done || (why.status == STATUS_INVALID && *why.message), "a refusal says why");
    return done;
}

/* Whether the text describes a problem that the CPU can run. Each word gets a block of its own, so
 * that ASan sees a read past its end. */
static bool read_problem(const char *text, problem *found) {
    char *words[MOST_TEXT];
    int count = 0;
    do {
        const size_t length = strcspn(text, " ");
        words[count] = strndup(text, length);
        require(words[count++] != NULL, "there is memory");
        text += length;
    } while (*text++);
    const bool done = plan_words(count, (const char *const *)words, found);
    while (count)
        free(words[--count]);
    return done;
}

static void print_problem(const problem *from, char *text) {
    const size_t start = (size_t)sprintf(text, "explain ");
    const size_t room = MOST_TEXT - start;
    require(nnpool_format_flags(&from->desc, text + start, room) < room, "the flags fit");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char text[MOST_TEXT];
    if (size >= sizeof text)
        return -1;
    memcpy(text, data, size);
    text[size - (size && data[size - 1] == '\n')] = '\0';
    problem first;
    problem second;
    if (!read_problem(text, &first))
        return 0;
    print_problem(&first, text);
    require(read_problem(text, &second), "printed flags are accepted");
    char again[MOST_TEXT];
    print_problem(&second, again);
    require(strcmp(text, again) == 0 &&
                memcmp(&first.geometry, &second.geometry, sizeof first.geometry) == 0,
            "printed flags give the same problem");
    return 0;
}
