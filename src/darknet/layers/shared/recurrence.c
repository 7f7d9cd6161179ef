#include "darknet/layers/shared/recurrence.h"

tn_value tn_record_recurrence(tn_recorder *recorder, const tn_layer *layer, tn_value input,
                              const tn_recurrence *recurrence) {
    uint32_t steps = tn_time_steps(recorder);
    tn_shape shape = recurrence->state;
    shape.batch = tn_shape_of(recorder, input).batch / steps;
    tn_value kept[TN_MAX_STATES], states[TN_MAX_STATES];
    size_t count = 0;
    for (; count < TN_MAX_STATES && recurrence->state_names[count]; count++)
        states[count] = kept[count] =
            tn_record_state(recorder, recurrence->state_names[count], shape);

    for (uint32_t step = 0; step < steps; step++) {
        tn_value moment = tn_record_samples(recorder, input, step * shape.batch, shape.batch);
        tn_record_part(recorder, recurrence->step(recorder, layer, moment, states));
    }
    for (size_t i = 0; i < count; i++) tn_record_carry(recorder, kept[i], states[i]);
    return tn_record_join_samples(recorder);
}

tn_value tn_record_gate(tn_recorder *recorder, const tn_layer *layer, tn_gate gate, tn_value input,
                        tn_value state, tn_activation activation) {
    tn_value of_input =
        tn_record_unit(recorder, gate.of_input, input, TN_ACTIVATION_NONE, layer->output);
    tn_value of_state =
        tn_record_unit(recorder, gate.of_state, state, TN_ACTIVATION_NONE, layer->output);
    return tn_record_sum(recorder, of_input, 1, of_state, 1, activation);
}

static tn_value step_simple_cell(tn_recorder *recorder, const tn_layer *layer, tn_value input,
                                 tn_value *state) {
    const tn_simple_cell *cell = layer->settings;
    tn_value of_input = tn_record_unit(recorder, cell->input, input, cell->activation, cell->state);
    tn_value of_state =
        tn_record_unit(recorder, cell->self, *state, cell->self_activation, cell->state);
    tn_value sum = tn_record_sum(recorder, of_input, 1, of_state, 1, TN_ACTIVATION_NONE);
    *state = cell->shortcut ? tn_record_sum(recorder, sum, 1, *state, 1, TN_ACTIVATION_NONE) : sum;
    return tn_record_unit(recorder, cell->output, *state, cell->activation, layer->output);
}

tn_value tn_simple_cell_forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    const tn_simple_cell *cell = layer->settings;
    tn_recurrence recurrence = {{"state"}, cell->state, step_simple_cell};
    return tn_record_recurrence(recorder, layer, input, &recurrence);
}
