/* The header of a .npy file: a Python literal such as
 * {'descr': '<f4', 'fortran_order': False, 'shape': (1, 8, 8, 3), } */
#ifndef CLI_NPY_HEADER_H
#define CLI_NPY_HEADER_H

#include "failure.h"

#include <nnpool/nnpool.h>

enum { NPY_MAX_STRING = 32 };

typedef struct {
    char descr[NPY_MAX_STRING];
    bool fortran_order;
    int rank;
    int64_t shape[NNPOOL_MAX_RANK];
} npy_header;

bool npy_parse_header(const char *text, npy_header *header, failure *why);

#endif
