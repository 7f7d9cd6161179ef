/* The input is a cfg, and then a file that its `tree` or `map` may name as "tree". */
#include "base/random.h"
#include "fuzz/darknet/networks.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

/* Most changes of bytes stop at the parser, so half the time one number becomes another. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    static const char *const numbers[] = {"0",  "1",    "2",     "3",        "4",
                                          "5",  "7",    "8",     "16",       "33",
                                          "-1", "1024", "32768", "16777216", "2147483647"};
    tn_random random = {seed};
    size_t start = tn_random_below(&random, (uint32_t)size);
    while (start < size && !is_digit(data[start])) start++;
    size_t end = start;
    while (end < size && is_digit(data[end])) end++;
    tn_bytes number = tn_bytes_of(numbers[tn_random_below(&random, TN_COUNT(numbers))]);
    if (start == end || size + number.size > capacity || tn_random_below(&random, 2))
        return LLVMFuzzerMutate(data, size, capacity);
    memmove(data + start + number.size, data + end, size - end);
    memcpy(data + start, number.data, number.size);
    return size - (end - start) + number.size;
}

static void add_bytes(void *user, const tenure_buffer_entry *entry) {
    size_t *total = user;
    *total = tn_size_add(*total, entry->bytes);
}

/* Opens it without weights, for its size. */
static bool is_small(tenure_runtime *runtime, const char *cfg, tenure_network_options options,
                     tenure_network_info *out_info) {
    options.flags |= TENURE_NETWORK_NO_WEIGHTS;
    tenure_network *network;
    tenure_error error;
    if (tenure_network_open(runtime, cfg, NULL, &options, &network, &error) != TENURE_OK) {
        require(error.status == TENURE_ERROR_MEMORY || strstr(error.message, "net.cfg"));
        return false;
    }
    size_t bytes = 0;
    require(tenure_network_memory(network, add_bytes, &bytes, NULL) == TENURE_OK);
    *out_info = info_of(network);
    tenure_network_destroy(&network);
    return bytes <= MOST_BYTES && out_info->weights_bytes <= MOST_BYTES &&
           out_info->multiply_adds <= MOST_MULTIPLY_ADDS;
}

static void write_weights(size_t bytes) {
    static float values[MOST_BYTES / sizeof(float)];
    int32_t header[5] = {0, 2, 5, 0, 0};
    for (size_t i = 0; i < bytes / sizeof(float); i++) values[i] = (float)(i % 5) / 8;
    memcpy(values, header, sizeof header);
    write_file("net.weights", (tn_bytes){(const uint8_t *)values, bytes});
}

/* A network with no loss, or with another kind, refuses the lesson. */
static void learn(tenure_network *network, tenure_network_info info) {
    static float zeros[MOST_BYTES / sizeof(float)];
    tenure_lesson lesson = {.size = sizeof lesson,
                            .inputs = zeros,
                            .input_count = size_of(info.input) * info.pass_batch,
                            .targets = zeros,
                            .target_count = size_of(info.output) * info.pass_batch};
    if (tn_max(lesson.input_count, lesson.target_count) <= TN_COUNT(zeros) &&
        info.multiply_adds * info.pass_batch <= MOST_MULTIPLY_ADDS)
        tenure_network_learn(network, &lesson, NULL, NULL);
}

static void try_fork(tenure_runtime *runtime, const char *cfg, tenure_fork fork, uint32_t flags) {
    tenure_network_options options = {.size = sizeof options, .fork = fork, .flags = flags};
    tenure_network_info info;
    if (!is_small(runtime, cfg, options, &info)) return;
    options.fork = info.fork;
    write_weights(info.weights_bytes);
    tenure_network *network;
    const char *weights = flags & TENURE_NETWORK_TRAINABLE ? NULL : in_folder("net.weights");
    if (tenure_network_open(runtime, cfg, weights, &options, &network, NULL) != TENURE_OK) return;
    run(network);
    if (flags & TENURE_NETWORK_TRAINABLE) learn(network, info);
    tenure_network_destroy(&network);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* Without a slash, a cfg can name no file outside the folder and the working directory. */
    if (memchr(data, '/', size)) return 0;
    tn_bytes input = {data, size};
    write_file("net.cfg", next_file(&input));
    write_file("tree", next_file(&input));
    char cfg[TN_PATH_MAX];
    snprintf(cfg, sizeof cfg, "%s", in_folder("net.cfg"));

    tenure_runtime *runtime = new_runtime();
    tenure_fork fork = (tenure_fork)(size % 3);
    try_fork(runtime, cfg, fork, 0);
    try_fork(runtime, cfg, fork, TENURE_NETWORK_TRAINABLE);
    tenure_runtime_destroy(&runtime);
    return 0;
}
