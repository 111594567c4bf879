#ifndef LINKS_RUNTIME_H
#define LINKS_RUNTIME_H

/* What the stand-ins for CMSIS-NN return. nnpool never does. */
enum { NOT_NNPOOL = -1 };

#define STAND_IN(name)                                                                             \
    int name(void);                                                                                \
    int name(void) { return NOT_NNPOOL; }

/* Calls each function of the drop-in once, and counts those that nnpool answered. */
int calls_that_reach_nnpool(void);

#endif
