/* What a command line asks for, and the tables of commands and flags that it is read by. */
#ifndef CLI_REQUEST_H
#define CLI_REQUEST_H

#include "failure.h"

#include <nnpool/text.h>

#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { MAX_FLAGS = 48, MAX_FILES = 2, MAX_THREADS = 1024 };

/* A value such as 3x3. The flag was not given if `count` is 0. */
typedef struct {
    int count;
    int64_t at[NNPOOL_MAX_RANK];
} number_list;

typedef struct command command;

/* The number of axes is known only once the input is open, so lists of values are kept outside
 * `desc` until then. */
typedef struct {
    const command *command; /* NULL only with `help` or `version`. */
    bool help, version, json;
    const char *files[MAX_FILES];
    const char *indices, *expected; /* Files, or NULL. */
    const char *given[MAX_FLAGS]; /* Each flag's value as typed, or "", in the order of `flags`. */

    nnpool_desc desc;
    const char *axes; /* --layout in lower case, one letter an axis. */
    number_list shape, input_strides, output_strides;
    number_list window, stride, dilation, pad_before, pad_after;
    number_list output_size; /* From --output-size or --adaptive. */
    bool include_pad;
    bool check;

    nnpool_options options;
    int32_t threads;
    const char *opencl;        /* The device's name, "" for the default, or NULL on the CPU. */
    const char *program_cache; /* A folder, or NULL. */
} request;

/* A command takes the flags of some of these groups. */
enum {
    GROUP_STRIDES = 1 << 0, /* For a tensor that is in no file. */
    GROUP_PROBLEM = 1 << 1,
    GROUP_EXECUTION = 1 << 2,
    GROUP_GENERAL = 1 << 3,
    GROUP_COMPARISON = 1 << 4,
    GROUP_SHAPE = 1 << 5,
};

struct command {
    const char *name;
    const char *usage; /* What follows the name. */
    int files;
    unsigned groups;
    bool (*perform)(const request *asked, failure *why);
    const char *summary;
    const char *examples[6];
};

typedef struct flag flag;

/* Stores `text` in `asked`. A failure says what was expected; the caller names the flag. */
typedef bool value_parser(const flag *self, const char *text, request *asked, failure *why);

struct flag {
    const char *name;
    const char *value; /* What the help calls its value; NULL if it takes none. */
    unsigned group;
    value_parser *parse;
    const char *help;
    size_t target;         /* For parsers that serve several flags: the offset in `request`. */
    int32_t names;         /* The NNPOOL_NAME_ kind that it accepts, if any. */
    uint32_t sets;         /* Bits of nnpool_desc.flags. */
    int64_t least, most;   /* The range of its whole numbers. */
    const char *fields[3]; /* The library's fields whose errors are this flag's. */
};

/* Each ends with a row whose name is NULL. */
extern const command commands[];
extern const flag flags[];

/* Reads the arguments after the program's name. `asked` points into them. Touches no file. */
bool parse_arguments(int count, const char *const *arguments, request *asked, failure *why);

/* Puts the flag that set the library's `field`, with its value as typed, before the message.
 * Leaves the message as it is if no flag sets that field. Returns false. */
bool blame_field(const request *asked, const char *field, failure *why);

/* Whether a file to read is named "-". `path` may be NULL. */
bool is_standard_input(const char *path);

/* Puts the name of a file that was read before the message. Returns false. */
bool blame_file(const char *path, failure *why);

/* The overview if `topic` is NULL. */
void print_help(const command *topic);

#endif
