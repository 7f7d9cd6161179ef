#include "support/files.h"

#include "support/test.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

size_t load_file(const char *path, void *data, size_t capacity) {
    int descriptor = open(path, O_RDONLY);
    if (descriptor < 0) fail_msg("cannot open %s", path);
    ssize_t size = read(descriptor, data, capacity);
    close(descriptor);
    assert_in_range(size, 0, capacity - 1);
    return (size_t)size;
}

void save_file(const char *path, const void *data, size_t size) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    if (descriptor < 0) fail_msg("cannot create %s", path);
    assert_int_equal(write(descriptor, data, size), size);
    assert_int_equal(close(descriptor), 0);
}

size_t count_entries(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing) {
        fail_msg("cannot list %s", folder);
        return 0;
    }
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(listing);
    return count;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void limit_file_size(size_t size) {
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = size == SIZE_MAX ? limit.rlim_max : size;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}
