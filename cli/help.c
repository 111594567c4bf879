/* --help, from the tables of commands and flags. */
#include "request.h"

#include <string.h>

enum { HELP_COLUMN = 29, LINE_WIDTH = 100 };

/* Goes on to the next line if `width` more characters would not fit. */
static void make_room(int *column, size_t width) {
    if (*column + (int)width + 1 > LINE_WIDTH)
        *column = printf("\n%*s", HELP_COLUMN - 1, "") - 1;
}

static void print_flag(const flag *row) {
    int column = printf("  %s %s", row->name, row->value ? row->value : "");
    column += printf("%*s", HELP_COLUMN - 1 - column, "");
    for (int i = 0; nnpool_name_at(row->names, i, NULL); i++) {
        const char *name = nnpool_name_at(row->names, i, NULL);
        make_room(&column, strlen(name) + 1);
        column += printf(" %s%s", name, nnpool_name_at(row->names, i + 1, NULL) ? "," : ".");
    }
    make_room(&column, strlen(row->help));
    printf(" %s\n", row->help);
}

static void print_flags(unsigned groups) {
    static const struct {
        unsigned group;
        const char *heading;
    } sections[] = {
        {GROUP_SHAPE, "The input's shape"},
        {GROUP_STRIDES, "Strides, for commands that read no file"},
        {GROUP_PROBLEM, "The problem (per axis, outermost first; one number serves every axis)"},
        {GROUP_COMPARISON, "What to compare with"},
        {GROUP_EXECUTION, "Where it runs"},
        {GROUP_GENERAL, "General"},
    };
    for (size_t i = 0; i < COUNT(sections); i++) {
        if (!(groups & sections[i].group))
            continue;
        printf("\n%s:\n", sections[i].heading);
        for (const flag *row = flags; row->name; row++)
            if (row->group == sections[i].group)
                print_flag(row);
    }
}

static void print_examples(const command *of, size_t most) {
    for (size_t i = 0; i < most && of->examples[i]; i++)
        printf("  nnpool %s %s\n", of->name, of->examples[i]);
}

static void print_overview(void) {
    puts("nnpool: the pooling operator for neural-network inference.\n\n"
         "Usage: nnpool COMMAND [flags]\n\nCommands (each has its own --help):");
    for (const command *row = commands; row->name; row++)
        printf("  %-9s%s\n", row->name, row->summary);
    puts("\nA file to read may be -, for standard input. For a model, use `python -m nnpool "
         "MODEL`.");
    puts("\nExamples:");
    for (const command *row = commands; row->name; row++)
        print_examples(row, 1);
}

void print_help(const command *topic) {
    if (topic) {
        printf("%s\n\nUsage: nnpool %s %s\n\nExamples:\n", topic->summary, topic->name,
               topic->usage);
        print_examples(topic, COUNT(topic->examples));
    } else {
        print_overview();
    }
    print_flags(topic ? topic->groups : ~0U);
    puts("\nExit status: 0 done; 1 a file or device failed; 2 the command or problem is invalid;\n"
         "3 compare --check found no match.");
}
