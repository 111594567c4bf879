/* What keeps a float32 sum within the error that the library promises. */
#ifndef NNPOOL_FLOAT_CHAIN_H
#define NNPOOL_FLOAT_CHAIN_H

/* The most additions between a tap and the sum. Each errs by up to 2^-24 of the taps' magnitudes,
 * and so many leave room under 1e-5 for the finish. */
enum { LONGEST_FLOAT_CHAIN = 160 };

#endif
