/* A job on an OpenCL device. */
#ifndef CLI_DEVICE_H
#define CLI_DEVICE_H

#include "job.h"

/* Opens the device, and makes the plan for the job's descriptor. */
bool device_plan(job *work, const request *asked, failure *why);

/* Makes a driver's text safe in JSON and on a terminal. */
const char *plain_text(char *text);

#endif
