/* A strip of windows times one panel. */
#include "cpu/vector/convolution/tile.h"

TN_INLINE void multiply_tile(const tn_strip *strip, size_t first, const float *weights,
                             const tn_destination *to, size_t vectors, size_t pixels) {
    floats sums[TILE_VECTORS];
    TN_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        floats bias = load_bias(to, v * LANES);
        TN_UNROLL
        for (size_t pixel = 0; pixel < pixels; pixel++) sums[pixel * vectors + v] = bias;
    }
    const size_t step = strip->pixel_step;
    const float *window = strip->input + first * step;
    /* No count is zero, and saying so keeps the sums in the same registers throughout. */
    size_t row = 0;
    do {
        size_t run = 0;
        do {
            const float *values = window + row * strip->row_step + run * strip->run_step;
            const float *end = values + strip->depth;
            do {
                add_products(sums, pixels, vectors, values, step, weights);
                weights += vectors * LANES;
            } while (++values != end);
        } while (++run < strip->runs);
    } while (++row < strip->rows);
    finish(sums, pixels, vectors, to, first);
}

TN_INLINE void multiply_strip(const tn_strip *strip, const float *panel, const tn_destination *to,
                              size_t vectors) {
    for (size_t first = 0; first < strip->pixels; first += TN_STRIP_TILE)
        WITH_PIXELS(strip->pixels - first, multiply_tile, strip, first, panel, to, vectors)
}

static void multiply(const tn_strip *strip, const float *panel, const tn_destination *destination) {
    WITH_VECTORS(destination->width, multiply_strip, strip, panel, destination)
}
