/* Adds up what outputs send back to their taps. Each row of the input has one task, which collects
 * its own shares, so no two write to one place. */
#include "cpu/filter_gradient/parts.h"

typedef struct {
    const tn_filter_gradient_kernels *kernels;
    const tn_shares *shares;
    size_t first_row, rows; /* of the input, that the shares reach */
} collection;

static void collect_taps(const collection *work, size_t sample, size_t row, size_t y, size_t i) {
    const tn_shares *shares = work->shares;
    const tn_window window = shares->window;
    const tn_image *input = &shares->input;
    size_t channels = input->shape.channels / shares->groups;
    for (size_t j = 0; j < window.width; j++) {
        tn_run inside =
            tn_columns_inside(window, j, input->shape.width, shares->shares.shape.width);
        if (inside.count == 0) continue;
        float *sums = tn_pixel_at(input, sample, row, tn_tap_column(window, inside.first, j));
        const float *sent = tn_pixel_at(&shares->shares, sample, y, inside.first);
        for (size_t group = 0; group < shares->groups; group++) {
            size_t place = (group * tn_taps(window) + i * window.width + j) * channels;
            tn_pixel_pairs pairs = {.first = sums + group * channels,
                                    .second = shares->gains ? sent : sent + place,
                                    .first_step = window.stride_x * input->stride,
                                    .second_step = shares->shares.stride,
                                    .pixels = inside.count,
                                    .channels = channels};
            work->kernels->add_pixels(&pairs, shares->gains ? shares->gains + place : NULL);
        }
    }
}

static void collect_row(const void *context, size_t index, size_t member) {
    (void)member;
    const collection *work = context;
    const tn_shares *shares = work->shares;
    const tn_window window = shares->window;
    size_t row = work->first_row + index % work->rows;
    for (size_t i = 0; i < window.height && i * window.dilation <= row + window.top; i++) {
        size_t start = row + window.top - i * window.dilation;
        size_t y = start / window.stride_y - shares->first_row;
        if (start % window.stride_y == 0 && y < shares->shares.shape.height)
            collect_taps(work, index / work->rows, row, y, i);
    }
}

void tn_add_shares(tn_cpu_stream *stream, const tn_shares *shares) {
    const tn_window window = shares->window;
    const tn_shape sent = shares->shares.shape;
    /* Counted from the top of the padding. */
    size_t first = tn_max(shares->first_row * window.stride_y, window.top);
    size_t end = tn_min((shares->first_row + sent.height - 1) * window.stride_y +
                            (size_t)(window.height - 1) * window.dilation + 1,
                        (size_t)shares->input.shape.height + window.top);
    if (end <= first) return;
    collection work = {stream->kernels->filter_gradient, shares, first - window.top, end - first};
    tn_share_out(stream, sent.batch * work.rows,
                 tn_shape_pixels(sent) * tn_taps(window) * shares->input.shape.channels,
                 collect_row, &work);
}
