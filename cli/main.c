#include "report.h"
#include "request.h"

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
    request asked;
    failure why;
    if (parse_arguments(argc - 1, (const char *const *)argv + 1, &asked, &why) &&
        perform(&asked, &why))
        return 0;
    failure_print(&why);
    return why.status;
}
