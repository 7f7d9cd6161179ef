/* What each activation means, in plain C. vector/activation.h has the fast ones. */
#ifndef TN_CPU_ACTIVATION_H
#define TN_CPU_ACTIVATION_H

#include "device/types.h"

#include <math.h>

#define TN_SELU_SCALE 1.0507f
#define TN_SELU_ALPHA 1.6732f

static inline float tn_activated(float x, tn_activation activation) {
    switch (activation) {
    case TN_ACTIVATION_NONE: break;
    case TN_ACTIVATION_RELU: return x > 0 ? x : 0;
    case TN_ACTIVATION_GELU_ERF: return 0.5f * x * (1 + erff(x * 0.70710678f));
    case TN_ACTIVATION_GELU_TANH:
        return 0.5f * x * (1 + tanhf(0.79788456f * (x + 0.044715f * x * x * x)));
    case TN_ACTIVATION_GELU_SIGMOID: return x / (1 + expf(-1.702f * x));
    case TN_ACTIVATION_SWISH: return x / (1 + expf(-x));
    case TN_ACTIVATION_TANH: return tanhf(x);
    case TN_ACTIVATION_SIGMOID: return 1 / (1 + expf(-x));
    case TN_ACTIVATION_LEAKY: return x > 0 ? x : 0.1f * x;
    case TN_ACTIVATION_RELIE: return x > 0 ? x : 0.01f * x;
    case TN_ACTIVATION_RAMP: return (x > 0 ? x : 0) + 0.1f * x;
    case TN_ACTIVATION_LOGGY: return tanhf(0.5f * x);
    case TN_ACTIVATION_ELU: return x > 0 ? x : expm1f(x);
    case TN_ACTIVATION_SELU: return TN_SELU_SCALE * (x > 0 ? x : TN_SELU_ALPHA * expm1f(x));
    case TN_ACTIVATION_HARDTAN: return x < -1 ? -1 : x > 1 ? 1 : x;
    case TN_ACTIVATION_LHTAN: return x < 0 ? 0.001f * x : x > 1 ? 0.001f * (x - 1) + 1 : x;
    case TN_ACTIVATION_PLSE:
        return x < -4 ? 0.01f * (x + 4) : x > 4 ? 0.01f * (x - 4) + 1 : 0.125f * x + 0.5f;
    case TN_ACTIVATION_STAIR: {
        float step = floorf(0.5f * x), climbed = x - 2 * step;
        return climbed > 1 ? step + (climbed - 1) : step;
    }
    case TN_ACTIVATION_MISH: return x * tanhf(log1pf(expf(x)));
    case TN_ACTIVATION_HARD_MISH: return x > 0 ? x : x < -2 ? 0 : 0.5f * x * x + x;
    case TN_ACTIVATION_RELU6: return x < 0 ? 0 : x > 6 ? 6 : x;
    case TN_ACTIVATION_SIGN: return x > 0 ? 1 : -1;
    }
    return x;
}

#endif
