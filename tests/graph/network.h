/* A graph whose every tensor is worked out as it is added, by one direct call or a plain copy. */
#ifndef GRAPH_NETWORK_H
#define GRAPH_NETWORK_H

#include "models.h"

enum { MOST_NODES = 32, MOST_SOURCES = 6 };

typedef enum node_kind { INPUT, CONSTANT, POOL, CONCAT } node_kind;

/* A tensor and what makes it. Its number is that of its operand. */
typedef struct node {
    node_kind kind;
    nnpool_desc desc;
    uint32_t sources[MOST_SOURCES];
    int source_count;
    nnpool_operand operand;
    void *data;
    size_t bytes;
    bool is_output;
} node;

typedef struct network {
    rng random;
    int32_t dtype, layout;
    bool open_sizes; /* The model leaves all of its inputs' sizes open. */
    bool is_deep;    /* Drawn with enough channels to be split between threads. */
    int count;
    node nodes[MOST_NODES];
} network;

/* Each returns the new node. `pool` needs only its operator, geometry and output quantisation. */
uint32_t network_source(network *net, node_kind kind, int batch, int channels, int height,
                        int width);
uint32_t network_pool(network *net, uint32_t source, nnpool_desc pool);
uint32_t network_concat(network *net, nnpool_operands sources);

/* A square max of stride 1 that keeps the size. */
nnpool_desc same_max(int32_t window);

/* YOLO's block: an input, joined with its max pools of 5, 9 and 13. */
void network_spp(network *net, int channels, int size);

/* Rich in parallel max pools and nested concatenations. */
void network_draw(network *net);

void network_free(network *net);

/* A finished model, with the operations added in a random order. */
nnpool_model *network_model(network *net);
nnpool_compiled *network_compile(const network *net, const nnpool_model *model, int32_t threads);

/* Returns NONE, or the first output that is wrong. Any thread may call it. */
int network_run(const network *net, nnpool_execution *execution);

/* Builds and compiles, and checks the shapes and two runs. Returns the arena's size. */
size_t assert_network_right(network *net, int32_t threads);

#endif
