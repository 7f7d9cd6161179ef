#include "darknet/train/schedule.h"

#include "base/random.h"
#include "base/size.h"

#include <math.h>

static double after_steps(const tn_regimen *regimen, double iteration) {
    double factor = 1;
    size_t count = tn_min(regimen->steps.count, regimen->scales.count);
    for (size_t i = 0; i < count && regimen->steps.values[i] <= iteration; i++)
        factor *= regimen->scales.values[i];
    return factor;
}

static double with_warm_restarts(const tn_regimen *regimen, uint64_t iteration) {
    uint64_t cycle = regimen->sgdr_cycle ? regimen->sgdr_cycle : tn_max(regimen->max_batches, 1);
    /* A cycle's last iteration is at its lowest rate. */
    if (regimen->sgdr_mult <= 1 && iteration > 0) iteration = (iteration - 1) % cycle + 1;
    for (; iteration > cycle; cycle = tn_size_multiply(cycle, regimen->sgdr_mult))
        iteration -= cycle;
    double height = (1 + cos(acos(-1) * (double)iteration / (double)cycle)) / 2;
    return regimen->learning_rate_min +
           (regimen->learning_rate - regimen->learning_rate_min) * height;
}

double tn_learning_rate(const tn_regimen *regimen, uint64_t iteration, uint64_t seed) {
    double rate = regimen->learning_rate, t = (double)iteration;
    if (iteration < regimen->burn_in) return rate * pow(t / regimen->burn_in, regimen->power);
    switch (regimen->policy) {
    case TN_POLICY_CONSTANT: break;
    case TN_POLICY_STEPS: return rate * after_steps(regimen, t);
    case TN_POLICY_STEP: return rate * pow(regimen->scale, floor(t / fmax(regimen->step, 1)));
    case TN_POLICY_EXP: return rate * pow(regimen->gamma, t);
    case TN_POLICY_POLY:
        return rate * pow(fmax(1 - t / fmax(regimen->max_batches, 1), 0), regimen->power);
    case TN_POLICY_SIGMOID: return rate / (1 + exp(regimen->gamma * (t - regimen->step)));
    case TN_POLICY_RANDOM: {
        tn_random random = {tn_hash(tn_bytes_of("rate"), seed) ^ iteration};
        return rate * pow(tn_random_between(&random, 0, 1), regimen->power);
    }
    case TN_POLICY_SGDR: return with_warm_restarts(regimen, iteration);
    }
    return rate;
}
