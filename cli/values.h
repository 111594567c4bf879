/* The forms that a flag's value takes. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "request.h"

value_parser parse_switch;  /* sets a bool */
value_parser parse_text;    /* kept as it is */
value_parser parse_name;    /* avg */
value_parser parse_count;   /* 4 */
value_parser parse_real;    /* 2.5 */
value_parser parse_list;    /* 3, 3x2 or 3,2 */
value_parser parse_quant;   /* 0.5,-128 */
value_parser parse_pad;     /* same, 1, 1x2 or 0:1x0:1 */
value_parser parse_divisor; /* padded or 9 */
value_parser parse_clamp;   /* -1:inf */
value_parser parse_layout;
value_parser parse_device;
value_parser parse_workspace_limit;

#endif
