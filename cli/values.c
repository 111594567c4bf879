#include "values.h"

#include <nnpool/axes.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void *target(const flag *self, request *asked) { return (char *)asked + self->target; }

/* The scan_ functions move `*text` past what they read, and return whether it was there. */

static bool scan_one_of(const char **text, const char *characters) {
    bool found = **text != '\0' && strchr(characters, **text) != NULL;
    *text += found;
    return found;
}

static bool scan_separator(const char **text) { return scan_one_of(text, "xX,"); }

static bool scan_whole(const char **text, const flag *self, int64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoll(*text, &end, 10);
    bool found = errno == 0 && end != *text && *value >= self->least && *value <= self->most;
    *text = end;
    return found;
}

static bool expected(const flag *self, const char *forms, failure *why) {
    failure_set(why, STATUS_INVALID, "expected ");
    if (self->names) {
        failure_add_names(why, self->names);
        failure_add(why, " or ");
    }
    failure_add(why, "%s from %lld to %lld", forms, (long long)self->least, (long long)self->most);
    return false;
}

static bool read_whole(const flag *self, const char *text, int64_t *value, failure *why) {
    return (scan_whole(&text, self, value) && *text == '\0') ||
           expected(self, "a whole number", why);
}

bool parse_switch(const flag *self, const char *text, request *asked, failure *why) {
    (void)text, (void)why;
    *(bool *)target(self, asked) = true;
    return true;
}

bool parse_text(const flag *self, const char *text, request *asked, failure *why) {
    (void)why;
    *(const char **)target(self, asked) = text;
    return true;
}

bool parse_name(const flag *self, const char *text, request *asked, failure *why) {
    if (nnpool_name_lookup(self->names, text, target(self, asked)) == NNPOOL_OK)
        return true;
    failure_set(why, STATUS_INVALID, "expected one of ");
    failure_add_names(why, self->names);
    return false;
}

bool parse_count(const flag *self, const char *text, request *asked, failure *why) {
    int64_t count = 0;
    if (!read_whole(self, text, &count, why))
        return false;
    *(int32_t *)target(self, asked) = (int32_t)count;
    return true;
}

static bool has_room(const number_list *list, failure *why) {
    return list->count < NNPOOL_MAX_RANK ||
           FAIL(why, STATUS_INVALID, "too many axes: a tensor has at most %d", NNPOOL_MAX_RANK);
}

bool parse_list(const flag *self, const char *text, request *asked, failure *why) {
    number_list *list = target(self, asked);
    list->count = 0;
    bool well_formed = true;
    do {
        if (!has_room(list, why))
            return false;
        well_formed = scan_whole(&text, self, &list->at[list->count++]);
    } while (well_formed && scan_separator(&text));
    return (well_formed && *text == '\0') ||
           expected(self, "whole numbers joined by x or commas, each", why);
}

bool parse_pad(const flag *self, const char *text, request *asked, failure *why) {
    number_list *before = &asked->pad_before;
    number_list *after = &asked->pad_after;
    before->count = after->count = 0;
    if (nnpool_name_lookup(self->names, text, &asked->desc.padding) == NNPOOL_OK)
        return true;
    asked->desc.padding = NNPOOL_PAD_EXPLICIT;
    bool well_formed = true;
    do {
        if (!has_room(before, why))
            return false;
        int axis = before->count++;
        well_formed = scan_whole(&text, self, &before->at[axis]);
        after->at[after->count++] = before->at[axis];
        if (well_formed && scan_one_of(&text, ":"))
            well_formed = scan_whole(&text, self, &after->at[axis]);
    } while (well_formed && scan_separator(&text));
    return (well_formed && *text == '\0') ||
           expected(self, "pads such as 1, 1x2 or 0:1x0:1, each", why);
}

bool parse_divisor(const flag *self, const char *text, request *asked, failure *why) {
    asked->desc.divisor = 0;
    if (nnpool_name_lookup(self->names, text, &asked->desc.divisor_rule) == NNPOOL_OK)
        return true;
    asked->desc.divisor_rule = NNPOOL_DIVIDE_GIVEN;
    return parse_count(self, text, asked, why);
}

bool parse_quant(const flag *self, const char *text, request *asked, failure *why) {
    char *end = NULL;
    float scale = strtof(text, &end);
    const char *rest = end;
    int64_t zero_point = 0;
    if (rest == text || !scan_one_of(&rest, ",") || !scan_whole(&rest, self, &zero_point) || *rest)
        return FAIL(why, STATUS_INVALID, "expected a scale and a whole zero point, as in 0.05,3");
    *(nnpool_quant *)target(self, asked) = (nnpool_quant){scale, (int32_t)zero_point};
    return true;
}

static bool scan_real(const char **text, double *value) {
    char *end = NULL;
    *value = strtod(*text, &end);
    bool found = end != *text;
    *text = end;
    return found;
}

bool parse_real(const flag *self, const char *text, request *asked, failure *why) {
    return (scan_real(&text, target(self, asked)) && *text == '\0') ||
           FAIL(why, STATUS_INVALID, "expected a number");
}

bool parse_clamp(const flag *self, const char *text, request *asked, failure *why) {
    (void)self;
    if (scan_real(&text, &asked->desc.clamp_min) && scan_one_of(&text, ":") &&
        scan_real(&text, &asked->desc.clamp_max) && *text == '\0')
        return true;
    return FAIL(why, STATUS_INVALID, "expected two bounds, as in 0:100 or -1.5:inf");
}

bool parse_layout(const flag *self, const char *text, request *asked, failure *why) {
    (void)self;
    asked->axes = nnpool_axes_named(text);
    if (asked->axes)
        return true;
    failure_set(why, STATUS_INVALID, "expected one of");
    for (int i = 0; nnpool_axes_at(i); i++)
        failure_add(why, "%s %s", i ? "," : "", nnpool_axes_at(i));
    return false;
}

bool parse_device(const flag *self, const char *text, request *asked, failure *why) {
    (void)self;
    const size_t prefix = strlen("opencl:");
    if (strcasecmp(text, "cpu") == 0)
        asked->opencl = NULL;
    else if (strcasecmp(text, "opencl") == 0)
        asked->opencl = "";
    else if (strncasecmp(text, "opencl:", prefix) == 0 && text[prefix])
        asked->opencl = text + prefix;
    else
        return FAIL(why, STATUS_INVALID, "expected cpu or opencl, or opencl:NAME");
    return true;
}

bool parse_workspace_limit(const flag *self, const char *text, request *asked, failure *why) {
    int64_t bytes = 0;
    if (!read_whole(self, text, &bytes, why))
        return false;
    asked->options.flags |= NNPOOL_HAS_WORKSPACE_LIMIT;
    asked->options.workspace_limit = (size_t)bytes;
    return true;
}
