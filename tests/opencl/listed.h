/* The benchmark's layers, as a device would be given them. */
#ifndef OPENCL_LISTED_H
#define OPENCL_LISTED_H

#include <nnpool/nnpool.h>

typedef void layer_visitor(const char *name, const nnpool_desc *desc, void *context);

/* Visits each layer of a list in bench/, in each of its types and both layouts, at batch 1 and 32.
 * Exits if the list cannot be read. */
void visit_layers(const char *list, layer_visitor *visit, void *context);

#endif
