#include "darknet/layers/shared/activation.h"

#include "base/spelling.h"

static const struct {
    const char *name;
    tn_any_activation activation;
    bool only_alexeyab;
} activations[] = {
    {"linear", {.each = TN_ACTIVATION_NONE}, false},
    {"leaky", {.each = TN_ACTIVATION_LEAKY}, false},
    {"logistic", {.each = TN_ACTIVATION_SIGMOID}, false},
    {"relu", {.each = TN_ACTIVATION_RELU}, false},
    {"tanh", {.each = TN_ACTIVATION_TANH}, false},
    {"relie", {.each = TN_ACTIVATION_RELIE}, false},
    {"ramp", {.each = TN_ACTIVATION_RAMP}, false},
    {"loggy", {.each = TN_ACTIVATION_LOGGY}, false},
    {"elu", {.each = TN_ACTIVATION_ELU}, false},
    {"selu", {.each = TN_ACTIVATION_SELU}, false},
    {"hardtan", {.each = TN_ACTIVATION_HARDTAN}, false},
    {"lhtan", {.each = TN_ACTIVATION_LHTAN}, false},
    {"plse", {.each = TN_ACTIVATION_PLSE}, false},
    {"stair", {.each = TN_ACTIVATION_STAIR}, false},
    {"swish", {.each = TN_ACTIVATION_SWISH}, true},
    {"mish", {.each = TN_ACTIVATION_MISH}, true},
    {"hard_mish", {.each = TN_ACTIVATION_HARD_MISH}, true},
    {"gelu", {.each = TN_ACTIVATION_GELU_TANH}, true},
    {"revleaky", {.each = TN_ACTIVATION_LEAKY}, true},
    {"relu6", {.each = TN_ACTIVATION_RELU6}, true},
    {"normalize_channels", {.is_across = true, .across = TN_ACROSS_SHARE}, true},
    {"normalize_channels_softmax", {.is_across = true, .across = TN_ACROSS_EXP_SHARE}, true},
    {"normalize_channels_softmax_maxval",
     {.is_across = true, .across = TN_ACROSS_PEAK_EXP_SHARE},
     true},
};

tn_any_activation tn_option_any_activation(tn_declaration *declaration, tn_activation otherwise) {
    if (!tn_option(declaration, "activation")) return (tn_any_activation){.each = otherwise};
    const char *names[TN_COUNT(activations) + 1] = {0};
    for (size_t i = 0; i < TN_COUNT(activations); i++) names[i] = activations[i].name;
    return activations[tn_option_choice(declaration, "activation", names)].activation;
}

tn_activation tn_option_activation(tn_declaration *declaration, tn_activation otherwise) {
    tn_any_activation activation = tn_option_any_activation(declaration, otherwise);
    if (activation.is_across)
        tn_reject(declaration, "activation", "only a [convolutional] can have this activation");
    return activation.each;
}

bool tn_activation_is_alexeyabs(const char *name) {
    for (size_t i = 0; i < TN_COUNT(activations); i++) {
        if (tn_same_spelling(tn_bytes_of(name), tn_bytes_of(activations[i].name)))
            return activations[i].only_alexeyab;
    }
    return false;
}
