/* [contrastive] acts only in training, which Tenure does not do for it. It passes on its input, the
 * embeddings, where Darknet leaves zeros. */
#include "darknet/layers/layer_type.h"

static void declare(tn_declaration *declaration, void *settings) {
    (void)settings;
    tn_options_ignore(declaration, "classes yolo_layer temperature cls_normalizer max_delta "
                                   "contrastive_neg_max");
    if (declaration->training)
        tn_reject(declaration, NULL,
                  "Tenure can run a [contrastive] layer but not train one; remove it to train the "
                  "rest of the network");
}

static tn_value forward(tn_recorder *recorder, const tn_layer *layer, tn_value input) {
    (void)recorder;
    (void)layer;
    return input;
}

const tn_layer_type tn_contrastive_layer = {
    .id = TENURE_LAYER_CONTRASTIVE,
    .sections = {"contrastive"},
    .only_in = TENURE_FORK_ALEXEYAB,
    .declare = declare,
    .forward = forward,
};
