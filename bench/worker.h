/* The process that holds the Python runtimes. runtimes/worker.py describes the protocol. */
#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include <stdbool.h>
#include <stdio.h>

/* Starts a shell command, and binds it and this process to one core. */
void worker_start(const char *command);
bool worker_is_running(void);
void worker_stop(void);

/* Where to write a request. */
FILE *worker_requests(void);

/* These send what was written and wait for the answer. They exit if the worker has gone. */
const char *worker_read_line(void);
void worker_read_bytes(void *to, size_t bytes);

#endif
