/* NumPy's .npy format: reads versions 1 to 3, and writes version 1 in C order. */
#include "npy_header.h"
#include "tensor_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_HEADER = 65535, PREAMBLE = 10, DATA_ALIGNMENT = 64 };

static const char native_order = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<';

static const struct {
    int32_t dtype;
    const char *code;
} types[] = {
    {NNPOOL_F16, "f2"},  {NNPOOL_F32, "f4"}, {NNPOOL_F64, "f8"}, {TYPE_RAW16, "V2"},
    {NNPOOL_S8, "i1"},   {NNPOOL_S16, "i2"}, {NNPOOL_S32, "i4"}, {NNPOOL_S64, "i8"},
    {NNPOOL_U8, "u1"},   {NNPOOL_U16, "u2"}, {TYPE_U32, "u4"},   {TYPE_U64, "u8"},
    {NNPOOL_BOOL, "b1"},
};
enum { TYPES = sizeof types / sizeof *types };

static bool refuse_type(const char *descr, const char *code, failure *why) {
    static const char kinds[] = "fiuc";
    static const char *const families[] = {"float", "int", "uint", "complex"};
    if (code[0] == 'O')
        return FAIL(why, STATUS_FAILED, "an array of pickled Python objects, not of numbers");
    const char *kind = code[0] ? strchr(kinds, code[0]) : NULL;
    failure_set(why, STATUS_INVALID, "unsupported type '%s'", descr);
    if (kind)
        failure_add(why, " (%s%lu)", families[kind - kinds], 8 * strtoul(code + 1, NULL, 10));
    return advise_conversion(why);
}

static bool find_type(const char *descr, int32_t *dtype, failure *why) {
    const char *code = descr + (descr[0] && strchr("<>|=", descr[0]));
    for (int i = 0; i < TYPES; i++) {
        if (strcmp(code, types[i].code) == 0) {
            *dtype = types[i].dtype;
            return true;
        }
    }
    return refuse_type(descr, code, why);
}

/* Takes what it reads off `*size`. */
static bool read_header(FILE *file, uint64_t *size, int version, npy_header *header, failure *why) {
    if (version < 1 || version > 3)
        return FAIL(why, STATUS_FAILED, "unknown .npy version %d; 1 to 3 are supported", version);
    unsigned char field[4] = {0};
    size_t field_bytes = version == 1 ? 2 : 4;
    if (!read_exactly(file, field, field_bytes, "header", why))
        return false;
    size_t length = field[0] | (size_t)field[1] << 8;
    if (field[2] || field[3])
        return FAIL(why, STATUS_FAILED, "a .npy header longer than %d bytes", MAX_HEADER);

    char text[MAX_HEADER + 1] = {0};
    *size -= field_bytes + length;
    return read_exactly(file, text, length, "header", why) && npy_parse_header(text, header, why);
}

static void swap_bytes(const tensor *array) {
    size_t element = type_bytes(array->dtype);
    unsigned char *end = (unsigned char *)array->data + array->bytes;
    for (unsigned char *at = array->data; at < end; at += element) {
        for (size_t i = 0; i < element / 2; i++) {
            unsigned char first = at[i];
            at[i] = at[element - 1 - i];
            at[element - 1 - i] = first;
        }
    }
}

/* Fortran order is C order with the axes reversed. */
static bool reverse_axes(tensor *array, failure *why) {
    static const char *const forward[] = {"", "a", "ab", "abc", "abcd", "abcde"};
    static const char *const backward[] = {"", "a", "ba", "cba", "dcba", "edcba"};
    array->axes = backward[array->rank];
    bool done = tensor_arrange(array, forward[array->rank], why);
    array->axes = NULL;
    return done;
}

bool npy_read(FILE *file, uint64_t size, int version, tensor *array, failure *why) {
    npy_header header = {0};
    if (!read_header(file, &size, version, &header, why) ||
        !find_type(header.descr, &array->dtype, why))
        return false;
    array->rank = header.rank;
    for (int i = 0; i < header.rank; i++)
        array->shape[i] = header.shape[header.fortran_order ? header.rank - 1 - i : i];

    uint64_t promised = tensor_size(array);
    if (promised == UINT64_MAX)
        return FAIL(why, STATUS_FAILED, "malformed .npy header: the shape's size overflows");
    if (promised > size)
        return FAIL(why, STATUS_FAILED,
                    "truncated: the header promises %llu bytes of data, but %llu follow",
                    (unsigned long long)promised, (unsigned long long)size);
    if (!tensor_allocate(array, why) || !read_exactly(file, array->data, array->bytes, "data", why))
        return false;

    if (header.descr[0] == (native_order == '<' ? '>' : '<'))
        swap_bytes(array);
    return !header.fortran_order || reverse_axes(array, why);
}

static const char *type_code(int32_t dtype) {
    int i = 0;
    while (i < TYPES - 1 && types[i].dtype != dtype)
        i++;
    return types[i].code;
}

bool npy_write(FILE *file, tensor *array, failure *why) {
    char text[256]; /* Five sizes of 19 digits take less than 170. */
    int length =
        sprintf(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                type_bytes(array->dtype) == 1 || array->dtype == TYPE_RAW16 ? '|' : native_order,
                type_code(array->dtype));
    for (int i = 0; i < array->rank; i++)
        length += sprintf(text + length, "%s%lld", i ? ", " : "", (long long)array->shape[i]);
    length += sprintf(text + length, "%s), }", array->rank == 1 ? "," : ""); /* (3) is no tuple. */

    /* Spaces and a newline bring the data to its alignment. */
    int padded = ((PREAMBLE + length) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - PREAMBLE;
    if (fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, padded, 0, padded - 1, text) < 0 ||
        fwrite(array->data, 1, array->bytes, file) != array->bytes)
        return FAIL(why, STATUS_FAILED, "%s", strerror(errno));
    return true;
}
