/* The input is the weights of a network whose layout depends on the header and on the fork. */
#include "fuzz/darknet/networks.h"

static const char cfg_text[] = "[net]\nwidth=2\nheight=2\nchannels=1\n"
                               "[conv]\nfilters=2\nbatch_normalize=1\nflipped=1\n"
                               "[batchnorm]\n[connected]\noutput=2\n[gru]\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    write_file("net.cfg", tn_bytes_of(cfg_text));
    write_file("net.weights", size > 0 ? (tn_bytes){data, size} : tn_bytes_of(""));
    char cfg[TN_PATH_MAX];
    snprintf(cfg, sizeof cfg, "%s", in_folder("net.cfg"));

    tenure_runtime *runtime = new_runtime();
    for (int trainable = 0; trainable < 2; trainable++) {
        tenure_network_options options = {.size = sizeof options,
                                          .flags = trainable ? TENURE_NETWORK_TRAINABLE : 0};
        tenure_network *network;
        tenure_error error;
        if (tenure_network_open(runtime, cfg, in_folder("net.weights"), &options, &network,
                                &error) != TENURE_OK) {
            require(error.status == TENURE_ERROR_FORMAT && strstr(error.message, "net.weights"));
            continue;
        }
        uint64_t whole = info_of(network).weights_bytes;
        require(trainable ? size <= whole : size == whole || size == whole - 4);
        run(network);
        tenure_network_destroy(&network);
    }
    tenure_runtime_destroy(&runtime);
    return 0;
}
