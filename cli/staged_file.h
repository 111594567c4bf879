/* An output file that appears whole or not at all. It is written under a temporary name beside its
 * destination, and removed if the command fails or is ended. */
#ifndef CLI_STAGED_FILE_H
#define CLI_STAGED_FILE_H

#include "failure.h"

#include <limits.h>
#include <stdio.h>

typedef struct staged_file {
    FILE *stream;
    char destination[PATH_MAX];
    char temporary[PATH_MAX];
    struct staged_file *older;
} staged_file;

/* Whatever it returns, staged_release() must follow. Several files are released newest first. */
bool staged_open(staged_file *file, const char *path, failure *why);

/* Gets the content onto the disk. */
bool staged_close(staged_file *file, failure *why);

/* Moves a closed file into place. */
bool staged_commit(staged_file *file, failure *why);

/* Moves two closed files into place, or leaves both places as they were. */
bool staged_commit_pair(staged_file *first, staged_file *second, failure *why);

/* Removes the file unless it was committed. */
void staged_release(staged_file *file);

#endif
