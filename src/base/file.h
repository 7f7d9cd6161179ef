/* Files that a scope owns. Every failure names the path. */
#ifndef TN_BASE_FILE_H
#define TN_BASE_FILE_H

#include "base/scope.h"
#include "os/os.h"
#include "os/path.h"

typedef struct {
    const char *path;
    tn_os_file handle;
    tn_os_file_info info;
    const uint8_t *contents; /* if it is in memory, and has no handle */
} tn_file;

/* Opens a regular file. One that does not exist is TENURE_ERROR_NOT_FOUND. */
tenure_status tn_file_open(tn_scope *scope, const char *path, const tn_file **out_file,
                           tenure_error *error);
/* Borrowed bytes that can be read like a file, such as a member of an archive. */
tenure_status tn_file_of_bytes(tn_scope *scope, const char *path, tn_bytes bytes,
                               const tn_file **out_file, tenure_error *error);
/* Copies without making the file's pages resident, which is how weights are read. */
tenure_status tn_file_read(const tn_file *file, uint64_t offset, void *data, size_t size,
                           tenure_error *error);
/* The mapping belongs to `scope`, and may outlive the file. */
tenure_status tn_file_map(tn_scope *scope, const char *name, const tn_file *file,
                          tn_bytes *out_bytes, tenure_error *error);

/* A file being written. It appears whole when it is published, or else not at all. */
typedef struct tn_draft tn_draft;

tenure_status tn_draft_create(tn_scope *scope, const char *path, tn_draft **out_draft,
                              tenure_error *error);
/* Buffered. NULL `data` writes zeros. */
tenure_status tn_draft_write(tn_draft *draft, const void *data, size_t size, tenure_error *error);
tenure_status tn_draft_publish(tn_draft *draft, tenure_error *error);

/* The first `size` bytes of a regular file, or as many as can be read. */
tn_bytes tn_file_peek(const char *path, uint8_t *start, size_t size);

/* The folder that holds `path`. */
void tn_folder_of(const char *path, char folder[TN_PATH_MAX]);
bool tn_path_exists(const char *path);
tenure_status tn_path_join(char path[TN_PATH_MAX], const char *folder, const char *name,
                           tenure_error *error);

/* Turns a failed system call into "path: cannot <action>: reason". */
tenure_status tn_fail_os(tenure_error *error, int code, const char *action, const char *path);

#endif
