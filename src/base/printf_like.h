/* Has the compiler check a function's arguments against its format. */
#ifndef NNPOOL_PRINTF_LIKE_H
#define NNPOOL_PRINTF_LIKE_H

#include <stdio.h>

/* To MinGW's GCC, "printf" means Microsoft's old one, and not the C99 one that <stdio.h> gives. */
#ifdef __MINGW_PRINTF_FORMAT
#define PRINTF_LIKE(text, first) __attribute__((format(__MINGW_PRINTF_FORMAT, text, first)))
#else
#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#endif

#endif
