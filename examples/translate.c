/* Usage: translate MODEL FROM TO TEXT */
#include <stdio.h>
#include <tenure/tenure.h>

int main(int argc, char **argv) {
    if (argc != 5) return 2;
    tenure_runtime *runtime = NULL;
    tenure_model *model = NULL;
    tenure_job *job = NULL;
    tenure_error error;
    int failed = tenure_runtime_create(NULL, &runtime, &error) ||
                 tenure_model_open(runtime, argv[1], NULL, &model, &error) ||
                 tenure_translate(model, argv[2], argv[3], argv[4], &job, &error);
    if (failed) fprintf(stderr, "%s\n", error.message);
    if (!failed) puts(tenure_job_translation(job, 0, 0)->text);
    tenure_job_destroy(&job);
    tenure_model_destroy(&model);
    tenure_runtime_destroy(&runtime);
    return failed;
}
