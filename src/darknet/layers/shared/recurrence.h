/* What the recurrent layers share. */
#ifndef TN_DARKNET_LAYERS_SHARED_RECURRENCE_H
#define TN_DARKNET_LAYERS_SHARED_RECURRENCE_H

#include "darknet/layers/layer_type.h"

enum { TN_MAX_STATES = 2 };

typedef struct {
    const char *state_names[TN_MAX_STATES]; /* NULL past the last */
    tn_shape state;                         /* of one sample */
    /* One moment: replaces the states, and returns the output. */
    tn_value (*step)(tn_recorder *recorder, const tn_layer *layer, tn_value input,
                     tn_value *states);
} tn_recurrence;

/* Records a step for each moment of the batch, and carries the states on to the next run. */
tn_value tn_record_recurrence(tn_recorder *recorder, const tn_layer *layer, tn_value input,
                              const tn_recurrence *recurrence);

/* A gate of a [gru] or an [lstm]: two connected children, Darknet's U and W. */
typedef struct {
    uint32_t of_input, of_state;
} tn_gate;

tn_value tn_record_gate(tn_recorder *recorder, const tn_layer *layer, tn_gate gate, tn_value input,
                        tn_value state, tn_activation activation);

/* An [rnn] or a [crnn]: state = input(x) + self(state), and then y = output(state). */
typedef struct {
    uint32_t input, self, output; /* units */
    tn_activation activation, self_activation;
    bool shortcut; /* the old state is added too */
    tn_shape state;
} tn_simple_cell;

/* The forward pass of a type whose settings are a tn_simple_cell. */
tn_value tn_simple_cell_forward(tn_recorder *recorder, const tn_layer *layer, tn_value input);

#endif
