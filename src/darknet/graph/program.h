/* A graph with its memory, which can be run. One thread at a time. */
#ifndef TN_DARKNET_GRAPH_PROGRAM_H
#define TN_DARKNET_GRAPH_PROGRAM_H

#include "darknet/graph/store.h"

typedef struct {
    const tn_graph *graph;
    tn_stream *stream;
    uint8_t *regions[TN_REGIONS];
    /* On the host. The first two have graph->result_count floats; the last two are for training. */
    float *results, *deltas;
    uint8_t *noise;
} tn_program;

const char *tn_region_name(tn_region region);

/* Given the graph and the stream. The tables are filled, and the state is zero. */
tenure_status tn_program_allocate(tn_scope *scope, tn_program *program, tenure_error *error);
/* Sets the state to that of `source`, a program of the same graph, or if that is NULL, to zero. */
tenure_status tn_program_set_state(const tn_program *program, const tn_program *source,
                                   tenure_error *error);
/* Chooses the next training pass's dropout masks and crops. */
tenure_status tn_program_draw_noise(const tn_program *program, tn_random *random,
                                    tenure_error *error);

/* From `samples` on the host, to the results. In inference the state moves on. */
tenure_status tn_program_forward(const tn_program *program, const tn_store *store,
                                 const float *input, uint32_t samples, tenure_error *error);
/* Takes the deltas of the results back to the store's, and then moves the state on. */
tenure_status tn_program_backward(const tn_program *program, const tn_store *store,
                                  tenure_error *error);

#endif
