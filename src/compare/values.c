/* Single values of any type, as doubles. */
#include "compare/parts.h"

double nnpool_value_at(const void *values, int64_t i, int dtype) {
    const char *at = (const char *)values + (i * dtype_bytes(dtype));
    return is_integer(dtype) ? load_code(at, dtype) : load_real(at, dtype);
}

double nnpool_rounded_to(int dtype, double value) {
    _Alignas(double) char stored[sizeof(double)];
    store_real(stored, value, dtype);
    return load_real(stored, dtype);
}

double nnpool_unrounded(const struct finish *finish, double exact) {
    const double value = (exact * scale_ratio(finish)) + finish->out.zero_point;
    return clamped(value, finish->low_code, finish->high_code);
}
