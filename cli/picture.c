/* PNG files, through libpng. No gamma or colour profile is applied. */
#include "tensor_file.h"

#include <errno.h>
#include <png.h>
#include <string.h>

enum { BEST_DEFLATE_RATIO = 1032, MAX_CHANNELS = 4, MAX_SIDE = 1 << 24 };

static void on_error(png_structp png, png_const_charp message) {
    failure_set(png_get_error_ptr(png), STATUS_FAILED, "PNG error: %s", message);
    png_longjmp(png, 1);
}

/* Warnings are about chunks that hold no pixels. */
static void on_warning(png_structp png, png_const_charp message) { (void)png, (void)message; }

/* libpng's own reader and writer say no more than "Read Error" and "Write Error". */
static void read_bytes(png_structp png, png_bytep to, size_t bytes) {
    if (!read_exactly(png_get_io_ptr(png), to, bytes, "picture", png_get_error_ptr(png)))
        png_longjmp(png, 1);
}

static void write_bytes(png_structp png, png_bytep from, size_t bytes) {
    if (fwrite(from, 1, bytes, png_get_io_ptr(png)) == bytes)
        return;
    failure_set(png_get_error_ptr(png), STATUS_FAILED, "%s", strerror(errno));
    png_longjmp(png, 1);
}

/* It affects 16-bit samples only, and must follow the header. */
static void use_native_byte_order(png_structp png) {
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        png_set_swap(png);
}

static png_bytep row_of(const tensor *picture, int64_t y) {
    return (png_bytep)picture->data + (size_t)y * (picture->bytes / (size_t)picture->shape[0]);
}

static bool decode(png_structp png, png_infop info, uint64_t size, tensor *picture, failure *why) {
    /* Skips every chunk that holds no pixels, as text may unpack to gigabytes. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    int64_t height = png_get_image_height(png, info);
    int64_t width = png_get_image_width(png, info);
    if (height > MAX_SIDE || width > MAX_SIDE)
        return FAIL(why, STATUS_FAILED, "%lld rows of %lld pixels: the limit is %d pixels a side",
                    (long long)height, (long long)width, MAX_SIDE);
    if ((uint64_t)height * png_get_rowbytes(png, info) / BEST_DEFLATE_RATIO > size)
        return FAIL(why, STATUS_FAILED, "truncated: too short for %lld rows of %lld pixels",
                    (long long)height, (long long)width);

    png_set_expand(png); /* a palette to colours, tRNS to alpha, and few bits to eight */
    use_native_byte_order(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    int channels = png_get_channels(png, info);
    *picture = (tensor){
        .dtype = png_get_bit_depth(png, info) == 16 ? NNPOOL_U16 : NNPOOL_U8,
        .rank = channels == 1 ? 2 : 3,
        .shape = {height, width, channels},
        .axes = channels == 1 ? "hw" : "hwc",
    };
    if (!tensor_allocate(picture, why))
        return false;
    for (int pass = 0; pass < passes; pass++)
        for (int64_t y = 0; y < height; y++)
            png_read_row(png, row_of(picture, y), NULL);
    png_read_end(png, NULL);
    return true;
}

static bool encode(png_structp png, png_infop info, const tensor *picture) {
    static const int colour_types[MAX_CHANNELS] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                                   PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_IHDR(png, info, (png_uint_32)picture->shape[1], (png_uint_32)picture->shape[0],
                 8 * (int)type_bytes(picture->dtype), colour_types[picture->shape[2] - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    use_native_byte_order(png);
    for (int64_t y = 0; y < picture->shape[0]; y++)
        png_write_row(png, row_of(picture, y));
    png_write_end(png, NULL);
    return true;
}

/* libpng reports an error by a longjmp() to these two functions. They have no local state that the
 * jump could leave undefined. */

static bool try_decode(png_structp png, png_infop info, uint64_t size, tensor *picture) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return decode(png, info, size, picture, png_get_error_ptr(png));
}

static bool try_encode(png_structp png, png_infop info, const tensor *picture) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return encode(png, info, picture);
}

static bool prepare(png_structp png, png_infop info, failure *why) {
    if (!info)
        return FAIL(why, STATUS_FAILED, "not enough memory for libpng");
    png_set_user_limits(png, PNG_UINT_31_MAX,
                        PNG_UINT_31_MAX); /* MAX_SIDE has a clearer message. */
    return true;
}

bool picture_read(FILE *file, uint64_t size, tensor *picture, failure *why) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, why, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, file, read_bytes);
    png_set_sig_bytes(png, 8);
    bool done = prepare(png, info, why) && try_decode(png, info, size, picture);
    png_destroy_read_struct(&png, &info, NULL);
    return done;
}

bool picture_write(FILE *file, tensor *picture, failure *why) {
    if (!tensor_arrange(picture, "hwc", why))
        return false;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, why, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, file, write_bytes, NULL);
    bool done = prepare(png, info, why) && try_encode(png, info, picture);
    png_destroy_write_struct(&png, &info);
    return done;
}

static bool misfit(const char *holds, int64_t actual, failure *why) {
    return FAIL(why, STATUS_INVALID, "a PNG holds %s, not %lld; write a .npy file", holds,
                (long long)actual);
}

bool picture_fits(const tensor *picture, failure *why) {
    if (picture->dtype != NNPOOL_U8 && picture->dtype != NNPOOL_U16)
        return FAIL(why, STATUS_INVALID, "a PNG holds u8 or u16, not %s; write a .npy file",
                    type_name(picture->dtype));
    if (!strchr(picture->axes, 'h') || strchr(picture->axes, 'd'))
        return misfit("2 spatial axes", strchr(picture->axes, 'd') ? 3 : 1, why);
    if (tensor_extent(picture, 'n') != 1)
        return misfit("a batch of 1", tensor_extent(picture, 'n'), why);
    int64_t channels = tensor_extent(picture, 'c');
    if (channels < 1 || channels > MAX_CHANNELS)
        return misfit("1 to 4 channels", channels, why);
    for (int i = 0; i < picture->rank; i++)
        if (picture->shape[i] > MAX_SIDE)
            return misfit("up to 2^24 pixels a side", picture->shape[i], why);
    return true;
}
