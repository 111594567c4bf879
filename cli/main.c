#include "report.h"
#include "request.h"

#include <signal.h>
#include <string.h>
#include <strings.h>

static bool perform(const request *asked, failure *why) {
    if (asked->help)
        print_help(asked->command);
    else if (asked->version)
        printf("nnpool %s\n", nnpool_version());
    else
        return asked->command->perform(asked, why);
    return flush_stdout(why);
}

/* Someone who names a model wants the report, which is in the Python package. */
static void point_to_report(char *const *words, failure *why) {
    for (; *words; words++) {
        const char *extension = strrchr(*words, '.');
        if (extension &&
            (strcasecmp(extension, ".onnx") == 0 || strcasecmp(extension, ".tflite") == 0)) {
            failure_add(why, "; for a report on a model, run `python -m nnpool %s`", *words);
            return;
        }
    }
}

int main(int argc, char **argv) {
    /* A file size limit then fails like a full disk. LLVM's OpenMP writes a file before we do. */
    signal(SIGXFSZ, SIG_IGN);
    request asked;
    failure why;
    if (parse_arguments(argc - 1, (const char *const *)argv + 1, &asked, &why) &&
        perform(&asked, &why))
        return 0;
    point_to_report(argv + 1, &why);
    failure_print(&why);
    return why.status;
}
