#include "npy_header.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void skip_space(const char **text) { *text += strspn(*text, " \t\r\n"); }

/* Moves past `token` if that comes next. */
static bool take(const char **text, const char *token) {
    skip_space(text);
    bool found = strncmp(*text, token, strlen(token)) == 0;
    if (found)
        *text += strlen(token);
    return found;
}

static bool take_string(const char **text, char string[NPY_MAX_STRING]) {
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *end = strchr(*text, (*text)[-1]);
    if (!end || end - *text >= NPY_MAX_STRING)
        return false;
    memcpy(string, *text, (size_t)(end - *text));
    string[end - *text] = '\0';
    *text = end + 1;
    return true;
}

static bool take_size(const char **text, int64_t *size) {
    skip_space(text);
    if (!isdigit((unsigned char)**text))
        return false;
    char *end = NULL;
    errno = 0;
    *size = strtoll(*text, &end, 10);
    *text = end + (*end == 'L'); /* as Python 2 wrote it */
    return errno == 0;
}

/* Moves past the comma after an item, which the last one may leave out. */
static bool end_item(const char **text, char closing) {
    return take(text, ",") || **text == closing;
}

static bool malformed(const char *expected, failure *why) {
    return FAIL(why, STATUS_FAILED, "malformed .npy header: expected %s", expected);
}

static bool parse_descr(const char **text, npy_header *header, failure *why) {
    if (take(text, "["))
        return FAIL(why, STATUS_FAILED, "a structured array; save one of its fields");
    return take_string(text, header->descr) || malformed("a type such as '<f4'", why);
}

static bool parse_order(const char **text, npy_header *header, failure *why) {
    header->fortran_order = take(text, "True");
    return header->fortran_order || take(text, "False") || malformed("True or False", why);
}

static bool parse_shape(const char **text, npy_header *header, failure *why) {
    if (!take(text, "("))
        return malformed("a shape in parentheses", why);
    for (header->rank = 0; !take(text, ")"); header->rank++) {
        int64_t size = 0;
        if (!take_size(text, &size) || !end_item(text, ')'))
            return malformed("sizes from 0 to 2^63 - 1 in the shape", why);
        if (header->rank == NNPOOL_MAX_RANK)
            return FAIL(why, STATUS_INVALID, "too many axes: a tensor has at most %d",
                        NNPOOL_MAX_RANK);
        header->shape[header->rank] = size;
    }
    return true;
}

bool npy_parse_header(const char *text, npy_header *header, failure *why) {
    static const struct {
        const char *name;
        bool (*parse)(const char **text, npy_header *header, failure *why);
    } keys[] = {{"descr", parse_descr}, {"fortran_order", parse_order}, {"shape", parse_shape}};
    enum { KEYS = sizeof keys / sizeof *keys };
    const char *all_keys = "the keys descr, fortran_order and shape";

    if (!take(&text, "{"))
        return malformed("a dictionary", why);
    unsigned seen = 0;
    while (!take(&text, "}")) {
        char name[NPY_MAX_STRING];
        if (!take_string(&text, name) || !take(&text, ":"))
            return malformed(all_keys, why);
        unsigned key = 0;
        while (key < KEYS && strcmp(keys[key].name, name) != 0)
            key++;
        if (key == KEYS)
            return malformed(all_keys, why);
        seen |= 1U << key;
        if (!keys[key].parse(&text, header, why))
            return false;
        if (!end_item(&text, '}'))
            return malformed("a comma or a closing brace", why);
    }
    if (seen != (1U << KEYS) - 1)
        return malformed(all_keys, why);
    skip_space(&text);
    return *text == '\0' || malformed("nothing after the dictionary", why);
}
