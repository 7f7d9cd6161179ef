/* Choices that model descriptions and devices both name. The packed cache stores these values. */
#ifndef TN_DEVICE_TYPES_H
#define TN_DEVICE_TYPES_H

typedef enum {
    TN_ACTIVATION_NONE = 0,
    TN_ACTIVATION_RELU = 1,
    TN_ACTIVATION_GELU_ERF = 2,
    TN_ACTIVATION_GELU_TANH = 3,
    TN_ACTIVATION_GELU_SIGMOID = 4,
    TN_ACTIVATION_SWISH = 5,
    TN_ACTIVATION_TANH = 6,
    TN_ACTIVATION_SIGMOID = 7
} tn_activation;

typedef enum {
    TN_WEIGHTS_F32 = 0,
    TN_WEIGHTS_INT8 = 1,
    TN_WEIGHTS_INT4 = 2,
    TN_WEIGHTS_INT8_TABLE = 3 /* for looking up single rows; never multiplied whole */
} tn_weight_type;

#endif
