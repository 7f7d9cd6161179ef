#include "zoo.h"

#include <stdio.h>

#define CONV(filters) "[convolutional]\nfilters=" #filters "\nsize=3\npad=1\nactivation=leaky\nBN\n"
#define COST "[cost]\n"
#define PJ TENURE_FORK_PJREDDIE
#define AB TENURE_FORK_ALEXEYAB

const specimen specimens[] = {
    {CONV(4) "groups=2\n" CONV(4) "groups=2\nshare_index=1\n" CONV(2) "antialiasing=1\n" COST, AB},
    {CONV(4) "xnor=1\n" CONV(2) "binary=1\n" COST, PJ},
    {"[deconvolutional]\nfilters=2\nsize=2\nstride=2\nBN\n" COST, PJ},
    {"[connected]\noutput=5\nBN\n[softmax]\n" COST, PJ, .one_size = true},
    {"[local]\nfilters=2\nsize=3\nstride=2\n" COST, PJ, .one_size = true},
    {"[maxpool]\nsize=2\nstride=2\n[avgpool]\n[softmax]\n", PJ},
    {"[local_avgpool]\nsize=2\nstride=2\n[reorg3d]\nstride=2\n" COST, AB},
    {"[dropout]\nprobability=.3\n" CONV(4) "[dropout]\n[shortcut]\nfrom=0\n" COST, PJ},
    {CONV(4) "[shortcut]\nfrom=0\nweights_type=per_channel\nweights_normalization=relu\n" COST, AB},
    {"[crop]\ncrop_width=6\ncrop_height=4\nflip=1\n" COST, PJ},
    {CONV(2) "[route]\nlayers=1,0,1\n[route]\nlayers=-1\ngroups=2\ngroup_id=1\n" COST, AB},
    {"[normalization]\nsize=3\n[activation]\nactivation=elu\n[l2norm]\n[logistic]\n", PJ},
    {"[batchnorm]\n[reorg]\nstride=2\n[upsample]\n" COST, PJ},
    {"[avgpool]\n[scale_channels]\nfrom=0\n[sam]\nfrom=0\n[batchnorm]\n" COST, AB},
    {"[avgpool]\n[rnn]\noutput=3\nBN\n" COST, PJ},
    {"[avgpool]\n[gru]\noutput=3\nBN\n" COST, PJ},
    {"[lstm]\noutput=3\nBN\n" COST, AB, .one_size = true},
    {"[crnn]\nhidden_filters=3\noutput_filters=2\nBN\n" COST, PJ},
    {CONV(7) "[yolo]\nanchors=3,3\nclasses=2\n", AB},
    {CONV(11) "[Gaussian_yolo]\nanchors=3,3\nclasses=2\n", AB},
    {CONV(7) "[region]\nanchors=1,2\nclasses=2\nsoftmax=1\n", PJ},
    {"[connected]\noutput=28\nBN\n[detection]\nside=2\nclasses=2\ncoords=4\n", PJ,
     .one_size = true},
    {CONV(5) "[iseg]\nclasses=2\nids=3\n", PJ},
    {"[contrastive]\n", AB, .cannot_learn = true},
};
const size_t specimen_count = COUNT_OF(specimens);

const char *write_cfg(const char *layers, bool batch_norm, bool adam) {
    char text[2048];
    snprintf(text, sizeof text,
             "[net]\nwidth=8\nheight=8\nchannels=3\nbatch=2\ntime_steps=2\nadam=%d\n" CONV(4) "%s",
             adam, layers);
    const char *path = scratch_path("network.cfg");
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        if (strcmp(line, "BN") == 0)
            fprintf(file, "batch_normalize=%d\n", batch_norm);
        else
            fprintf(file, "%s\n", line);
    }
    assert_int_equal(fclose(file), 0);
    return path;
}

tenure_status open_network(session *open, const char *cfg, const char *weights, tenure_fork fork,
                           uint32_t flags, tenure_network **out_network, tenure_error *error) {
    tenure_network_options options = {
        .size = sizeof options, .seed = 7, .fork = fork, .flags = flags, .batch = 2};
    return tenure_network_open(open->runtime, cfg, weights, &options, out_network, error);
}

tenure_network_info info_of(tenure_network *network) {
    tenure_error error;
    tenure_network_info info = {.size = sizeof info};
    assert_ok(tenure_network_describe(network, &info, &error));
    return info;
}

static void fill(tensor *self, tenure_shape shape, uint32_t samples, uint64_t seed) {
    size_t size = (size_t)shape.width * shape.height * shape.channels;
    self->count = size * samples;
    assert_true(self->count <= MOST_VALUES);
    for (uint32_t sample = 0; sample < samples; sample++) {
        uint64_t state = seed + sample;
        for (size_t i = 0; i < size; i++)
            self->values[sample * size + i] = random_float(&state) / 2 + .5f;
    }
}

tenure_status run_network(tenure_network *network, uint64_t seed, uint32_t samples, tensor *output,
                          tenure_error *error) {
    tenure_network_info info = info_of(network);
    tensor input;
    fill(&input, info.input, samples, seed);
    fill(output, info.output, samples, seed);
    tenure_status status = tenure_network_forward(network, input.values, input.count, error);
    if (status != TENURE_OK) return status;
    return tenure_network_output(network, info.output_layer, output->values, output->count, error);
}

tenure_status teach_network(tenure_network *network, uint64_t seed, tenure_error *error) {
    tenure_network_info info = info_of(network);
    tensor inputs, targets;
    fill(&inputs, info.input, info.pass_batch, seed);
    fill(&targets, info.output, info.pass_batch, ~seed);
    uint8_t mask[MOST_VALUES] = {1, 1, 1};
    tenure_label label = {1, 1, .4f, .6f, .3f, .3f};
    tenure_lesson lesson = {.size = sizeof lesson,
                            .inputs = inputs.values,
                            .input_count = inputs.count,
                            .targets = targets.values,
                            .target_count = targets.count,
                            .labels = &label,
                            .label_count = 1,
                            .masks = mask,
                            .mask_bytes = (size_t)info.output.width * info.output.height};
    return tenure_network_learn(network, &lesson, NULL, error);
}

bool same_tensor(const tensor *a, const tensor *b) {
    size_t same = 0;
    while (same < a->count && a->values[same] == b->values[same]) same++;
    return a->count == b->count && same == a->count;
}
