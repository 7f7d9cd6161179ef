/* Files for tests. Each function fails the test if the system refuses. */
#ifndef TESTS_SUPPORT_FILES_H
#define TESTS_SUPPORT_FILES_H

#include <stddef.h>

/* Returns the file's size, which must be less than `capacity`. */
size_t load_file(const char *path, void *data, size_t capacity);
void save_file(const char *path, const void *data, size_t size);

size_t count_entries(const char *folder);
/* The path need not exist. */
void remove_tree(const char *path);

/* Writes past `size` bytes fail, as on a full disk. SIZE_MAX lifts the limit: do that before
 * asserting anything, since the test's own output may go to a file. */
void limit_file_size(size_t size);

#endif
