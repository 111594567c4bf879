/* Holds the planner to choices.txt, in the column of each instruction set that this CPU runs.
 * With --print it lists what is chosen now, for record_choices.py. */
#include <nnpool/nnpool.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { MOST_LINE_BYTES = 512, MOST_CELLS = 16, LEAST_ROWS_PER_KERNEL = 2 };

extern const unsigned char choices_table[];

static _Noreturn void give_up(const char *reason, const char *text) {
    printf("choices.txt: %s: %s\n", reason, text);
    exit(EXIT_FAILURE);
}

/* ---- Rows ---- */

struct row {
    char text[MOST_LINE_BYTES];
    const char *cell[MOST_CELLS]; /* The problem, and then a kernel for each column. */
    int cells;
};

static const char *trim(char *cell) {
    for (char *end = cell + strlen(cell); end > cell && end[-1] == ' '; end--)
        end[-1] = '\0';
    return cell + strspn(cell, " ");
}

/* Reads the first row at or after `at`, and returns where it ends. NULL if there is none. */
static const char *read_row(const char *at, struct row *row) {
    for (at += strspn(at, "\r\n"); *at == '#'; at += strspn(at, "\r\n"))
        at += strcspn(at, "\n");
    const size_t length = strcspn(at, "\r\n");
    if (length == 0)
        return NULL;
    snprintf(row->text, sizeof row->text, "%.*s", (int)length, at);
    if (length >= sizeof row->text)
        give_up("the line is too long", row->text);
    row->cells = 0;
    for (char *cell = strtok(row->text, "|"); cell; cell = strtok(NULL, "|")) {
        if (row->cells == MOST_CELLS)
            give_up("the line has too many cells", row->text);
        row->cell[row->cells++] = trim(cell);
    }
    if (row->cells == 0)
        give_up("the line has no problem", row->text);
    return at + length;
}

/* ---- Problems ---- */

/* Reads numbers as in "1x56x56x64", and returns how many there are. */
static int read_sizes(const char *text, int64_t sizes[NNPOOL_MAX_RANK]) {
    char *end = NULL;
    int count = 0;
    for (const char *at = text; count < NNPOOL_MAX_RANK; at = end + 1) {
        sizes[count++] = strtol(at, &end, 10);
        if (end != at && *end == '\0')
            return count;
        if (end == at || *end != 'x')
            break;
    }
    give_up("these are not sizes", text);
}

/* Takes a word such as "f32" or "global". */
static bool read_name(const char *word, nnpool_desc *desc) {
    const struct {
        const char *word;
        int32_t *field;
        int32_t value;
        uint32_t flags;
    } names[] = {
        {"f32", &desc->dtype, NNPOOL_F32, 0},
        {"f16", &desc->dtype, NNPOOL_F16, 0},
        {"bf16", &desc->dtype, NNPOOL_BF16, 0},
        {"f64", &desc->dtype, NNPOOL_F64, 0},
        {"s8", &desc->dtype, NNPOOL_S8, 0},
        {"u8", &desc->dtype, NNPOOL_U8, 0},
        {"s16", &desc->dtype, NNPOOL_S16, 0},
        {"u16", &desc->dtype, NNPOOL_U16, 0},
        {"s32", &desc->dtype, NNPOOL_S32, 0},
        {"s64", &desc->dtype, NNPOOL_S64, 0},
        {"last", &desc->layout, NNPOOL_CHANNELS_LAST, 0},
        {"first", &desc->layout, NNPOOL_CHANNELS_FIRST, 0},
        {"max", &desc->op, NNPOOL_MAX, 0},
        {"min", &desc->op, NNPOOL_MIN, 0},
        {"avg", &desc->op, NNPOOL_AVG, 0},
        {"rms", &desc->op, NNPOOL_RMS, 0},
        {"lp", &desc->op, NNPOOL_LP, 0},
        {"unpool", &desc->op, NNPOOL_UNPOOL, 0},
        {"same", &desc->padding, NNPOOL_PAD_SAME, 0},
        {"relu6", &desc->activation, NNPOOL_RELU6, 0},
        {"tflite", &desc->dialect, NNPOOL_DIALECT_TFLITE, 0},
        {"tflite-mean", &desc->dialect, NNPOOL_DIALECT_TFLITE_MEAN, 0},
        {"onnxruntime", &desc->dialect, NNPOOL_DIALECT_ONNXRUNTIME, 0},
        {"torch", &desc->dialect, NNPOOL_DIALECT_TORCH, 0},
        {"global", .flags = NNPOOL_GLOBAL},
        {"ordered", .flags = NNPOOL_ORDERED},
        {"indices", .flags = NNPOOL_INDICES},
        {"requantise", .flags = NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(word, names[i].word) != 0)
            continue;
        if (names[i].field)
            *names[i].field = names[i].value;
        desc->flags |= names[i].flags;
        return true;
    }
    return false;
}

/* Takes the halves of a word such as "window=3x5". One number stands for every axis. */
static void read_setting(const char *key, const char *value, nnpool_desc *desc,
                         nnpool_options *options) {
    int64_t sizes[NNPOOL_MAX_RANK] = {0};
    const int count = read_sizes(value, sizes);
    if (desc->rank < 3 || (count != 1 && count != desc->rank - 2))
        give_up("these sizes do not match the shape before them", value);
    for (int axis = 0; axis < desc->rank - 2; axis++) {
        const int32_t size = (int32_t)sizes[count == 1 ? 0 : axis];
        if (strcmp(key, "window") == 0) {
            desc->window[axis] = size;
        } else if (strcmp(key, "stride") == 0) {
            desc->stride[axis] = size;
        } else if (strcmp(key, "dilation") == 0) {
            desc->dilation[axis] = size;
        } else if (strcmp(key, "adaptive") == 0) {
            desc->flags |= NNPOOL_ADAPTIVE;
            desc->output_size[axis] = size;
        } else if (strcmp(key, "p") == 0) {
            desc->p = size;
        } else if (strcmp(key, "workspace") == 0) {
            options->flags |= NNPOOL_HAS_WORKSPACE_LIMIT;
            options->workspace_limit = (size_t)size;
        } else {
            give_up("unknown setting", key);
        }
    }
}

static const char *chosen_kernel(const char *problem, int32_t isa) {
    nnpool_desc desc = {.struct_size = sizeof desc};
    nnpool_options options = {.struct_size = sizeof options, .isa = isa};
    char words[MOST_LINE_BYTES];
    snprintf(words, sizeof words, "%s", problem);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " ")) {
        char *equals = strchr(word, '=');
        if (equals) {
            *equals = '\0';
            read_setting(word, equals + 1, &desc, &options);
        } else if (*word >= '0' && *word <= '9') {
            desc.rank = read_sizes(word, desc.shape);
        } else if (!read_name(word, &desc)) {
            give_up("unknown word", word);
        }
    }
    if (desc.flags & NNPOOL_HAS_OUTPUT_QUANT) {
        desc.input_quant = (nnpool_quant){.scale = 0.047F, .zero_point = 5};
        desc.output_quant = (nnpool_quant){.scale = 0.031F, .zero_point = 3};
    }
    nnpool_plan plan;
    nnpool_error error;
    if (nnpool_plan_init(&plan, &desc, &options, &error) != NNPOOL_OK)
        give_up(problem, error.reason);
    return nnpool_plan_kernel(&plan);
}

/* ---- Instruction sets ---- */

/* They are learnt from the kernels' names, so that a new one needs nothing in this file. */
struct set {
    char name[16];
    int32_t isa;
};

static int list_available_sets(struct set sets[MOST_CELLS]) {
    int count = 0;
    int32_t isa = 0;
    const char *kernel = NULL;
    for (int32_t i = 0; count < MOST_CELLS && (kernel = nnpool_kernel_name(i, &isa)); i++) {
        /* Where plain C has only the tap-by-tap kernel, there is nothing to choose. */
        bool wanted = nnpool_isa_available(isa) && strcmp(kernel, "portable") != 0;
        for (int earlier = 0; earlier < count; earlier++)
            wanted = wanted && sets[earlier].isa != isa;
        if (!wanted)
            continue;
        struct set *set = &sets[count++];
        snprintf(set->name, sizeof set->name, "%.*s", (int)strcspn(kernel, "-"), kernel);
        set->isa = isa;
    }
    return count;
}

/* ---- The test ---- */

static int count_wrong_cells(const char *rows, const struct set *set, int column) {
    int wrong = 0;
    for (struct row row; (rows = read_row(rows, &row));) {
        const char *recorded = column < row.cells ? row.cell[column] : "nothing";
        const char *chosen = chosen_kernel(row.cell[0], set->isa);
        if (strcmp(chosen, recorded) != 0) {
            printf("%s: %s: chose %s, but the table has %s\n", set->name, row.cell[0], chosen,
                   recorded);
            wrong++;
        }
    }
    return wrong;
}

/* A kernel without rows could be switched off unnoticed. */
static int count_loose_kernels(const char *rows, const struct set *set, int column) {
    int loose = 0;
    int32_t isa = 0;
    const char *kernel = NULL;
    for (int32_t i = 0; (kernel = nnpool_kernel_name(i, &isa)); i++) {
        if (isa != set->isa)
            continue;
        int uses = 0;
        const char *at = rows;
        for (struct row row; (at = read_row(at, &row));)
            uses += column < row.cells && strcmp(row.cell[column], kernel) == 0;
        if (uses < LEAST_ROWS_PER_KERNEL) {
            printf("%s: %s has %d rows, and needs %d\n", set->name, kernel, uses,
                   LEAST_ROWS_PER_KERNEL);
            loose++;
        }
    }
    return loose;
}

static bool check(const struct row *header, const char *rows, const struct set *sets, int count) {
    bool checked[MOST_CELLS] = {false};
    int faults = 0;
    for (const struct set *set = sets; set < sets + count; set++) {
        int column = 1;
        while (column < header->cells && strcmp(header->cell[column], set->name) != 0)
            column++;
        if (column == header->cells) {
            printf("%s: the table has no such column\n", set->name);
            faults++;
            continue;
        }
        faults += count_wrong_cells(rows, set, column) + count_loose_kernels(rows, set, column);
        checked[column] = true;
    }
    for (int column = 1; column < header->cells; column++)
        printf("%s: %s\n", header->cell[column],
               checked[column] ? "checked" : "skipped, as this build or CPU lacks it");
    if (faults)
        printf("%d faults. If the choices are meant, run `make record-choices`.\n", faults);
    return faults == 0;
}

static void print_choices(const char *rows, const struct set *sets, int count) {
    for (struct row row; (rows = read_row(rows, &row));)
        for (const struct set *set = sets; set < sets + count; set++)
            printf("%s|%s|%s\n", row.cell[0], set->name, chosen_kernel(row.cell[0], set->isa));
}

enum { EXIT_SKIPPED = 77 };

int main(int argc, char **argv) {
    struct row header;
    const char *rows = read_row((const char *)choices_table, &header);
    if (!rows)
        give_up("the table is empty", "it needs a header");
    struct set sets[MOST_CELLS];
    const int count = list_available_sets(sets);
    if (count == 0) {
        puts("skipped: this build has only one kernel");
        return EXIT_SKIPPED;
    }
    if (argc <= 1)
        return check(&header, rows, sets, count) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (argc > 2 || strcmp(argv[1], "--print") != 0) {
        puts("Usage: test_choices [--print]");
        return EXIT_FAILURE;
    }
    print_choices(rows, sets, count);
    return EXIT_SUCCESS;
}
