/* Chooses the products that each kind of filter needs. A transposed filter is a shared one with its
 * two images exchanged, and the same weights in the same order. */
#include "cpu/filter_gradient/parts.h"

#include <string.h>

const void *tn_pack_for_now(tn_cpu_stream *stream, const tn_filter *filter, const float *weights) {
    if (!tn_cpu_reserve(stream, &stream->packed_filter, tn_cpu_packed_bytes(stream, filter)))
        return NULL;
    tn_cpu_pack_filter(stream, &(tn_pack_filter){*filter, weights, stream->packed_filter.data});
    return stream->failure.status == TENURE_OK ? stream->packed_filter.data : NULL;
}

void tn_apply_filter(tn_cpu_stream *stream, const tn_convolve *operation, bool accumulate) {
    tn_convolve packed = {.filter = operation->filter,
                          .residual = accumulate ? operation->output : (tn_image){0},
                          .input = operation->input,
                          .output = operation->output};
    packed.packed = tn_pack_for_now(stream, &packed.filter, operation->weights);
    if (packed.packed) tn_cpu_convolve_packed(stream, &packed);
}

static tn_convolve as_shared(const tn_convolve *forward, tn_image input, tn_image output) {
    tn_convolve shared = {
        .filter = forward->filter, .weights = forward->weights, .input = input, .output = output};
    if (forward->filter.kind == TN_FILTER_TRANSPOSED) {
        shared.filter.kind = TN_FILTER_SHARED;
        shared.filter.inputs = forward->filter.outputs;
        shared.filter.outputs = forward->filter.inputs;
        shared.input = output;
        shared.output = input;
    }
    return shared;
}

static void clear_row(const void *context, size_t row, size_t member) {
    (void)member;
    const tn_image *image = context;
    for (size_t x = 0; x < image->shape.width; x++)
        memset(tn_pixel_at(image, 0, row, x), 0, image->shape.channels * sizeof(float));
}

void tn_cpu_convolve_plain(tn_cpu_stream *stream, const tn_convolve *operation) {
    if (operation->filter.kind == TN_FILTER_UNSHARED) {
        tn_apply_unshared(stream, operation);
    } else if (operation->filter.kind == TN_FILTER_SHARED) {
        tn_apply_filter(stream, operation, false);
    } else {
        tn_shape shape = operation->output.shape;
        tn_share_out(stream, (size_t)shape.batch * shape.height, tn_shape_size(shape), clear_row,
                     &operation->output);
        tn_convolve shared = as_shared(operation, operation->input, operation->output);
        tn_add_input_gradient(stream, &shared);
    }
}

void tn_cpu_convolve_backward(tn_cpu_stream *stream, const tn_convolve *forward,
                              const tn_gradients *gradients) {
    if (forward->filter.kind == TN_FILTER_UNSHARED) {
        tn_unshared_backward(stream, forward, gradients);
        return;
    }
    if (gradients->weights) {
        tn_convolve shared = as_shared(forward, forward->input, gradients->output);
        if (tn_is_depthwise(&shared.filter))
            tn_add_depthwise_gradient(stream, &shared, gradients->weights);
        else
            tn_add_weight_gradient(stream, &shared, gradients->weights);
    }
    if (gradients->input.values && stream->failure.status == TENURE_OK) {
        tn_convolve shared = as_shared(forward, gradients->input, gradients->output);
        if (forward->filter.kind == TN_FILTER_TRANSPOSED)
            tn_apply_filter(stream, &shared, true);
        else
            tn_add_input_gradient(stream, &shared);
    }
}
