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
       GROUP, SOURCE, D, KD, SD, PF, PK, DD, DH, DW, OD, OH, OW,
       DTYPE, INDICES, DIALECT, IN_SCALE, IN_ZERO, OUT_SCALE, OUT_ZERO, COLUMNS };
static const char *const column_names[COLUMNS] = {
    "name", "op", "n", "c", "h", "w", "kh", "kw", "sh", "sw", "pt", "pb", "pl", "pr", "ceil",
    "include_pad", "group", "source", "d", "kd", "sd", "pf", "pk", "dd", "dh", "dw", "od", "oh",
    "ow", "dtype", "indices", "dialect", "in_scale", "in_zero", "out_scale", "out_zero"};

enum { SIZE, WINDOW, STRIDE, BEFORE, AFTER, DILATION, BINS, AXIS_COLUMNS };
static const int axis_columns[NNPOOL_MAX_AXES][AXIS_COLUMNS] = {
    {D, KD, SD, PF, PK, DD, OD},
    {H, KH, SH, PT, PB, DH, OH},
    {W, KW, SW, PL, PR, DW, OW}};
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
            if (*at == '\r')
                return complain(in, "lines must end in LF or CRLF, not in CR alone");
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

static bool has(const reader *in, int column) { return *cell_of(in, column); }

static bool read_number(const reader *in, int column, int least, int most, int32_t *value) {
    const char *text = cell_of(in, column);
    char *end = NULL;
    double number = strtod(text, &end); /* Data frames write 3 as 3.0. */
    if (end == text || *end || number != floor(number) || number < least || number > most)
        return complain(in, "%s is '%s', but must be a whole number from %d to %d",
                        column_names[column], text, least, most);
    const char *point = strchr(text, '.');
    if (point && number != 0 && strcmp(point, ".000") == 0)
        return complain(in, "%s is '%s', which may mean thousands: write it without the point",
                        column_names[column], text);
    *value = (int32_t)number;
    return true;
}

/* An empty cell leaves the value as it is. */
static bool read_optional(const reader *in, int column, int least, int most, int32_t *value) {
    return !has(in, column) || read_number(in, column, least, most, value);
}

static bool read_scale(const reader *in, int column, float *scale) {
    if (!has(in, column))
        return true;
    char *end = NULL;
    *scale = strtof(cell_of(in, column), &end);
    return !*end || complain(in, "%s is '%s', but must be a number", column_names[column],
                             cell_of(in, column));
}

static bool read_constant(const reader *in, int column, const char *text, int32_t kind,
                          int32_t *value) {
    return nnpool_name_lookup(kind, text, value) == NNPOOL_OK ||
           complain(in, "unknown %s '%s'", column_names[column], text);
}

static bool read_name(const reader *in, int column, const char *fallback, char *name) {
    const char *text = has(in, column) ? cell_of(in, column) : fallback;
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

/* Appends an axis to `desc`. */
static bool read_axis(const reader *in, const int *column, nnpool_desc *desc) {
    int axis = desc->rank - 2;
    int32_t size = 0;
    int32_t bins = 0;
    bool adaptive = desc->flags & NNPOOL_ADAPTIVE;
    if (!read_number(in, column[SIZE], 1, MAX_ELEMENTS, &size) ||
        (adaptive && !read_number(in, column[BINS], 1, MAX_ELEMENTS, &bins)))
        return false;
    desc->shape[desc->rank++] = size;
    desc->output_size[axis] = bins;
    bool (*read)(const reader *, int, int, int, int32_t *) = adaptive ? read_optional : read_number;
    return read(in, column[WINDOW], 1, MAX_ELEMENTS, &desc->window[axis]) &&
           read(in, column[STRIDE], 1, MAX_ELEMENTS, &desc->stride[axis]) &&
           read(in, column[BEFORE], 0, MAX_ELEMENTS, &desc->pad_before[axis]) &&
           read(in, column[AFTER], 0, MAX_ELEMENTS, &desc->pad_after[axis]) &&
           read_optional(in, column[DILATION], 1, MAX_ELEMENTS, &desc->dilation[axis]);
}

static bool has_axis(const reader *in, int axis) {
    bool any = false;
    for (int i = 0; i < AXIS_COLUMNS; i++)
        any |= has(in, axis_columns[axis][i]);
    return any;
}

/* Leading axes whose cells are all empty do not exist. */
static bool read_axes(const reader *in, nnpool_desc *desc) {
    int axis = 0;
    while (axis < NNPOOL_MAX_AXES - 1 && !has_axis(in, axis))
        axis++;
    if (has(in, OD) || has(in, OH) || has(in, OW))
        desc->flags |= NNPOOL_ADAPTIVE;
    for (; axis < NNPOOL_MAX_AXES; axis++) {
        if (!read_axis(in, axis_columns[axis], desc))
            return false;
    }
    return true;
}

static bool read_quant(const reader *in, int scale, int zero_point, nnpool_quant *quant) {
    return read_scale(in, scale, &quant->scale) &&
           read_optional(in, zero_point, INT16_MIN, UINT16_MAX, &quant->zero_point);
}

static bool read_quantisation(const reader *in, nnpool_desc *desc) {
    if (has(in, DIALECT) &&
        !read_constant(in, DIALECT, cell_of(in, DIALECT), NNPOOL_NAME_DIALECT, &desc->dialect))
        return false;
    if (!has(in, IN_SCALE) && !has(in, IN_ZERO) && !has(in, OUT_SCALE) && !has(in, OUT_ZERO))
        return true;
    desc->flags |= NNPOOL_HAS_INPUT_QUANT | NNPOOL_HAS_OUTPUT_QUANT;
    desc->input_quant.scale = 1;
    if (!read_quant(in, IN_SCALE, IN_ZERO, &desc->input_quant))
        return false;
    desc->output_quant = desc->input_quant;
    return read_quant(in, OUT_SCALE, OUT_ZERO, &desc->output_quant);
}

static bool read_desc(const reader *in, nnpool_desc *desc) {
    int32_t op = 0, batch = 0, channels = 0, round_up = 0, include_pad = 0, indices = 0;
    if (!read_constant(in, OP, cell_of(in, OP), NNPOOL_NAME_OP, &op) ||
        !read_number(in, N, 1, MAX_ELEMENTS, &batch) ||
        !read_number(in, C, 1, MAX_ELEMENTS, &channels) ||
        !read_number(in, CEIL, 0, 1, &round_up) ||
        !read_number(in, INCLUDE_PAD, 0, 1, &include_pad) ||
        !read_optional(in, INDICES, 0, 1, &indices))
        return false;
    if (op == NNPOOL_LP || op == NNPOOL_UNPOOL)
        return complain(in, "op is '%s', but must be max, min, avg or rms", cell_of(in, OP));
    *desc = (nnpool_desc){
        .struct_size = sizeof *desc,
        .flags = (round_up ? NNPOOL_CEIL : 0) | (indices ? NNPOOL_INDICES : 0),
        .op = op,
        .layout = NNPOOL_CHANNELS_FIRST,
        .rank = 2,
        .shape = {batch, channels},
        .divisor_rule = include_pad ? NNPOOL_DIVIDE_PADDED : NNPOOL_DIVIDE_INSIDE,
    };
    return read_axes(in, desc) && read_quantisation(in, desc);
}

static bool check_desc(const reader *in, const nnpool_desc *desc) {
    nnpool_geometry geometry = {.struct_size = sizeof geometry};
    nnpool_error error;
    if (nnpool_resolve(desc, &geometry, &error) != NNPOOL_OK)
        return complain(in, "%s: %s", error.field, error.reason);
    uint64_t limit = (uint64_t)MAX_ELEMENTS * nnpool_dtype_bytes(desc->dtype);
    return (geometry.input_bytes <= limit && geometry.output_bytes <= limit) ||
           complain(in, "a tensor has more than %d elements", MAX_ELEMENTS);
}

static const char *usual_dtypes(const nnpool_desc *desc) {
    if (desc->flags & NNPOOL_HAS_INPUT_QUANT)
        return "s8";
    return desc->op == NNPOOL_RMS ? "f32" : "f32,s8,u8";
}

/* Checks the layer in each of its types. */
static bool read_dtypes(const reader *in, layer *row) {
    char list[NAME_BYTES];
    if (!read_name(in, DTYPE, usual_dtypes(&row->desc), list))
        return false;
    for (char *rest = list; rest;) {
        if (!read_constant(in, DTYPE, trim(strsep(&rest, ",")), NNPOOL_NAME_DTYPE,
                           &row->desc.dtype) ||
            !check_desc(in, &row->desc))
            return false;
        row->in_dtype[row->desc.dtype] = true;
    }
    return true;
}

static const char *group_by_shape(const nnpool_desc *desc) {
    problem task = problem_describe(desc, desc->layout);
    if (problem_is_global(&task))
        return "global";
    if (desc->flags & NNPOOL_ADAPTIVE)
        return "adaptive";
    for (int i = 0; i < problem_axes(&task); i++) {
        if (task.geometry.stride[i] != 1)
            return "strided";
    }
    return "stride 1";
}

static bool read_layer(const reader *in, layer *row) {
    if (in->cells > in->header_cells || in->cells <= in->position[OP])
        return complain(in, "%d columns, but the header has %d", in->cells, in->header_cells);
    *row = (layer){0};
    return read_name(in, NAME, "", row->name) && read_desc(in, &row->desc) &&
           read_dtypes(in, row) && read_name(in, GROUP, group_by_shape(&row->desc), row->group);
}

static bool read_lines(reader *in, FILE *file, layer *layers, int *count) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    char *line = in->text;
    while (fgets(line, sizeof in->text, file)) {
        in->line++;
        const bool too_long = strlen(line) == sizeof in->text - 1;
        if (!split(in, line + (strncmp(line, byte_order_mark, 3) == 0 ? 3 : 0)))
            return false;
        if (too_long)
            return complain(in, "the line is longer than %d bytes", LINE_BYTES - 2);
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
