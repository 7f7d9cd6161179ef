/* Usage: detect CFG WEIGHTS PICTURE */
#include <stdio.h>
#include <tenure/tenure.h>

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    tenure_runtime *runtime = NULL;
    tenure_network *network = NULL;
    tenure_picture *picture = NULL;
    const tenure_finding *found = NULL;
    size_t count = 0;
    tenure_error error;
    int failed = tenure_runtime_create(NULL, &runtime, &error) ||
                 tenure_network_open(runtime, argv[1], argv[2], NULL, &network, &error) ||
                 tenure_picture_open(runtime, argv[3], &picture, &error) ||
                 tenure_network_detect(network, tenure_picture_pixels(picture), 1, NULL, &found,
                                       &count, &error);
    if (failed) fprintf(stderr, "%s\n", error.message);
    for (size_t i = 0; i < count; i++)
        printf("class %u, %.2f, at %.0f,%.0f, %.0f by %.0f\n", (unsigned)found[i].class_id,
               found[i].confidence, found[i].left, found[i].top, found[i].width, found[i].height);
    tenure_picture_destroy(&picture);
    tenure_network_destroy(&network);
    tenure_runtime_destroy(&runtime);
    return failed;
}
