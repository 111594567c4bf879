/* From the files that a command line names to a job's tensors. Failures name the file. */
#ifndef CLI_LOAD_H
#define CLI_LOAD_H

#include "job.h"

/* Reads the input into a zeroed job, plans it, and reads unpool's indices. */
bool load_job(job *work, const request *asked, failure *why);

/* Reads --expected, in the type and axes of the job's output. Its sizes may be any. */
bool load_expected(const job *work, const request *asked, tensor *expected, failure *why);

/* Reads --indices of a max or min into the job. They have the shape of `expected`, if it has data.
 */
bool load_expected_indices(job *work, const request *asked, const tensor *expected, failure *why);

#endif
