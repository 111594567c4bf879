/* What keeps a float32 sum within the error that the library promises. */
#ifndef NNPOOL_FLOAT_CHAIN_H
#define NNPOOL_FLOAT_CHAIN_H

/* The most additions between a tap and the sum. Each errs by up to 2^-24 of the taps' summed
 * magnitudes, so this many stay under 1e-5 with room left for the finish. */
enum { LONGEST_FLOAT_CHAIN = 160 };

#endif
