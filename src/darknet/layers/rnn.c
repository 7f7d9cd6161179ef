/* [rnn]: a state and three connected children. */
#include "darknet/layers/shared/activation.h"
#include "darknet/layers/shared/recurrence.h"
#include "darknet/layers/shared/unit.h"

static void declare(tn_declaration *declaration, void *settings) {
    tn_simple_cell *cell = settings;
    tn_layer *layer = declaration->layer;
    uint32_t outputs = tn_option_count(declaration, "output", 1);
    bool has_own_size = declaration->fork == TENURE_FORK_ALEXEYAB;
    uint32_t hidden = tn_option_count(declaration, "hidden", has_own_size ? 1 : outputs);
    if (!has_own_size && hidden != outputs) {
        tn_warn(declaration, "hidden",
                "hidden=%u is ignored: in pjreddie's fork the state is as large as the output",
                hidden);
        hidden = outputs;
    }
    cell->state = tn_sample_shape(1, 1, hidden);
    layer->output = tn_sample_shape(1, 1, outputs);

    cell->activation = tn_option_activation(declaration, TN_ACTIVATION_SIGMOID);
    const tn_activation by_logistic[] = {cell->activation, TN_ACTIVATION_SIGMOID,
                                         TN_ACTIVATION_LOGGY};
    cell->self_activation = by_logistic[tn_option_integer(declaration, "logistic", 0, 0, 2)];
    cell->shortcut = tn_option_flag(declaration, "shortcut", false);

    bool normalize = tn_option_flag(declaration, "batch_normalize", false);
    cell->input = tn_declare_connected(declaration, "input", layer->input, hidden, normalize);
    cell->self = tn_declare_connected(declaration, "self", cell->state, hidden, normalize);
    cell->output = tn_declare_connected(declaration, "output", cell->state, outputs, normalize);
}

const tn_layer_type tn_rnn_layer = {
    .id = TENURE_LAYER_RNN,
    .sections = {"rnn"},
    .settings_size = sizeof(tn_simple_cell),
    .declare = declare,
    .forward = tn_simple_cell_forward,
};
