/* From the words of a command line to a request. */
#include "request.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_NAME = 32, NEAR_MISS = 2, SHORTEST_START = 4 };

static int smaller(int a, int b) { return a < b ? a : b; }

/* Levenshtein's, between the first `length` characters of `typed` and a short `name`. */
static int edit_distance(const char *typed, int length, const char *name) {
    int row[LONGEST_NAME + 1];
    int columns = smaller((int)strlen(name), LONGEST_NAME);
    for (int j = 0; j <= LONGEST_NAME; j++)
        row[j] = j;
    for (int i = 0; i < length; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= columns; j++) {
            int replaced = diagonal + (typed[i] != name[j - 1]);
            diagonal = row[j];
            row[j] = smaller(replaced, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[columns];
}

static bool applies(const flag *candidate, const command *to) {
    return (candidate->group & (to ? to->groups : GROUP_GENERAL)) != 0;
}

/* Other frameworks' names, where the spelling would lead to no flag or to the wrong one. */
static const char *own_name_for(const char *typed, int length) {
    static const struct {
        const char *theirs, *ours;
    } names[] = {{"--kernel-size", "--window"},
                 {"--kernel-shape", "--window"},
                 {"--pool-size", "--window"},
                 {"--ksize", "--window"},
                 {"--count-include-pad", "--include-pad"},
                 {"--data-format", "--layout"},
                 {"--norm-type", "--p"}};
    for (size_t i = 0; i < COUNT(names); i++)
        if (edit_distance(typed, length, names[i].theirs) <= NEAR_MISS)
            return names[i].ours;
    return NULL;
}

/* The nearest misspelling, or else a flag that starts the same: --pad for --padding. */
static const flag *nearest_flag(const char *typed, int length, const command *of) {
    const flag *nearest = NULL;
    int least = NEAR_MISS + 2;
    for (const flag *row = flags; row->name; row++) {
        int distance = edit_distance(typed, length, row->name);
        int shared = smaller(length, (int)strlen(row->name));
        bool starts_alike =
            shared >= SHORTEST_START && strncasecmp(typed, row->name, (size_t)shared) == 0;
        if (distance > NEAR_MISS && !starts_alike)
            continue;
        distance = smaller(distance, NEAR_MISS + 1);
        if (distance < least && applies(row, of)) {
            nearest = row;
            least = distance;
        }
    }
    return nearest;
}

static bool unknown_flag(const char *typed, int length, const command *of, failure *why) {
    const char *own = own_name_for(typed, length);
    const flag *nearest =
        own ? nearest_flag(own, (int)strlen(own), of) : nearest_flag(typed, length, of);
    failure_set(why, STATUS_INVALID, "unknown flag %.*s; ", length, typed);
    if (nearest)
        failure_add(why, "did you mean %s?", nearest->name);
    else
        failure_add(why, "`nnpool %s%s--help` lists them", of ? of->name : "", of ? " " : "");
    return false;
}

static bool add_commands(failure *why) {
    for (const command *row = commands; row->name; row++)
        failure_add(why, "%s%s", row == commands ? "; the commands are " : ", ", row->name);
    failure_add(why, " (see `nnpool --help`)");
    return false;
}

static bool blame_flag(const flag *culprit, const char *value, failure *why) {
    char subject[128];
    snprintf(subject, sizeof subject, "%s%s%s", culprit->name, value && *value ? " " : "",
             value ? value : "");
    return failure_about(why, subject);
}

static bool sets_field(const flag *row, const char *field) {
    size_t length = strcspn(field, "."); /* "input_quant.scale" belongs to "input_quant". */
    for (size_t i = 0; i < COUNT(row->fields) && row->fields[i]; i++)
        if (strlen(row->fields[i]) == length && strncmp(row->fields[i], field, length) == 0)
            return true;
    return false;
}

bool blame_field(const request *asked, const char *field, failure *why) {
    const flag *culprit = NULL;
    for (const flag *row = flags; row->name; row++)
        if (sets_field(row, field) && !(culprit && asked->given[culprit - flags]))
            culprit = row;
    return culprit && blame_flag(culprit, asked->given[culprit - flags], why);
}

bool is_standard_input(const char *path) { return path && strcmp(path, "-") == 0; }

bool blame_file(const char *path, failure *why) {
    return failure_about(why, is_standard_input(path) ? "standard input" : path);
}

static const flag *find_flag(const char *typed, size_t length) {
    for (const flag *row = flags; row->name; row++)
        if (strlen(row->name) == length && strncasecmp(row->name, typed, length) == 0)
            return row;
    return NULL;
}

typedef struct {
    const char *const *next;
    const char *const *end;
} words;

static bool take_flag(const char *word, words *rest, request *asked, failure *why) {
    size_t length = strcspn(word, "=");
    const flag *found = find_flag(word, length);
    if (!found)
        return unknown_flag(word, (int)length, asked->command, why);
    if (!applies(found, asked->command)) {
        if (asked->command)
            return FAIL(why, STATUS_INVALID, "%s does not apply to `nnpool %s`", found->name,
                        asked->command->name);
        failure_set(why, STATUS_INVALID, "%s must come after a command", found->name);
        return add_commands(why);
    }

    const char *value = word[length] ? word + length + 1 : NULL;
    if (value && !found->value)
        return FAIL(why, STATUS_INVALID, "%s takes no value", found->name);
    /* One dash may start a value, as in --clamp -1:1. */
    if (!value && found->value && rest->next < rest->end && strncmp(*rest->next, "--", 2) != 0)
        value = *rest->next++;
    if (found->value && (!value || !*value))
        return FAIL(why, STATUS_INVALID, "%s needs a value: %s %s", found->name, found->name,
                    found->value);

    asked->given[found - flags] = value ? value : "";
    asked->desc.flags |= found->sets;
    return !found->parse || found->parse(found, value, asked, why) || blame_flag(found, value, why);
}

static bool take_command(const char *word, request *asked, failure *why) {
    if (strcasecmp(word, "help") == 0) {
        asked->help = true;
        return true;
    }
    for (const command *row = commands; row->name; row++) {
        if (strcasecmp(word, row->name) == 0) {
            asked->command = row;
            return true;
        }
    }
    failure_set(why, STATUS_INVALID, "unknown command '%s'", word);
    return add_commands(why);
}

static bool add_usage(const command *of, failure *why) {
    failure_add(why, "; usage: nnpool %s %s", of->name, of->usage);
    return false;
}

static bool take_operand(const char *word, request *asked, failure *why) {
    if (!asked->command)
        return take_command(word, asked, why);
    for (int i = 0; i < asked->command->files; i++) {
        if (!asked->files[i]) {
            asked->files[i] = word;
            return true;
        }
    }
    failure_set(why, STATUS_INVALID, "unexpected argument '%s'", word);
    return add_usage(asked->command, why);
}

static bool missing(const char *what, const command *of, failure *why) {
    failure_set(why, STATUS_INVALID, "missing %s", what);
    return add_usage(of, why);
}

static const char *given(const request *asked, const char *name) {
    return asked->given[find_flag(name, strlen(name)) - flags];
}

static bool check_windows(const request *asked, failure *why) {
    bool adaptive = given(asked, "--adaptive");
    bool sized = given(asked, "--output-size");
    int windows = (asked->window.count > 0) + (given(asked, "--global") != NULL) + adaptive;
    if (windows > 1)
        return FAIL(why, STATUS_INVALID, "give only one of --window, --global and --adaptive");
    if (adaptive && sized)
        return FAIL(why, STATUS_INVALID, "--output-size does not apply to --adaptive");
    if (asked->desc.op == NNPOOL_UNPOOL)
        return windows || sized || missing("--window or --output-size", asked->command, why);
    return windows || missing("--window, --global or --adaptive", asked->command, why);
}

static bool check_operator(const request *asked, failure *why) {
    int32_t op = asked->desc.op;
    if (op == NNPOOL_LP && !given(asked, "--p"))
        return FAIL(why, STATUS_INVALID, "--op lp needs its order, as in --p 2");
    if (op != NNPOOL_LP && given(asked, "--p"))
        return FAIL(why, STATUS_INVALID, "--p applies to --op lp only");
    if (op == NNPOOL_UNPOOL)
        return asked->indices || !asked->command->files ||
               FAIL(why, STATUS_INVALID, "--op unpool needs --indices FILE");
    return !asked->indices || op == NNPOOL_MAX || op == NNPOOL_MIN ||
           FAIL(why, STATUS_INVALID, "--indices applies to max, min and unpool only");
}

static bool check_device(const request *asked, failure *why) {
    static const char *const cpu_only[] = {"--threads", "--isa"};
    if (!asked->opencl)
        return !asked->program_cache ||
               FAIL(why, STATUS_INVALID, "--program-cache applies to --device opencl only");
    if (asked->command->groups & GROUP_COMPARISON)
        return FAIL(why, STATUS_INVALID, "--device opencl does not apply to `nnpool compare`");
    for (size_t i = 0; i < COUNT(cpu_only); i++)
        if (given(asked, cpu_only[i]))
            return FAIL(why, STATUS_INVALID, "%s does not apply to --device opencl", cpu_only[i]);
    return true;
}

static bool check_files(const request *asked, failure *why) {
    const bool compares_indices = asked->desc.flags & NNPOOL_INDICES;
    if (asked->check && !asked->expected && !compares_indices)
        return FAIL(why, STATUS_INVALID,
                    "--check needs --expected FILE, or for max and min --indices FILE");
    if (asked->command->files && asked->shape.count && !asked->desc.dtype)
        return FAIL(why, STATUS_INVALID, "--shape is for raw bytes, which also need --dtype");
    const int readers = is_standard_input(asked->files[0]) + is_standard_input(asked->expected) +
                        is_standard_input(asked->indices);
    return readers <= 1 || FAIL(why, STATUS_INVALID, "only one file can be -, standard input");
}

static bool check_complete(const request *asked, failure *why) {
    const command *chosen = asked->command;
    if (!chosen) {
        failure_set(why, STATUS_INVALID, "missing a command");
        return add_commands(why);
    }
    if (chosen->files && !asked->files[chosen->files - 1])
        return missing("a file name", chosen, why);
    const bool describes_input = (chosen->groups & GROUP_SHAPE) && !chosen->files;
    if (describes_input && !asked->shape.count)
        return missing("--shape", chosen, why);
    if (describes_input && !asked->desc.dtype)
        return missing("--dtype", chosen, why);
    return !(chosen->groups & GROUP_PROBLEM) ||
           (check_windows(asked, why) && check_operator(asked, why) && check_device(asked, why) &&
            check_files(asked, why));
}

static bool apply_include_pad(request *asked, failure *why) {
    const char *divisor = given(asked, "--divisor");
    if (divisor && asked->desc.divisor_rule != NNPOOL_DIVIDE_PADDED)
        return FAIL(why, STATUS_INVALID, "--include-pad means --divisor padded, not %s", divisor);
    asked->desc.divisor_rule = NNPOOL_DIVIDE_PADDED;
    return true;
}

bool parse_arguments(int count, const char *const *arguments, request *asked, failure *why) {
    *asked = (request){
        .desc = {.struct_size = sizeof asked->desc, .op = NNPOOL_MAX},
        .options = {.struct_size = sizeof asked->options},
    };
    words rest = {arguments, arguments + count};
    bool flags_ended = false;
    while (rest.next < rest.end) {
        const char *word = *rest.next++;
        bool taken = true;
        if (flags_ended || word[0] != '-' || word[1] == '\0')
            taken = take_operand(word, asked, why);
        else if (strcmp(word, "--") == 0)
            flags_ended = true;
        else
            taken = take_flag(strcmp(word, "-h") == 0 ? "--help" : word, &rest, asked, why);
        if (!taken)
            return false;
    }
    if (asked->help || asked->version)
        return true;
    if (asked->indices && asked->desc.op != NNPOOL_UNPOOL)
        asked->desc.flags |= NNPOOL_INDICES;
    return check_complete(asked, why) && (!asked->include_pad || apply_include_pad(asked, why));
}
