/* Expanding DEFLATE data (RFC 1951), in which the kernels' source takes a third of the room. */
#ifndef NNPOOL_OPENCL_INFLATE_H
#define NNPOOL_OPENCL_INFLATE_H

/* Only for the build's own data: it checks nothing. `text` has room for all that `packed` holds. */
void nnpool_inflate(char *text, const unsigned char *packed);

#endif
