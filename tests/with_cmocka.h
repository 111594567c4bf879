#ifndef TESTS_WITH_CMOCKA_H
#define TESTS_WITH_CMOCKA_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h> /* Needs the four above. */

#endif
