/* A small network for every layer type, and ways to drive one. */
#ifndef TESTS_UNIT_API_ZOO_H
#define TESTS_UNIT_API_ZOO_H

#include "session.h"

enum { MOST_VALUES = 8192, LAYER_TYPES = TENURE_LAYER_CONTRASTIVE };

typedef struct {
    const char
        *layers; /* they follow a convolution to 4 channels; "BN" turns batch norm on or off */
    tenure_fork fork;
    bool one_size, cannot_learn;
} specimen;

extern const specimen specimens[];
extern const size_t specimen_count;

/* Writes the cfg, for 8 by 8 by 3 inputs, and returns its path. */
const char *write_cfg(const char *layers, bool batch_norm, bool adam);
/* With weights at random if `weights` is NULL, and a batch of 2. */
tenure_status open_network(session *open, const char *cfg, const char *weights, tenure_fork fork,
                           uint32_t flags, tenure_network **out_network, tenure_error *error);

typedef struct {
    float values[MOST_VALUES];
    size_t count;
} tensor;

tenure_network_info info_of(tenure_network *network);
/* Both make their inputs from `seed`. Each sample's depend on seed + its number alone. */
tenure_status run_network(tenure_network *network, uint64_t seed, uint32_t samples, tensor *output,
                          tenure_error *error);
tenure_status teach_network(tenure_network *network, uint64_t seed, tenure_error *error);

bool same_tensor(const tensor *a, const tensor *b);

#endif
