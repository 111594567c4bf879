#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "request.h"

bool command_run(const request *asked, failure *why);
bool command_explain(const request *asked, failure *why);
bool command_bench(const request *asked, failure *why);
bool command_compare(const request *asked, failure *why);
bool command_info(const request *asked, failure *why);

#endif
