#include "output.h"

#include "lines.h"
#include "signals.h"

#include <errno.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Such a name may lead to a regular file, which whoever opened it expects us to add to. */
static bool names_a_descriptor(const char *path) {
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
           strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/self/fd/", 14) == 0;
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool open_draft(output *out, const struct stat *existing, tenure_error *error) {
    /* Through a symbolic link, the file is replaced and the link stays. */
    out->target = existing ? realpath(out->name, NULL) : strdup(out->name);
    if (!out->target || (existing && access(out->target, W_OK) != 0))
        return fail_system(error, "write", out->name);
    const char *slash = strrchr(out->target, '/');
    int folder_length = slash ? (int)(slash + 1 - out->target) : 0;
    char *draft;
    if (asprintf(&draft, "%.*s.tenure-XXXXXX", folder_length, out->target) < 0)
        return fail_system(error, "create", out->name);

    signals_defer();
    int descriptor = mkstemp(draft);
    if (descriptor >= 0) {
        out->draft = draft;
        signals_add_draft(draft);
    } else {
        error_from_system(error, "create", out->name);
        free(draft);
    }
    signals_resume();
    if (descriptor < 0) return false;
    /* File systems without modes refuse this, which does no harm. */
    fchmod(descriptor, existing ? existing->st_mode & 0777 : new_file_mode());
    out->stream = must_have(fdopen(descriptor, "w"));
    return true;
}

bool output_open(output *out, const char *path, tenure_error *error) {
    if (is_standard_stream(path)) {
        *out = (output){.stream = stdout, .name = "standard output"};
        return true;
    }
    *out = (output){.name = path};
    struct stat info;
    if (stat(path, &info) != 0)
        return errno == ENOENT ? open_draft(out, NULL, error) : fail_system(error, "write", path);
    if (S_ISREG(info.st_mode) && !names_a_descriptor(path)) return open_draft(out, &info, error);
    out->stream = fopen(path, "a");
    return out->stream || fail_system(error, "write", path);
}

bool output_flush(output *out, tenure_error *error) {
    if (fflush(out->stream) == 0 && !ferror(out->stream)) return true;
    return fail_system(error, "write", out->name);
}

bool output_close(output *out, bool ok, tenure_error *error) {
    if (out->stream) {
        ok = ok && output_flush(out, error);
        if (ok && out->draft && fsync(fileno(out->stream)) != 0)
            ok = fail_system(error, "write", out->name);
        int closed = out->stream == stdout ? fflush(stdout) : fclose(out->stream);
        if (ok && closed != 0) ok = fail_system(error, "write", out->name);
    }
    if (out->draft) {
        if (ok && rename(out->draft, out->target) != 0) ok = fail_system(error, "write", out->name);
        if (!ok) unlink(out->draft);
        signals_forget_draft(out->draft);
    }
    free(out->draft);
    free(out->target);
    *out = (output){0};
    return ok;
}

bool identify_file(const char *path, file_identity *out_identity) {
    struct stat info;
    if (!path || stat(path, &info) != 0) return false;
    snprintf(out_identity->text, sizeof out_identity->text, "%jx:%jx", (uintmax_t)info.st_dev,
             (uintmax_t)info.st_ino);
    return true;
}

size_t peek_at_file(const char *path, char *start, size_t size) {
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "r") : NULL;
    if (!file) return 0;
    size = fread(start, 1, size, file);
    fclose(file);
    return size;
}

bool make_parents(const char *path, tenure_error *error) {
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s", path) >= (int)sizeof folder)
        return fail(error, "the path is too long: %s", path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return fail_system(error, "create", folder);
    }
    return true;
}

void write_json_line(FILE *stream, json_t *value) {
    json_dumpf(value, stream, JSON_REAL_PRECISION(FLT_DECIMAL_DIG));
    fputc('\n', stream);
    json_decref(value);
}

json_t *json_float(float value) {
    if (!isfinite(value)) return json_null();
    char text[32];
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, (double)value);
        if (strtof(text, NULL) == value) break;
    }
    return json_real(strtod(text, NULL));
}

json_t *json_path(const char *path) {
    json_t *text = json_string(path);
    if (text) return text;
    char *plain = must_have(strdup(path));
    for (char *at = plain; *at; at++)
        if (*at & 0x80) *at = '?';
    text = json_string(plain);
    free(plain);
    return text;
}
