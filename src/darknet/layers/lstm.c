/* [lstm]: a long short-term memory, with eight connected children. */
#include "darknet/layers/shared/recurrence.h"
#include "darknet/layers/shared/unit.h"

enum { INPUT, FORGET, OUTPUT, CANDIDATE, GATE_COUNT };
enum { HIDDEN, CELL };

typedef struct {
    tn_gate gates[GATE_COUNT];
} lstm;

static void declare(tn_declaration *declaration, void *settings) {
    static const char *const input_names[] = {"ui", "uf", "uo", "ug"};
    static const char *const state_names[] = {"wi", "wf", "wo", "wg"};
    static const size_t pjreddie_order[] = {INPUT, FORGET, OUTPUT, CANDIDATE};
    static const size_t alexeyab_order[] = {FORGET, INPUT, CANDIDATE, OUTPUT};
    lstm *self = settings;
    tn_layer *layer = declaration->layer;
    uint32_t outputs = tn_option_count(declaration, "output", 1);
    bool normalize = tn_option_flag(declaration, "batch_normalize", false);
    layer->output = tn_sample_shape(1, 1, outputs);

    const size_t *order =
        declaration->fork == TENURE_FORK_PJREDDIE ? pjreddie_order : alexeyab_order;
    for (size_t i = 0; i < GATE_COUNT; i++)
        self->gates[order[i]].of_state = tn_declare_connected(declaration, state_names[order[i]],
                                                              layer->output, outputs, normalize);
    for (size_t i = 0; i < GATE_COUNT; i++)
        self->gates[order[i]].of_input = tn_declare_connected(declaration, input_names[order[i]],
                                                              layer->input, outputs, normalize);
}

static tn_value step(tn_recorder *recorder, const tn_layer *layer, tn_value input,
                     tn_value *states) {
    const lstm *self = layer->settings;
    tn_value gates[GATE_COUNT];
    for (size_t i = 0; i < GATE_COUNT; i++)
        gates[i] = tn_record_gate(recorder, layer, self->gates[i], input, states[HIDDEN],
                                  i == CANDIDATE ? TN_ACTIVATION_TANH : TN_ACTIVATION_SIGMOID);
    tn_value kept = tn_record_product(recorder, gates[FORGET], states[CELL]);
    tn_value added = tn_record_product(recorder, gates[INPUT], gates[CANDIDATE]);
    states[CELL] = tn_record_sum(recorder, kept, 1, added, 1, TN_ACTIVATION_NONE);
    states[HIDDEN] = tn_record_product(
        recorder, gates[OUTPUT], tn_record_activation(recorder, states[CELL], TN_ACTIVATION_TANH));
    return states[HIDDEN];
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    tn_recurrence recurrence = {{[HIDDEN] = "state", [CELL] = "cell"}, layer->output, step};
    return tn_record_recurrence(recorder, layer, input, &recurrence);
}

const tn_layer_type tn_lstm_layer = {
    .id = TENURE_LAYER_LSTM,
    .sections = {"lstm"},
    .settings_size = sizeof(lstm),
    .declare = declare,
    .forward = forward,
};
