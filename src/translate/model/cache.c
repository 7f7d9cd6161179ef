#include "translate/model/cache.h"

#include "base/file.h"

#include <inttypes.h>
#include <stdio.h>

/* The header, the tokenizer, the shortlist and the weights each start on a page. */
enum { PAGE = 4096 };

typedef struct {
    char magic[8];
    uint64_t key;
    uint64_t checksum; /* of all but the weights, which is trusted once it matches */
    uint64_t tokenizer_bytes, shortlist_bytes;
    tn_spec spec;
} cache_header;

_Static_assert(sizeof(cache_header) <= PAGE, "the header must fit its page");

static const char magic[8] = "TNPACKED";

static uint64_t checksum_of(const cache_header *header, tn_bytes tokenizer, tn_bytes shortlist) {
    uint64_t hash = tn_hash((tn_bytes){(const void *)&header->spec, sizeof header->spec}, 0);
    return tn_hash(shortlist, tn_hash(tokenizer, hash));
}

tenure_status tn_cache_locate(tn_cache *cache, const char *model_path, tenure_error *error) {
    uint64_t fingerprint;
    TN_TRY(tn_checkpoint_fingerprint(model_path, &fingerprint, error));
    char absolute[TN_PATH_MAX], text[160];
    int code = tn_os_absolute_path(model_path, absolute);
    if (code) return tn_fail_os(error, code, "open", model_path);

    const tn_recipe *recipe = cache->recipe;
    snprintf(text, sizeof text, "%s %s %d %d %zu %d%d%d%d%d", TENURE_VERSION,
             cache->device->table->layout, TN_WEIGHTS_VERSION, TN_TOKENIZER_IMAGE_VERSION,
             sizeof(tn_spec), recipe->embeddings, recipe->encoder, recipe->attention,
             recipe->feed_forward, recipe->output);
    cache->key = tn_hash(tn_bytes_of(text), fingerprint);
    snprintf(text, sizeof text, "%016" PRIx64 "-%s%s.packed", tn_hash(tn_bytes_of(absolute), 0),
             recipe->name, tn_is_gpu(cache->device) ? "-gpu" : "");
    return tn_path_join(cache->path, cache->folder, text, error);
}

static tn_bytes read_pages(tn_reader *reader, uint64_t size) {
    tn_bytes bytes = tn_read_bytes(reader, size);
    tn_read_bytes(reader, tn_round_up(reader->position, PAGE) - reader->position);
    return bytes;
}

static bool parse(const tn_cache *cache, tn_bytes file, tn_packed_model *model) {
    tn_reader reader = {.bytes = file};
    tn_bytes first_page = tn_read_bytes(&reader, PAGE);
    if (reader.overrun) return false;
    const cache_header *header = (const void *)first_page.data;
    if (memcmp(header->magic, magic, sizeof magic) != 0 || header->key != cache->key) return false;
    model->spec = header->spec;
    model->tokenizer = read_pages(&reader, header->tokenizer_bytes);
    model->shortlist = read_pages(&reader, header->shortlist_bytes);
    if (reader.overrun ||
        header->checksum != checksum_of(header, model->tokenizer, model->shortlist) ||
        tn_spec_check(&model->spec, NULL) != TENURE_OK)
        return false;
    model->weights = tn_read_bytes(
        &reader,
        tn_weights_bytes((tn_weights_format){cache->device->table, &model->spec, cache->recipe}));
    return !reader.overrun && reader.position == file.size;
}

static tenure_status map_file(tn_scope *scope, const char *path, tn_bytes *out_bytes,
                              tenure_error *error) {
    tn_scope *opened;
    const tn_file *file;
    TN_TRY(tn_scope_create(scope, "cache file", &opened, error));
    TN_TRY(tn_file_open(opened, path, &file, error));
    TN_TRY(tn_file_map(scope, "weights and tokenizer", file, out_bytes, error));
    tn_scope_destroy(&opened);
    return TENURE_OK;
}

tenure_status tn_cache_map(tn_scope *scope, const tn_cache *cache, tn_packed_model *out_model,
                           tenure_error *error) {
    tn_scope *mapped;
    tn_bytes file;
    TN_TRY(tn_scope_create(scope, "packed cache", &mapped, error));
    tenure_status status = map_file(mapped, cache->path, &file, error);
    if (status == TENURE_OK && parse(cache, file, out_model)) return TENURE_OK;
    tn_scope_destroy(&mapped);
    if (status == TENURE_ERROR_MEMORY) return status;
    return tn_fail(error, TENURE_ERROR_NOT_FOUND, "%s: missing, stale or unreadable", cache->path);
}

static tenure_status write_to_draft(void *draft, const void *data, size_t size,
                                    tenure_error *error) {
    return tn_draft_write(draft, data, size, error);
}

static tenure_status write_pages(tn_draft *draft, const void *data, size_t size,
                                 tenure_error *error) {
    TN_TRY(tn_draft_write(draft, data, size, error));
    return tn_draft_write(draft, NULL, tn_round_up(size, PAGE) - size, error);
}

tenure_status tn_cache_write(tn_scope *scope, const tn_cache *cache, const tn_blueprint *blueprint,
                             tn_progress progress, tenure_error *error) {
    int code = tn_os_make_folders(cache->folder);
    if (code) return tn_fail_os(error, code, "create the folder", cache->folder);
    tn_draft *draft;
    TN_TRY(tn_draft_create(scope, cache->path, &draft, error));

    cache_header header = {.key = cache->key,
                           .tokenizer_bytes = blueprint->tokenizer.size,
                           .shortlist_bytes = blueprint->shortlist.size};
    memcpy(header.magic, magic, sizeof magic);
    memcpy(&header.spec, &blueprint->spec, sizeof header.spec);
    header.checksum = checksum_of(&header, blueprint->tokenizer, blueprint->shortlist);
    TN_TRY(write_pages(draft, &header, sizeof header, error));
    TN_TRY(write_pages(draft, blueprint->tokenizer.data, blueprint->tokenizer.size, error));
    TN_TRY(write_pages(draft, blueprint->shortlist.data, blueprint->shortlist.size, error));
    TN_TRY(tn_weights_pack(
        scope, (tn_weights_format){cache->device->table, &blueprint->spec, cache->recipe},
        blueprint, (tn_sink){write_to_draft, draft}, progress, error));
    return tn_draft_publish(draft, error);
}
