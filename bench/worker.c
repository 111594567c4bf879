#include "worker.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKER_SOCKET = 9 }; /* Not standard output, on which the runtimes may print. */

static FILE *requests, *answers;
static pid_t process;

static _Noreturn void give_up(const char *reason) {
    fflush(stdout);
    fprintf(stderr, "nnpool_bench: the --runtimes command %s\n", reason);
    exit(EXIT_FAILURE);
}

/* A child inherits this, so all contenders take their turns on the same core. */
static void stay_on_this_core(void) {
    cpu_set_t cores = {0};
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

void worker_start(const char *command) {
    int ends[2];
    stay_on_this_core();
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        give_up("could not be given a socket");
    process = fork();
    if (process == 0) {
        close(ends[0]);
        dup2(ends[1], WORKER_SOCKET);
        execl("/bin/sh", "sh", "-c", command, (char *)NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    signal(SIGPIPE, SIG_IGN); /* The next read reports a worker that has gone. */
    requests = fdopen(ends[0], "w");
    answers = fdopen(ends[0], "r");
    if (!requests || !answers)
        give_up("could not be given a socket");
    printf("%s\n", worker_read_line());
}

bool worker_is_running(void) { return requests != NULL; }

void worker_stop(void) {
    if (!worker_is_running())
        return;
    fflush(requests);
    shutdown(fileno(requests), SHUT_WR);
    waitpid(process, NULL, 0);
}

FILE *worker_requests(void) { return requests; }

const char *worker_read_line(void) {
    static char line[512];
    if (fflush(requests) != 0 || !fgets(line, sizeof line, answers))
        give_up("ended without answering");
    line[strcspn(line, "\n")] = '\0';
    return line;
}

void worker_read_bytes(void *to, size_t bytes) {
    if (fflush(requests) != 0 || fread(to, 1, bytes, answers) != bytes)
        give_up("ended without answering");
}
