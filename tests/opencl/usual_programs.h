/* A device's compiler takes seconds over each program, and there are hundreds. Everyday runs keep
 * to a few, which between them have every type, operator and form of loop. */
#ifndef OPENCL_USUAL_PROGRAMS_H
#define OPENCL_USUAL_PROGRAMS_H

#include <nnpool/opencl.h>

enum { USUAL_PROGRAMS = 22, UNUSUAL = -1, NO_PROGRAM = -2 };

/* Which of them a CPU device would build for this plan; or UNUSUAL; or NO_PROGRAM, if the
 * plan would be refused. Builds nothing. */
int usual_program(nnpool_opencl *opencl, const nnpool_desc *desc, const nnpool_options *options);

/* From now on plans divide in software, and only programs that test this are usual. */
void pretend_inexact_division(nnpool_opencl *opencl);

#endif
