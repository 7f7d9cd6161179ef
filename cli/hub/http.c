#include "hub/http.h"

#include "hub/cache.h"

/* The newer options for protocols are missing from libcurl before 7.85. */
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JSON_BYTES = 16 << 20, MAX_REDIRECTS = 10, DEFAULT_TIMEOUT = 30, MAX_TOKEN = 4096 };

/* Linking libcurl and the thirty libraries behind it would cost every start about 9 ms and 6 MB. */
#define CURL_LIBRARY "libcurl.so.4"
#define CURL_FUNCTIONS(X) \
    X(easy_init) X(easy_setopt) X(easy_perform) X(easy_getinfo) X(easy_strerror) X(easy_cleanup)

struct http_client {
#define DECLARE(name) __typeof__(curl_##name) *(name);
    CURL_FUNCTIONS(DECLARE)
    CURL *handle;
    char endpoint[PATH_MAX];
    char reason[CURL_ERROR_SIZE];
    bool has_token;
};

typedef struct {
    http_client *client;
    http_sink sink;
    void *user;
    tenure_error *error;
    uint64_t offset;
    bool started, sink_failed;
} transfer;

static bool load_library(http_client *client, tenure_error *error) {
    void *library = dlopen(CURL_LIBRARY, RTLD_NOW);
    bool ok = library != NULL;
#define LOAD(name) ok = ok && (*(void **)&client->name = dlsym(library, "curl_" #name)) != NULL;
    CURL_FUNCTIONS(LOAD)
    if (!ok) return fail(error, "downloads need libcurl: %s", dlerror());
    client->handle = client->easy_init();
    return client->handle || fail(error, "libcurl could not start");
}

/* libcurl keeps a bearer token from any other host, port or protocol that it is redirected to. */
static bool set_token(http_client *client, tenure_error *error) {
    char home[PATH_MAX], default_path[PATH_MAX], stored[MAX_TOKEN];
    const char *token = environment("HF_TOKEN"), *path = environment("HF_TOKEN_PATH");
    if (!path && hub_home(home, error) && path_format(default_path, error, "%s/token", home))
        path = default_path;
    if (!token && path && read_first_line(path, stored, sizeof stored) && *stored) token = stored;
    if (!token) return true;
    if (strpbrk(token, "\r\n")) return fail(error, "the Hugging Face token holds a line break");
    client->has_token = true;
    client->easy_setopt(client->handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    client->easy_setopt(client->handle, CURLOPT_XOAUTH2_BEARER, token);
    return true;
}

/* The timeout bounds a silence, not the whole download. */
static bool set_timeout(http_client *client, tenure_error *error) {
    const char *text = environment("HF_HUB_DOWNLOAD_TIMEOUT");
    char *end = "";
    long seconds = text ? strtol(text, &end, 10) : DEFAULT_TIMEOUT;
    if (*end || seconds < 1)
        return fail(error, "HF_HUB_DOWNLOAD_TIMEOUT must be a whole number of seconds, not '%s'",
                    text);
    if (seconds > INT_MAX / 1000) seconds = INT_MAX / 1000;
    client->easy_setopt(client->handle, CURLOPT_CONNECTTIMEOUT, seconds);
    client->easy_setopt(client->handle, CURLOPT_LOW_SPEED_TIME, seconds);
    client->easy_setopt(client->handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    return true;
}

static long response_code(const http_client *client) {
    long code = 0;
    client->easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &code);
    return code;
}

static size_t receive(char *data, size_t one, size_t size, void *user) {
    (void)one;
    transfer *state = user;
    if (!state->started) {
        long code = response_code(state->client);
        if (code != 200 && code != 206) return 0;
        if (code == 200) state->offset = 0;
        state->started = true;
    }
    state->sink_failed = !state->sink(state->user, state->offset, data, size, state->error);
    state->offset += size;
    return state->sink_failed ? 0 : size;
}

static bool configure(http_client *client, tenure_error *error) {
    const char *endpoint = environment("HF_ENDPOINT"), *authorities = environment("SSL_CERT_FILE");
    if (!endpoint) endpoint = "https://huggingface.co";
    int length = (int)strlen(endpoint);
    while (length && endpoint[length - 1] == '/') length--;

    CURL *handle = client->handle;
    client->easy_setopt(handle, CURLOPT_USERAGENT, "tenure/" TENURE_VERSION);
    client->easy_setopt(handle, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
    client->easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
    client->easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    client->easy_setopt(handle, CURLOPT_BUFFERSIZE, 512L << 10);
    client->easy_setopt(handle, CURLOPT_ERRORBUFFER, client->reason);
    client->easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    if (authorities) client->easy_setopt(handle, CURLOPT_CAINFO, authorities);
    return path_format(client->endpoint, error, "%.*s", length, endpoint) &&
           set_token(client, error) && set_timeout(client, error);
}

http_client *http_open(tenure_error *error) {
    http_client *client = must_have(calloc(1, sizeof *client));
    if (load_library(client, error) && configure(client, error)) return client;
    http_close(client);
    return NULL;
}

void http_close(http_client *client) {
    if (client && client->handle) client->easy_cleanup(client->handle);
    free(client);
}

const char *http_endpoint(const http_client *client) {
    return client->endpoint;
}

static const char *explain(const http_client *client, long code) {
    if (code == 404) return "no such model, revision or file";
    if (code == 429) return "too many requests; try again later";
    if (code != 401 && code != 403) return "the server did not send it";
    return client->has_token ? "no such model, or the token gives no access to it"
                             : "no such model, or it is private or gated and needs HF_TOKEN";
}

bool http_get(http_client *client, const char *path, uint64_t offset, http_sink sink, void *user,
              tenure_error *error) {
    char url[PATH_MAX], range[32];
    if (!path_format(url, error, "%s/%s", client->endpoint, path)) return false;
    snprintf(range, sizeof range, "%" PRIu64 "-", offset);
    transfer state = {client, sink, user, error, .offset = offset};
    client->easy_setopt(client->handle, CURLOPT_URL, url);
    client->easy_setopt(client->handle, CURLOPT_RANGE, offset ? range : NULL);
    client->easy_setopt(client->handle, CURLOPT_WRITEDATA, &state);
    CURLcode result = client->easy_perform(client->handle);
    if (state.sink_failed) return false;
    long code = response_code(client);
    bool answered = result == CURLE_OK || result == CURLE_WRITE_ERROR;
    if (answered && code != 200 && code != 206)
        return fail(error, "%s: %s (HTTP %ld)", url, explain(client, code), code);
    if (result == CURLE_OK) return true;
    error_set(error, TENURE_ERROR_TIMEOUT, "%s: %s", url,
              *client->reason ? client->reason : client->easy_strerror(result));
    return false;
}

static bool collect(void *stream, uint64_t offset, const void *data, size_t size,
                    tenure_error *error) {
    if (offset + size > MAX_JSON_BYTES)
        return fail(error, "the server's answer is larger than %d MiB", MAX_JSON_BYTES >> 20);
    return fwrite(data, 1, size, stream) == size || fail(error, "out of memory");
}

json_t *http_get_json(http_client *client, const char *path, tenure_error *error) {
    char *text;
    size_t size;
    FILE *stream = must_have(open_memstream(&text, &size));
    bool ok = http_get(client, path, 0, collect, stream, error);
    fclose(stream);
    json_error_t fault;
    json_t *document = ok ? json_loadb(text, size, 0, &fault) : NULL;
    if (ok && !document)
        error_set(error, TENURE_ERROR_FORMAT, "%s/%s: the answer is not JSON: %s", client->endpoint,
                  path, fault.text);
    free(text);
    return document;
}
