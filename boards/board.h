/* What a program may use of the start-up code and the link map. */
#ifndef BOARDS_BOARD_H
#define BOARDS_BOARD_H

extern char board_stack_top[];

/* Handles a fault by exiting with status 70, unless the program defines its own. */
void board_fault(void);

#endif
