#include "opencl/inflate.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { STORED, FIXED_CODES, OWN_CODES }; /* The kinds of block. */
enum { END_OF_BLOCK = 256, LONGEST_COPY = 285, LITERALS = 288, DISTANCES = 32, MAX_BITS = 15 };

struct stream {
    const unsigned char *packed;
    size_t bits_read;
    char *next;
};

/* A canonical Huffman code: how many codes have each length, and their symbols in order. */
struct code {
    uint16_t counts[MAX_BITS + 1];
    uint16_t symbols[LITERALS];
};

static int read_bits(struct stream *s, int count) {
    int value = 0;
    for (int i = 0; i < count; i++, s->bits_read++)
        value |= ((s->packed[s->bits_read / 8] >> (s->bits_read % 8)) & 1) << i;
    return value;
}

static void make_code(struct code *code, const uint8_t *lengths, int symbols) {
    *code = (struct code){0};
    int used = 0;
    for (int length = 1; length <= MAX_BITS; length++)
        for (int symbol = 0; symbol < symbols; symbol++)
            if (lengths[symbol] == length) {
                code->counts[length]++;
                code->symbols[used++] = (uint16_t)symbol;
            }
}

static int read_symbol(struct stream *s, const struct code *code) {
    int shorter = 0;            /* How many codes are shorter than `length`. */
    int rank = read_bits(s, 1); /* Among the codes of `length` bits. */
    for (int length = 1; length < MAX_BITS && rank >= code->counts[length]; length++) {
        shorter += code->counts[length];
        rank = (2 * (rank - code->counts[length])) + read_bits(s, 1);
    }
    return code->symbols[shorter + rank];
}

/* Lengths and distances: after each `group` symbols, a symbol takes one more extra bit. */
static int read_number(struct stream *s, int symbol, int group) {
    if (symbol < 2 * group)
        return symbol;
    const int extra_bits = (symbol / group) - 1;
    return ((group + (symbol % group)) << extra_bits) + read_bits(s, extra_bits);
}

static void make_fixed_codes(struct code *literals, struct code *distances) {
    uint8_t lengths[LITERALS];
    memset(lengths, 8, LITERALS);
    memset(lengths + 144, 9, 256 - 144);
    memset(lengths + 256, 7, 280 - 256);
    make_code(literals, lengths, LITERALS);
    memset(lengths, 5, DISTANCES);
    make_code(distances, lengths, DISTANCES);
}

static void read_codes(struct stream *s, struct code *literals, struct code *distances) {
    enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS, LENGTH_SYMBOLS };
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                  11, 4,  12, 3, 13, 2, 14, 1, 15};
    const int literal_count = 257 + read_bits(s, 5);
    const int distance_count = 1 + read_bits(s, 5);
    const int length_count = 4 + read_bits(s, 4);
    uint8_t lengths[LITERALS + DISTANCES] = {0};
    for (int i = 0; i < length_count; i++)
        lengths[order[i]] = (uint8_t)read_bits(s, 3);
    struct code of_lengths;
    make_code(&of_lengths, lengths, LENGTH_SYMBOLS);

    int length = 0;
    for (int i = 0; i < literal_count + distance_count;) {
        const int symbol = read_symbol(s, &of_lengths);
        const int times = symbol == REPEAT       ? 3 + read_bits(s, 2)
                          : symbol == FEW_ZEROS  ? 3 + read_bits(s, 3)
                          : symbol == MANY_ZEROS ? 11 + read_bits(s, 7)
                                                 : 1;
        if (symbol != REPEAT)
            length = symbol < REPEAT ? symbol : 0;
        memset(lengths + i, length, (size_t)times);
        i += times;
    }
    make_code(literals, lengths, literal_count);
    make_code(distances, lengths + literal_count, distance_count);
}

static void expand_block(struct stream *s, int kind) {
    struct code literals;
    struct code distances;
    if (kind == FIXED_CODES)
        make_fixed_codes(&literals, &distances);
    else
        read_codes(s, &literals, &distances);
    for (int symbol; (symbol = read_symbol(s, &literals)) != END_OF_BLOCK;) {
        if (symbol < END_OF_BLOCK) {
            *s->next++ = (char)symbol;
            continue;
        }
        const int length =
            symbol == LONGEST_COPY ? 258 : 3 + read_number(s, symbol - END_OF_BLOCK - 1, 4);
        const int distance = 1 + read_number(s, read_symbol(s, &distances), 2);
        for (int i = 0; i < length; i++, s->next++)
            *s->next = s->next[-distance];
    }
}

static void copy_block(struct stream *s) {
    s->bits_read = (s->bits_read + 7) / 8 * 8;
    const int length = read_bits(s, 16);
    s->bits_read += 16; /* The length's complement. */
    for (int i = 0; i < length; i++)
        *s->next++ = (char)read_bits(s, 8);
}

void nnpool_inflate(char *text, const unsigned char *packed) {
    struct stream s = {.packed = packed};
    s.next = text;
    for (bool last = false; !last;) {
        last = read_bits(&s, 1);
        const int kind = read_bits(&s, 2);
        if (kind == STORED)
            copy_block(&s);
        else
            expand_block(&s, kind);
    }
}
