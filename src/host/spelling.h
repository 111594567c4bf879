/* Reading a name in any letter case. */
#ifndef NNPOOL_SPELLING_H
#define NNPOOL_SPELLING_H

#include <stdbool.h>

/* Whether `text` is the lower-case `name`. Not strcasecmp(), which is outside C11 and follows the
 * caller's locale. */
static inline bool spells(const char *text, const char *name) {
    for (; *name; text++, name++) {
        int lower = *text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text;
        if (lower != *name)
            return false;
    }
    return *text == '\0';
}

#endif
