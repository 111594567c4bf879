/* The runner must notice a touch just outside a region. A run survives only one fault, so the
 * argument says which side to try. */
#include "platform.h"

#include <string.h>

static void touch(void *byte) {
#if __ARM_ARCH >= 7 || defined(__riscv)
    (void)*(volatile unsigned char *)byte;
#else
    *(volatile unsigned char *)byte = 0;
#endif
}

int main(int argc, char **argv) {
    bool before = argc > 1 && strcmp(argv[1], "before") == 0;
    unsigned char *inside = before ? platform_region(0) : region_end(REGION_COUNT - 1, 1);
    return !platform_survives(touch, inside) ||
           platform_survives(touch, inside + (before ? -1 : 1));
}
