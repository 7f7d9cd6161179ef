#include "darknet/layers/shared/sources.h"

#include <math.h>

static bool resolve(tn_declaration *declaration, const char *key, double number,
                    uint32_t *out_layer) {
    uint32_t here = declaration->layer->index;
    double layer = number < 0 ? here + number : number;
    if (number != floor(number) || fabs(number) > INT32_MAX)
        tn_reject(declaration, key, "%s should be the numbers of layers", key);
    else if (here == 0)
        tn_reject(declaration, key, "%s names layer %d, but no layer comes before this one", key,
                  (int)number);
    else if (layer < 0 || layer >= here)
        tn_reject(declaration, key,
                  "%s names %d, which is not an earlier layer. Those are 0 to %u, or counting "
                  "back, -1 to -%u",
                  key, (int)number, here - 1, here);
    else
        *out_layer = (uint32_t)layer;
    return !tn_declaration_failed(declaration);
}

tn_sources tn_option_sources(tn_declaration *declaration, const char *key) {
    tn_numbers numbers = tn_option_numbers(declaration, key);
    tn_sources sources = {0};
    if (numbers.count == 0)
        tn_reject(declaration, key, "it needs %s=, to name an earlier layer", key);
    if (numbers.count > TN_MAX_SOURCES) {
        tn_reject(declaration, key, "%s may name at most %d layers", key, TN_MAX_SOURCES);
        return sources;
    }
    for (size_t i = 0; i < numbers.count; i++) {
        if (!resolve(declaration, key, numbers.values[i], &sources.layers[i])) return sources;
    }
    sources.count = (uint32_t)numbers.count;
    return sources;
}

const tn_layer *tn_option_source(tn_declaration *declaration, const char *key) {
    tn_sources sources = tn_option_sources(declaration, key);
    if (sources.count > 1) tn_reject(declaration, key, "%s should name one layer", key);
    return sources.count == 1 ? &declaration->layers[sources.layers[0]] : NULL;
}
