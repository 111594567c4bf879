/* Expanding the embedded source, against zlib. */
#include "opencl/source.h"

#include "support.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

enum { MOST_BYTES = 200000, RAW_DEFLATE = -15 };

/* Noise, and copies of any length from any distance. */
static void fill_with_echoes(unsigned char *text, int length, rng *random) {
    const int symbols = 1 << between(random, 0, 8);
    for (int at = 0; at < length;) {
        const int distance = between(random, 1, 1 << between(random, 0, 15));
        const bool copies = distance <= at && between(random, 0, 1);
        for (int run = between(random, 1, 1 << between(random, 0, 9)); run && at < length; run--) {
            text[at] =
                copies ? text[at - distance] : (unsigned char)between(random, 0, symbols - 1);
            at++;
        }
    }
}

static void every_kind_of_block_is_expanded(void **state) {
    (void)state;
    static unsigned char text[MOST_BYTES];
    static unsigned char packed[2 * MOST_BYTES];
    static char expanded[MOST_BYTES + 1];
    rng random = {1};
    for (int i = 0; i < 90; i++) {
        const int length = between(&random, 0, i % 2 ? MOST_BYTES : 100);
        fill_with_echoes(text, length, &random);
        z_stream z = {.next_in = text,
                      .avail_in = (uInt)length,
                      .next_out = packed,
                      .avail_out = sizeof packed};
        const int level = i % 3 ? Z_BEST_COMPRESSION : Z_NO_COMPRESSION;
        const int strategy = i % 3 == 1 ? Z_FIXED : Z_DEFAULT_STRATEGY;
        assert_int_equal(deflateInit2(&z, level, Z_DEFLATED, RAW_DEFLATE, 8, strategy), Z_OK);
        assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
        deflateEnd(&z);
        memset(expanded, UNTOUCHED, sizeof expanded);
        nnpool_inflate(expanded, packed);
        assert_memory_equal(expanded, text, (size_t)length);
        assert_untouched(expanded + length, 1);
    }
}

static void the_embedded_source_is_what_the_build_packed(void **state) {
    (void)state;
    static char written[4 * MOST_BYTES];
    const int file = open(SOURCE_TEXT, O_RDONLY);
    assert_in_range(read(file, written, sizeof written), 1, sizeof written - 1);
    close(file);
    char *text = unpack_source();
    assert_string_equal(text, written);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_block_is_expanded),
        cmocka_unit_test(the_embedded_source_is_what_the_build_packed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
