#include "runtime.h"

#include <stdio.h>

int main(void) { printf("%d calls reached nnpool\n", calls_that_reach_nnpool()); }
