#include "report.h"
#include "request.h"

#include <signal.h>

static bool perform(const request *asked, failure *why) {
    if (asked->help)
        print_help(asked->command);
    else if (asked->version)
        printf("nnpool %s\n", nnpool_version());
    else
        return asked->command->perform(asked, why);
    return flush_stdout(why);
}

int main(int argc, char **argv) {
    /* A file size limit then fails like a full disk. LLVM's OpenMP writes a file before we do. */
    signal(SIGXFSZ, SIG_IGN);
    request asked;
    failure why;
    if (parse_arguments(argc - 1, (const char *const *)argv + 1, &asked, &why) &&
        perform(&asked, &why))
        return 0;
    failure_print(&why);
    return why.status;
}
