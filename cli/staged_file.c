#include "staged_file.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static staged_file *_Atomic newest;
static _Atomic bool committing;

static void remove_temporaries(void) {
    for (const staged_file *file = newest; file; file = file->older)
        unlink(file->temporary);
}

static void end_by_signal(int signal_number) {
    /* The command is about to succeed, and stopping now could commit only one file of a pair. */
    if (committing)
        return;
    remove_temporaries();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

/* OpenMP and OpenCL runtimes call exit() or abort() when they cannot go on. */
static void catch_endings(void) {
    static const int endings[] = {SIGABRT, SIGALRM, SIGHUP,  SIGINT,  SIGPIPE,
                                  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    atexit(remove_temporaries);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        struct sigaction action;
        sigaction(endings[i], NULL, &action);
        if (action.sa_handler == SIG_IGN) /* as under nohup */
            continue;
        /* The old handler's flags are dropped. With the flags that an OpenCL compiler sets, a
         * second signal would interrupt the clean-up. */
        action = (struct sigaction){.sa_handler = end_by_signal};
        sigemptyset(&action.sa_mask);
        sigaction(endings[i], &action, NULL);
    }
}

static bool system_failure(failure *why) { return FAIL(why, STATUS_FAILED, "%s", strerror(errno)); }

/* Does as writing in place would: follows links, keeps permissions, respects a read-only file. */
static bool find_destination(staged_file *file, const char *path, mode_t *mode, failure *why) {
    struct stat existing;
    if (stat(path, &existing) == 0) {
        if (!S_ISREG(existing.st_mode))
            return FAIL(why, STATUS_FAILED, "not a regular file");
        *mode = existing.st_mode & 0777;
        return (access(path, W_OK) == 0 && realpath(path, file->destination)) ||
               system_failure(why);
    }
    if (errno != ENOENT)
        return system_failure(why);
    if (lstat(path, &existing) == 0)
        return FAIL(why, STATUS_FAILED, "a link to a file that does not exist");
    mode_t mask = umask(0);
    umask(mask);
    *mode = 0666 & ~mask;
    snprintf(file->destination, PATH_MAX, "%s", path); /* stat() refuses a longer one. */
    return true;
}

bool staged_open(staged_file *file, const char *path, failure *why) {
    *file = (staged_file){.older = newest};
    mode_t mode = 0;
    if (!find_destination(file, path, &mode, why))
        return false;
    const char *slash = strrchr(file->destination, '/');
    int folder = slash ? (int)(slash + 1 - file->destination) : 0;
    snprintf(file->temporary, PATH_MAX, "%.*s.nnpool-XXXXXX", folder, file->destination);

    newest = file;
    catch_endings();
    int descriptor = mkstemp(file->temporary);
    if (descriptor < 0) {
        file->temporary[0] = '\0';
        return system_failure(why);
    }
    fchmod(descriptor, mode); /* Not every file system has permissions. */
    file->stream = fdopen(descriptor, "wb");
    if (!file->stream) {
        system_failure(why);
        close(descriptor);
    }
    return file->stream != NULL;
}

bool staged_close(staged_file *file, failure *why) {
    if (fflush(file->stream) != 0 || fsync(fileno(file->stream)) != 0)
        return system_failure(why);
    FILE *stream = file->stream;
    file->stream = NULL;
    return fclose(stream) == 0 || system_failure(why);
}

bool staged_commit(staged_file *file, failure *why) {
    committing = true;
    if (rename(file->temporary, file->destination) != 0)
        return system_failure(why);
    file->temporary[0] = '\0';
    return true;
}

bool staged_commit_pair(staged_file *first, staged_file *second, failure *why) {
    char previous[PATH_MAX + sizeof ".old"];
    snprintf(previous, sizeof previous, "%s.old", first->temporary);
    committing = true;
    bool replaces = rename(first->destination, previous) == 0;
    bool placed = (replaces || errno == ENOENT || system_failure(why)) && staged_commit(first, why);
    bool done = placed && staged_commit(second, why);
    if (replaces && done)
        unlink(previous);
    else if (replaces)
        rename(previous, first->destination);
    else if (placed && !done)
        unlink(first->destination);
    return done || failure_about(why, placed ? second->destination : first->destination);
}

void staged_release(staged_file *file) {
    if (file->stream)
        fclose(file->stream);
    if (file->temporary[0])
        unlink(file->temporary);
    newest = file->older;
}
