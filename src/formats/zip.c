#include "formats/zip.h"

#include "base/size.h"

#define LOCAL_HEADER "PK\3\4"
#define DIRECTORY_ENTRY "PK\1\2"
#define END "PK\5\6"
#define END_64 "PK\6\6"
#define END_64_LOCATOR "PK\6\7"

enum { END_SIZE = 22, LOCATOR_SIZE = 20, MAX_COMMENT = 65535, ZIP64_FIELD = 1, ENCRYPTED = 1 };

/* A reader just past the signature; one that has overrun if no such record is there. */
static tn_reader record_at(tn_bytes archive, uint64_t offset, const char *signature) {
    tn_reader reader = {.bytes = archive};
    tn_read_bytes(&reader, offset);
    if (!tn_bytes_is(tn_read_bytes(&reader, 4), signature)) reader.overrun = true;
    return reader;
}

static uint64_t read_after(tn_reader *reader, size_t skipped, size_t size) {
    tn_read_bytes(reader, skipped);
    return tn_read_uint(reader, size);
}

static bool find_directory(tn_bytes archive, uint64_t *out_count, uint64_t *out_offset) {
    for (size_t tail = END_SIZE; tail <= tn_min(archive.size, END_SIZE + MAX_COMMENT); tail++) {
        size_t at = archive.size - tail;
        tn_reader end = record_at(archive, at, END);
        if (end.overrun) continue;
        *out_count = read_after(&end, 6, 2);
        *out_offset = read_after(&end, 4, 4);
        tn_reader locator = record_at(archive, at - tn_min(at, LOCATOR_SIZE), END_64_LOCATOR);
        if (locator.overrun) return true;
        end = record_at(archive, read_after(&locator, 4, 8), END_64);
        *out_count = read_after(&end, 28, 8);
        *out_offset = read_after(&end, 8, 8);
        return !end.overrun;
    }
    return false;
}

/* Each number that did not fit in 32 bits is in an extra field, in this order. */
static bool widen(tn_bytes extra, uint64_t *numbers[3]) {
    tn_reader fields = {.bytes = extra}, wide = {.bytes = tn_bytes_of("")};
    while (!fields.overrun && fields.position < extra.size) {
        uint64_t kind = tn_read_uint(&fields, 2);
        tn_bytes field = tn_read_bytes(&fields, tn_read_uint(&fields, 2));
        if (kind == ZIP64_FIELD) wide.bytes = field;
    }
    for (size_t i = 0; i < 3; i++)
        if (*numbers[i] == UINT32_MAX) *numbers[i] = tn_read_uint(&wide, 8);
    return !wide.overrun;
}

static tn_bytes without_top_folder(tn_bytes path) {
    const uint8_t *slash = memchr(path.data, '/', path.size);
    return slash ? (tn_bytes){slash + 1, path.size - (size_t)(slash + 1 - path.data)} : path;
}

/* Reads the directory entry at `*position`, and steps past it. */
static tenure_status add_member(tn_bytes archive, uint64_t *position, tn_index *members,
                                tenure_error *error) {
    tn_reader entry = record_at(archive, *position, DIRECTORY_ENTRY);
    uint64_t flags = read_after(&entry, 4, 2), method = tn_read_uint(&entry, 2);
    uint64_t stored_size = read_after(&entry, 8, 4), size = tn_read_uint(&entry, 4);
    uint64_t path_size = tn_read_uint(&entry, 2), extra_size = tn_read_uint(&entry, 2);
    uint64_t comment_size = tn_read_uint(&entry, 2), header_offset = read_after(&entry, 8, 4);
    tn_bytes path = tn_read_bytes(&entry, path_size), extra = tn_read_bytes(&entry, extra_size);
    tn_read_bytes(&entry, comment_size);
    if (entry.overrun || !widen(extra, (uint64_t *[]){&size, &stored_size, &header_offset}))
        return tn_fail(error, TENURE_ERROR_FORMAT, "the zip archive's directory is damaged");
    *position = entry.position;
    if (method != 0 || flags & ENCRYPTED)
        return tn_fail(error, TENURE_ERROR_UNSUPPORTED,
                       "the member %.*s is compressed or encrypted, which torch.save never does",
                       TN_QUOTE(path));

    tn_reader header = record_at(archive, header_offset, LOCAL_HEADER);
    path_size = read_after(&header, 22, 2);
    tn_read_bytes(&header, path_size + tn_read_uint(&header, 2));
    if (header.overrun || stored_size != size)
        return tn_fail(error, TENURE_ERROR_FORMAT, "the header of the member %.*s is damaged",
                       TN_QUOTE(path));
    if (size > archive.size - header.position)
        return tn_fail(error, TENURE_ERROR_FORMAT, "truncated: it ends inside the member %.*s",
                       TN_QUOTE(path));
    tn_tensor member = {.type = TN_STORED_BYTES, .offset = header.position};
    tn_tensor_set_shape(&member, &size, 1);
    return tn_index_add(members, without_top_folder(path), member, error);
}

tenure_status tn_zip_list(tn_bytes archive, tn_index *members, tenure_error *error) {
    uint64_t count, position;
    if (!find_directory(archive, &count, &position))
        return tn_fail(error, TENURE_ERROR_FORMAT,
                       "truncated or damaged: the zip archive has no directory at its end");
    for (; count > 0; count--) TN_TRY(add_member(archive, &position, members, error));
    return tn_index_finish(members, error);
}
