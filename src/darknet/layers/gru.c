/* [gru]: a gated recurrent unit, with six connected children. */
#include "darknet/layers/shared/recurrence.h"
#include "darknet/layers/shared/unit.h"

enum { UPDATE, RESET, CANDIDATE, GATE_COUNT };

typedef struct {
    tn_gate gates[GATE_COUNT];
    tn_activation activation; /* of the candidate */
} gru;

static void declare(tn_declaration *declaration, void *settings) {
    static const char *const input_names[] = {"uz", "ur", "uh"};
    static const char *const state_names[] = {"wz", "wr", "wh"};
    gru *self = settings;
    tn_layer *layer = declaration->layer;
    uint32_t outputs = tn_option_count(declaration, "output", 1);
    bool normalize = tn_option_flag(declaration, "batch_normalize", false);
    self->activation =
        tn_option_flag(declaration, "tanh", false) ? TN_ACTIVATION_TANH : TN_ACTIVATION_SIGMOID;
    layer->output = tn_sample_shape(1, 1, outputs);

    /* pjreddie stores the state's three first, and AlexeyAB the input's. */
    bool states_first = declaration->fork == TENURE_FORK_PJREDDIE;
    for (size_t i = 0; i < 2 * GATE_COUNT; i++) {
        size_t gate = i % GATE_COUNT;
        if ((i < GATE_COUNT) == states_first)
            self->gates[gate].of_state = tn_declare_connected(declaration, state_names[gate],
                                                              layer->output, outputs, normalize);
        else
            self->gates[gate].of_input = tn_declare_connected(declaration, input_names[gate],
                                                              layer->input, outputs, normalize);
    }
}

static tn_value step(tn_recorder *recorder, const tn_layer *layer, tn_value input,
                     tn_value *state) {
    const gru *self = layer->settings;
    tn_value update =
        tn_record_gate(recorder, layer, self->gates[UPDATE], input, *state, TN_ACTIVATION_SIGMOID);
    tn_value reset =
        tn_record_gate(recorder, layer, self->gates[RESET], input, *state, TN_ACTIVATION_SIGMOID);
    tn_value candidate =
        tn_record_gate(recorder, layer, self->gates[CANDIDATE], input,
                       tn_record_product(recorder, reset, *state), self->activation);
    /* update * state + (1 - update) * candidate */
    tn_value gap = tn_record_sum(recorder, *state, 1, candidate, -1, TN_ACTIVATION_NONE);
    *state = tn_record_sum(recorder, candidate, 1, tn_record_product(recorder, update, gap), 1,
                           TN_ACTIVATION_NONE);
    return *state;
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    tn_recurrence recurrence = {{"state"}, layer->output, step};
    return tn_record_recurrence(recorder, layer, input, &recurrence);
}

const tn_layer_type tn_gru_layer = {
    .id = TENURE_LAYER_GRU,
    .sections = {"gru"},
    .settings_size = sizeof(gru),
    .declare = declare,
    .forward = forward,
};
