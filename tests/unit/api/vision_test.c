/* Pictures, detection and classification through the public API. tests/cli checks their numbers. */
#include "session.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const picture_files[] = {
    "pictures/baseline.jpg", "pictures/progressive.jpg", "pictures/turned.jpg", "pictures/cmyk.jpg",
    "pictures/rgba.png",     "pictures/palette.png",     "pictures/deep.png",   "pictures/rgb.bmp",
    "pictures/bits.bmp",     "pictures/turned.png",
};

/* Neither has weights. The first one's classes are its input. */
#define MIRROR "[net]\nwidth=7\nheight=5\nchannels=3\n[activation]\nactivation=linear\n"
#define DETECTOR                                                                \
    "[net]\nwidth=8\nheight=6\nchannels=3\n[activation]\n[route]\nlayers=0,0\n" \
    "[yolo]\nclasses=1\nnum=1\nanchors=3,2\nnms_kind=greedynms\n"

enum { WIDTH = 11, HEIGHT = 9, MIRROR_VALUES = 7 * 5 * 3, MOST_FINDINGS = 256 };

typedef struct {
    tenure_finding items[MOST_FINDINGS];
    size_t count;
} findings;

static int set_up(void **state) {
    *state = calloc(1, sizeof(session));
    session_open(*state, NULL, 2);
    return 0;
}

static int tear_down(void **state) {
    session_close(*state);
    free(*state);
    return 0;
}

static tenure_network *open_network(session *open, const char *cfg, uint32_t batch) {
    static const int32_t header[5] = {0, 2, 5};
    const char *cfg_path = scratch_path("net.cfg"), *weights_path = scratch_path("net.weights");
    save_file(cfg_path, cfg, strlen(cfg));
    save_file(weights_path, header, sizeof header);
    tenure_network_options options = {.size = sizeof options, .batch = batch};
    tenure_network *network;
    tenure_error error;
    assert_ok(
        tenure_network_open(open->runtime, cfg_path, weights_path, &options, &network, &error));
    return network;
}

/* Every value of the mirror's input, or the detector's boxes. */
static tenure_status find(tenure_network *network, bool detect, const tenure_pixels *pictures,
                          size_t count, findings *out, tenure_error *error) {
    tenure_classify_options all = {.size = sizeof all, .top = UINT32_MAX};
    const tenure_finding *found;
    tenure_status status =
        detect
            ? tenure_network_detect(network, pictures, count, NULL, &found, &out->count, error)
            : tenure_network_classify(network, pictures, count, &all, &found, &out->count, error);
    assert_true((status == TENURE_OK) == (found != NULL));
    assert_in_range(out->count, 0, MOST_FINDINGS);
    if (found) memcpy(out->items, found, out->count * sizeof *found);
    return status;
}

/* The same picture in any format, in a block that ends with its last pixel. The caller frees it. */
static tenure_pixels noise(tenure_pixel_format format, size_t gap, bool is_grey, uint64_t seed) {
    static const char *const layouts[] = {"RGB", "RGBA", "BGR", "BGRA", "G"};
    size_t size = strlen(layouts[format]), stride = WIDTH * size + gap;
    uint8_t *data = malloc(HEIGHT * stride - gap);
    for (size_t i = 0; i < WIDTH * HEIGHT; i++) {
        uint64_t bytes = random_next(&seed);
        for (size_t c = 0; c < size; c++) {
            size_t channel = strcspn("RGBA", (char[]){layouts[format][c], '\0'});
            data[i / WIDTH * stride + i % WIDTH * size + c] =
                (uint8_t)(is_grey && channel < 3 ? bytes : bytes >> 8 * channel);
        }
    }
    return (tenure_pixels){data, gap ? stride : 0, WIDTH, HEIGHT, format};
}

static void every_pixel_format_gives_the_same_input(void **state) {
    tenure_network *mirror = open_network(*state, MIRROR, 1);
    tenure_error error;
    for (tenure_pixel_format format = 0; format <= TENURE_PIXELS_GREY; format++) {
        for (size_t gap = 0; gap <= 5; gap += 5) {
            bool is_grey = format == TENURE_PIXELS_GREY;
            tenure_pixels plain = noise(TENURE_PIXELS_RGB, 0, is_grey, 1);
            tenure_pixels other = noise(format, gap, is_grey, 1);
            findings expected, got;
            assert_ok(find(mirror, false, &plain, 1, &expected, &error));
            assert_ok(find(mirror, false, &other, 1, &got, &error));
            assert_int_equal(got.count, MIRROR_VALUES);
            assert_memory_equal(got.items, expected.items, got.count * sizeof *got.items);
            free((void *)plain.data);
            free((void *)other.data);
        }
    }
    tenure_network_destroy(&mirror);
}

static void a_batch_equals_single_runs(void **state) {
    tenure_network *single = open_network(*state, DETECTOR, 1);
    tenure_network *batched = open_network(*state, DETECTOR, 3);
    tenure_pixels pictures[5];
    for (unsigned i = 0; i < COUNT_OF(pictures); i++) pictures[i] = noise(i, i, false, i);
    tenure_error error;
    findings all, one;
    assert_ok(find(batched, true, pictures, COUNT_OF(pictures), &all, &error));
    size_t at = 0;
    for (uint32_t i = 0; i < COUNT_OF(pictures); at += one.count, i++) {
        assert_ok(find(single, true, &pictures[i], 1, &one, &error));
        assert_in_range(one.count, 1, all.count - at);
        for (size_t k = 0; k < one.count; k++) one.items[k].picture = i;
        assert_memory_equal(all.items + at, one.items, one.count * sizeof *one.items);
        free((void *)pictures[i].data);
    }
    assert_int_equal(at, all.count);
    assert_ok(find(batched, true, NULL, 0, &all, &error));
    assert_int_equal(all.count, 0);
    tenure_network_destroy(&single);
    tenure_network_destroy(&batched);
}

static void bad_arguments_are_named(void **state) {
    tenure_network *detector = open_network(*state, DETECTOR, 1);
    tenure_network *mirror = open_network(*state, MIRROR, 1);
    static const uint8_t data[12];
    const tenure_pixels good = {data, 0, 2, 2, TENURE_PIXELS_RGB};
    const struct {
        tenure_pixels pixels;
        const char *words;
    } pictures[] = {
        {{NULL, 0, 2, 2, TENURE_PIXELS_RGB}, "picture 1: picture->data is NULL"},
        {{data, 0, 0, 2, TENURE_PIXELS_RGB}, "0 by 2"},
        {{data, 0, 2, UINT32_MAX, TENURE_PIXELS_RGB}, "a side is from 1"},
        {{data, 5, 2, 2, TENURE_PIXELS_RGB}, "a row has 6 bytes"},
        {{data, (size_t)-6, 2, 2, TENURE_PIXELS_RGB}, "negative"},
        {{data, 0, 2, 2, 5}, "tenure_pixel_format"},
    };
    tenure_error error;
    findings got;
    for (size_t i = 0; i < COUNT_OF(pictures); i++)
        assert_fails(
            find(detector, true, (tenure_pixels[]){good, pictures[i].pixels}, 2, &got, &error),
            TENURE_ERROR_ARGUMENT, pictures[i].words);
    const size_t size = sizeof(tenure_detect_options);
    const struct {
        tenure_detect_options options;
        const char *words;
    } choices[] = {
        {{size, .threshold = NAN}, "from 0 to 1"},
        {{size, .overlap = -1}, "from 0 to 1"},
        {{size, .resize = 4}, "tenure_resize"},
        {{size, .nms = 5}, "tenure_nms"},
        {{.size = 0}, "sizeof"},
    };
    const tenure_finding *found;
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        assert_fails(tenure_network_detect(detector, &good, 1, &choices[i].options, &found,
                                           &got.count, &error),
                     TENURE_ERROR_ARGUMENT, choices[i].words);
    assert_fails(find(NULL, true, &good, 1, &got, &error), TENURE_ERROR_ARGUMENT, "network");
    assert_fails(find(mirror, false, NULL, 1, &got, &error), TENURE_ERROR_ARGUMENT, "pictures");
    assert_fails(find(mirror, true, &good, 1, &got, &error), TENURE_ERROR_UNSUPPORTED, "classify");
    assert_fails(find(detector, false, &good, 1, &got, &error), TENURE_ERROR_UNSUPPORTED, "detect");
    assert_ok(find(detector, true, &good, 1, &got, &error));
    tenure_network_destroy(&detector);
    tenure_network_destroy(&mirror);
}

static void each_allocation_fails_in_opening_a_picture(void **state) {
    session *open = *state;
    long held = open->counter.live_bytes;
    size_t descriptors = count_entries("/proc/self/fd");
    for (size_t i = 0; i < COUNT_OF(picture_files); i++) {
        const char *path = fixture_path(picture_files[i]);
        tenure_picture *picture = NULL;
        long call = 0;
        while (!picture) {
            assert_int_equal(open->counter.live_bytes, held);
            tenure_error error;
            open->counter.calls = 0;
            open->counter.fail_at = ++call;
            tenure_status status = tenure_picture_open(open->runtime, path, &picture, &error);
            if (open->counter.calls >= call)
                assert_fails(status, TENURE_ERROR_MEMORY, "out of memory");
            else
                assert_non_null(picture);
        }
        open->counter.fail_at = 0;
        /* Seven are Tenure's own, and the rest the decoder's, of which only the pixels stay. */
        assert_true(call > 8);
        assert_in_range(open->counter.live_bytes - held, 19 * 13, 2048);
        tenure_picture_destroy(&picture);
    }
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
}

static void each_allocation_fails_in_finding_and_the_network_still_works(void **state) {
    session *open = *state;
    tenure_pixels picture = noise(TENURE_PIXELS_RGB, 0, false, 7);
    for (int detect = 0; detect < 2; detect++) {
        tenure_network *network = open_network(open, detect ? DETECTOR : MIRROR, 1);
        tenure_error error;
        findings expected, got;
        assert_ok(find(network, detect, &picture, 1, &expected, &error));
        long call = 0;
        for (bool failed = true; failed;) {
            tenure_network_destroy(&network);
            network = open_network(open, detect ? DETECTOR : MIRROR, 1);
            open->counter.calls = 0;
            open->counter.fail_at = ++call;
            tenure_status status = find(network, detect, &picture, 1, &got, &error);
            open->counter.fail_at = 0;
            failed = open->counter.calls >= call;
            assert_int_equal(status, failed ? TENURE_ERROR_MEMORY : TENURE_OK);
            assert_ok(find(network, detect, &picture, 1, &got, &error));
            assert_int_equal(got.count, expected.count);
            assert_memory_equal(got.items, expected.items, got.count * sizeof *got.items);
        }
        assert_true(call > 3);
        open->counter.calls = 0;
        assert_ok(find(network, detect, &picture, 1, &got, &error));
        assert_int_equal(open->counter.calls, 0);
        tenure_network_destroy(&network);
    }
    free((void *)picture.data);
}

static void every_truncation_is_refused(void **state) {
    session *open = *state;
    for (size_t i = 0; i < COUNT_OF(picture_files); i++) {
        uint8_t data[4096];
        size_t size = load_file(fixture_path(picture_files[i]), data, sizeof data);
        const char *path = scratch_path("cut");
        /* A BMP's last row may lack its padding. */
        for (size_t cut = 4; cut < size - 3; cut += 7) {
            save_file(path, data, cut);
            tenure_picture *picture;
            tenure_error error;
            assert_fails(tenure_picture_open(open->runtime, path, &picture, &error),
                         TENURE_ERROR_FORMAT, "cut: truncated");
            assert_null(picture);
        }
    }
}

typedef struct {
    tenure_runtime *runtime;
    const char *paths[2]; /* a good one and a bad one */
    int right;
} reader;

static void *read_both(void *argument) {
    reader *self = argument;
    for (int i = 0; i < 40; i++) {
        tenure_picture *picture;
        tenure_status status =
            tenure_picture_open(self->runtime, self->paths[i % 2], &picture, NULL);
        self->right += status == (i % 2 ? TENURE_ERROR_FORMAT : TENURE_OK);
        tenure_picture_destroy(&picture);
    }
    return NULL;
}

static void threads_read_pictures_at_once(void **state) {
    static const char damaged[64] = "BM";
    reader readers[2] = {{((session *)*state)->runtime,
                          {fixture_path(picture_files[1]), scratch_path("damaged.bmp")}}};
    readers[1] = readers[0];
    save_file(readers[0].paths[1], damaged, sizeof damaged);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, read_both, &readers[0]), 0);
    read_both(&readers[1]);
    pthread_join(thread, NULL);
    assert_int_equal(readers[0].right + readers[1].right, 80);
}

static void a_picture_outlives_its_runtime(void **state) {
    session *open = *state;
    tenure_network *detector = open_network(open, DETECTOR, 1);
    tenure_picture *picture;
    tenure_error error;
    assert_ok(
        tenure_picture_open(open->runtime, fixture_path("pictures/rgb.bmp"), &picture, &error));
    tenure_runtime_destroy(&open->runtime);
    const tenure_pixels *pixels = tenure_picture_pixels(picture);
    assert_memory_equal(pixels->data + 2 * pixels->stride + 3 * 3, ((uint8_t[]){39, 38, 6}), 3);
    findings got;
    assert_fails(find(detector, true, pixels, 1, &got, &error), TENURE_ERROR_CLOSED, "closed");
    tenure_network_destroy(&detector);
    assert_int_equal(tenure_picture_destroy(&picture), TENURE_OK);
    assert_null(picture);
    assert_int_equal(tenure_picture_destroy(&picture), TENURE_OK);
}

#define vision_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        vision_test(every_pixel_format_gives_the_same_input),
        vision_test(a_batch_equals_single_runs),
        vision_test(bad_arguments_are_named),
        vision_test(each_allocation_fails_in_opening_a_picture),
        vision_test(each_allocation_fails_in_finding_and_the_network_still_works),
        vision_test(every_truncation_is_refused),
        vision_test(threads_read_pictures_at_once),
        vision_test(a_picture_outlives_its_runtime),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
