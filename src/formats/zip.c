#include "formats/zip.h"

#include "base/size.h"

#include <minizip/unzip.h>

enum { MAX_PATH_IN_ZIP = 512, ENCRYPTED = 1 };

/* minizip reads through these, from a tn_reader. */
static voidpf ZCALLBACK open_memory(voidpf reader, const void *name, int mode) {
    (void)name, (void)mode;
    return reader;
}

static uLong ZCALLBACK read_memory(voidpf opaque, voidpf stream, void *data, uLong size) {
    (void)opaque;
    tn_reader *reader = stream;
    tn_bytes bytes = tn_read_bytes(reader, tn_min(size, reader->bytes.size - reader->position));
    memcpy(data, bytes.data, bytes.size);
    return (uLong)bytes.size;
}

static ZPOS64_T ZCALLBACK tell_memory(voidpf opaque, voidpf stream) {
    (void)opaque;
    return ((tn_reader *)stream)->position;
}

static long ZCALLBACK seek_memory(voidpf opaque, voidpf stream, ZPOS64_T offset, int origin) {
    (void)opaque;
    tn_reader *reader = stream;
    size_t base = origin == ZLIB_FILEFUNC_SEEK_SET   ? 0
                  : origin == ZLIB_FILEFUNC_SEEK_CUR ? reader->position
                                                     : reader->bytes.size;
    if (offset > reader->bytes.size - base) return -1;
    reader->position = base + offset;
    return 0;
}

static int ZCALLBACK close_memory(voidpf opaque, voidpf stream) {
    (void)opaque, (void)stream;
    return 0;
}

/* A short read is always a failure, so minizip must not take it for a clean end. */
static int ZCALLBACK has_failed(voidpf opaque, voidpf stream) {
    (void)opaque, (void)stream;
    return 1;
}

static tenure_status add_member(unzFile zip, tn_bytes archive, tn_index *members,
                                tenure_error *error) {
    char path[MAX_PATH_IN_ZIP] = {0};
    unz_file_info64 info;
    if (unzGetCurrentFileInfo64(zip, &info, path, sizeof path - 1, NULL, 0, NULL, 0) != UNZ_OK)
        return tn_fail(error, TENURE_ERROR_FORMAT, "the zip archive's directory is damaged");
    if (info.compression_method != 0 || info.flag & ENCRYPTED)
        return tn_fail(error, TENURE_ERROR_UNSUPPORTED,
                       "the member %s is compressed or encrypted, which torch.save never does",
                       path);
    if (unzOpenCurrentFile2(zip, NULL, NULL, 1) != UNZ_OK)
        return tn_fail(error, TENURE_ERROR_FORMAT, "the header of the member %s is damaged", path);
    tn_tensor member = {.type = TN_STORED_BYTES, .offset = unzGetCurrentFileZStreamPos64(zip)};
    unzCloseCurrentFile(zip);

    uint64_t size = info.uncompressed_size;
    if (member.offset > archive.size || size > archive.size - member.offset)
        return tn_fail(error, TENURE_ERROR_FORMAT, "truncated: it ends inside the member %s", path);
    tn_tensor_set_shape(&member, &size, 1);
    const char *slash = strchr(path, '/');
    return tn_index_add(members, tn_bytes_of(slash ? slash + 1 : path), member, error);
}

static tenure_status add_members(unzFile zip, tn_bytes archive, tn_index *members,
                                 tenure_error *error) {
    int result = unzGoToFirstFile(zip);
    for (; result == UNZ_OK; result = unzGoToNextFile(zip))
        TN_TRY(add_member(zip, archive, members, error));
    if (result != UNZ_END_OF_LIST_OF_FILE)
        return tn_fail(error, TENURE_ERROR_FORMAT, "the zip archive's directory is damaged");
    return tn_index_finish(members, error);
}

tenure_status tn_zip_list(tn_bytes archive, tn_index *members, tenure_error *error) {
    tn_reader reader = {.bytes = archive};
    zlib_filefunc64_def functions = {.zopen64_file = open_memory,
                                     .zread_file = read_memory,
                                     .ztell64_file = tell_memory,
                                     .zseek64_file = seek_memory,
                                     .zclose_file = close_memory,
                                     .zerror_file = has_failed,
                                     .opaque = &reader};
    unzFile zip = unzOpen2_64("", &functions);
    if (!zip)
        return tn_fail(error, TENURE_ERROR_FORMAT,
                       "truncated or damaged: the zip archive has no directory at its end");
    tenure_status status = add_members(zip, archive, members, error);
    unzClose(zip);
    return status;
}
