/* The optimisers of device/gradients.h. */
#include "cpu/image/kernels.h"
#include "cpu/vector/lanes.h"

static void sgd(const tn_update *operation, size_t first, size_t end) {
    float *values = operation->values + first, *deltas = operation->deltas + first;
    floats decay = f_set(-operation->decay * operation->batch);
    floats rate = f_set(operation->rate / operation->batch), momentum = f_set(operation->momentum);
    EACH_VECTOR(end - first, {
        floats w = load(values + c, n), d = f_fma(w, decay, load(deltas + c, n));
        store(values + c, n, f_fma(d, rate, w));
        store(deltas + c, n, f_multiply(d, momentum));
    });
}

TN_INLINE floats update_moment(float *moment, size_t n, float keep, floats sample) {
    floats moved = f_fma(load(moment, n), f_set(keep), f_multiply(sample, f_set(1 - keep)));
    store(moment, n, moved);
    return moved;
}

static void adam(const tn_update *operation, const float corrections[2], size_t first, size_t end) {
    const tn_update u = *operation;
    floats decay = f_set(-u.decay * u.batch), rate = f_set(u.rate * corrections[0]);
    floats correction = f_set(corrections[1]);
    EACH_VECTOR(end - first, {
        size_t i = first + c;
        floats w = load(u.values + i, n), d = f_fma(w, decay, load(u.deltas + i, n));
        floats m = update_moment(u.first_moments + i, n, u.b1, d);
        floats v = update_moment(u.second_moments + i, n, u.b2, f_multiply(d, d));
        floats spread = f_add(f_root(f_multiply(v, correction)), f_set(u.epsilon));
        store(u.values + i, n, f_fma(f_divide(m, spread), rate, w));
        store(u.deltas + i, n, f_set(0));
    });
}
