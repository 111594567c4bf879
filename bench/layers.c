#include "layers.h"

#include "problem.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <nnpool/text.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LINE_BYTES = 4096, MAX_CELLS = 64, MAX_ELEMENTS = 1 << 28 };

/* clang-format off */
enum { NAME, OP, N, C, H, W, KH, KW, SH, SW, PT, PB, PL, PR, CEIL, INCLUDE_PAD,
       GROUP, SOURCE, COLUMNS };
static const char *const column_names[COLUMNS] = {
    "name", "op", "n", "c", "h", "w", "kh", "kw", "sh", "sw", "pt", "pb", "pl", "pr", "ceil",
    "include_pad", "group", "source"};
/* clang-format on */

typedef struct reader {
    const char *path;
    int line;
    char text[LINE_BYTES];
    int cells, header_cells; /* Up to the last that is not empty. */
    const char *cell[MAX_CELLS];
    int position[COLUMNS]; /* In a row; -1 if the column is absent. */
} reader;

/* Returns false, for the caller to pass on. */
__attribute__((format(printf, 2, 3))) static bool complain(const reader *in, const char *format,
                                                           ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: ", in->path, in->line);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}

/* ---- Cells ---- */

/* Drops the spaces and quotes around a cell. */
static char *trim(char *text) {
    static const char wrapping[] = " \"\r\n";
    text += strspn(text, wrapping);
    size_t length = strlen(text);
    while (length > 0 && strchr(wrapping, text[length - 1]))
        text[--length] = '\0';
    return text;
}

static bool split(reader *in, char *line) {
    in->cells = 0;
    for (int i = 0; line; i++) {
        if (i == MAX_CELLS)
            return complain(in, "more than %d columns", MAX_CELLS);
        in->cell[i] = trim(strsep(&line, "\t"));
        for (const char *at = in->cell[i]; *at; at++) {
            if (iscntrl((unsigned char)*at))
                return complain(in, "column %d holds control character %#x", i + 1, (unsigned)*at);
            in->cells = i + 1;
        }
    }
    return true;
}

static const char *cell_of(const reader *in, int column) {
    int position = in->position[column];
    return position >= 0 && position < in->cells ? in->cell[position] : "";
}

static bool read_number(const reader *in, int column, int32_t *value) {
    int least = column >= PT ? 0 : 1;
    int most = column >= CEIL ? 1 : MAX_ELEMENTS;
    const char *text = cell_of(in, column);
    char *end = NULL;
    double number = strtod(text, &end); /* Data frames write 3 as 3.0. */
    if (end == text || *end || number != floor(number) || number < least || number > most)
        return complain(in, "%s is '%s', but must be a whole number from %d to %d",
                        column_names[column], text, least, most);
    *value = (int32_t)number;
    return true;
}

static bool read_name(const reader *in, int column, const char *fallback, char *name) {
    const char *text = *cell_of(in, column) ? cell_of(in, column) : fallback;
    int length = snprintf(name, NAME_BYTES, "%s", text);
    return (length > 0 && length < NAME_BYTES) ||
           complain(in, "%s must have 1 to %d bytes", column_names[column], NAME_BYTES - 1);
}

/* ---- Rows ---- */

static int column_called(const char *name) {
    int column = 0;
    while (column < COLUMNS && strcasecmp(name, column_names[column]) != 0)
        column++;
    return column;
}

static bool read_header(reader *in) {
    for (int column = 0; column < COLUMNS; column++)
        in->position[column] = -1;
    for (int i = 0; i < in->cells; i++) {
        int column = column_called(in->cell[i]);
        if (column == COLUMNS)
            continue;
        if (in->position[column] >= 0)
            return complain(in, "two columns are called '%s'", column_names[column]);
        in->position[column] = i;
    }
    for (int column = 0; column < GROUP; column++) { /* The rest are optional. */
        if (in->position[column] < 0)
            return complain(in,
                            "no column '%s': the list must be tab-separated UTF-8, header first",
                            column_names[column]);
    }
    for (int i = 0; i < in->cells; i++) {
        if (*in->cell[i] && column_called(in->cell[i]) == COLUMNS)
            complain(in, "ignoring the unknown column '%s'", in->cell[i]);
    }
    in->header_cells = in->cells;
    return true;
}

static bool read_desc(const reader *in, nnpool_desc *desc) {
    int32_t op = 0;
    if (nnpool_name_lookup(NNPOOL_NAME_OP, cell_of(in, OP), &op) != NNPOOL_OK)
        return complain(in, "unknown op '%s'", cell_of(in, OP));
    int32_t number[COLUMNS] = {0};
    for (int column = N; column <= INCLUDE_PAD; column++) {
        if (!read_number(in, column, &number[column]))
            return false;
    }
    *desc = (nnpool_desc){
        .struct_size = sizeof *desc,
        .flags = number[CEIL] ? NNPOOL_CEIL : 0,
        .op = op,
        .dtype = NNPOOL_F32,
        .layout = NNPOOL_CHANNELS_FIRST,
        .rank = 4,
        .shape = {number[N], number[C], number[H], number[W]},
        .window = {number[KH], number[KW]},
        .stride = {number[SH], number[SW]},
        .pad_before = {number[PT], number[PL]},
        .pad_after = {number[PB], number[PR]},
        .divisor_rule = number[INCLUDE_PAD] ? NNPOOL_DIVIDE_PADDED : NNPOOL_DIVIDE_INSIDE,
    };
    return true;
}

static const char *group_by_shape(const problem *task) {
    if (problem_is_global(task))
        return "global";
    return task->geometry.stride[0] == 1 && task->geometry.stride[1] == 1 ? "stride 1" : "strided";
}

static bool read_layer(const reader *in, layer *row) {
    if (in->cells > in->header_cells)
        return complain(in, "%d columns, but the header has %d", in->cells, in->header_cells);
    if (!read_name(in, NAME, "", row->name) || !read_desc(in, &row->desc))
        return false;
    problem task = {.desc = row->desc, .geometry = {.struct_size = sizeof task.geometry}};
    nnpool_error error;
    if (nnpool_resolve(&task.desc, &task.geometry, &error) != NNPOOL_OK)
        return complain(in, "%s: %s", error.field, error.reason);
    if (task.geometry.input_bytes / sizeof(float) > MAX_ELEMENTS ||
        task.geometry.output_bytes / sizeof(float) > MAX_ELEMENTS)
        return complain(in, "a tensor has more than %d elements", MAX_ELEMENTS);
    return read_name(in, GROUP, group_by_shape(&task), row->group);
}

static bool read_lines(reader *in, FILE *file, layer *layers, int *count) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    char *line = in->text;
    while (fgets(line, sizeof in->text, file)) {
        in->line++;
        if (strlen(line) == sizeof in->text - 1)
            return complain(in, "the line is longer than %d bytes", LINE_BYTES - 2);
        if (!split(in, line + (strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0)))
            return false;
        if (in->cells == 0)
            continue;
        if (*count == MAX_LAYERS)
            return complain(in, "more than %d layers", MAX_LAYERS);
        if (!(in->header_cells ? read_layer(in, &layers[(*count)++]) : read_header(in)))
            return false;
    }
    if (ferror(file))
        return complain(in, "%s", strerror(errno));
    return *count > 0 || complain(in, "the list has no layers");
}

int layers_read(const char *path, layer layers[MAX_LAYERS]) {
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        return 0;
    }
    reader in = {.path = path};
    int count = 0;
    bool complete = read_lines(&in, file, layers, &count);
    fclose(file);
    return complete ? count : 0;
}
