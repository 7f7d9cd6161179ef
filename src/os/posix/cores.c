#include "os/posix/cores.h"

#include "os/os.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void read_text(const char *folder, const char *name, char *text, size_t capacity) {
    char path[TN_PATH_MAX];
    tn_os_file file;
    tn_os_file_info info;
    size_t size = 0;
    if (snprintf(path, sizeof path, "%s%s", folder, name) < (int)sizeof path &&
        tn_os_open(path, &file, &info) == 0) {
        if (tn_os_read_at(file, 0, text, capacity - 1, &size) != 0) size = 0;
        tn_os_close(file);
    }
    text[size] = '\0';
}

/* Version 2 keeps quota and period in one file, version 1 in two. "max" and -1 mean no quota. */
static uint32_t quota_of(const char *folder) {
    char text[64], *rest;
    read_text(folder, "/cpu.max", text, sizeof text);
    long quota = strtol(text, &rest, 10), period = strtol(rest, NULL, 10);
    if (quota <= 0) {
        read_text(folder, "/cpu.cfs_quota_us", text, sizeof text);
        quota = strtol(text, NULL, 10);
        read_text(folder, "/cpu.cfs_period_us", text, sizeof text);
        period = strtol(text, NULL, 10);
    }
    return quota > 0 && period > 0 ? (uint32_t)((quota - 1) / period + 1) : UINT32_MAX;
}

uint32_t tn_cgroup_cores(const char *membership, const char *mount) {
    static const struct {
        const char *marker, *subfolder;
    } hierarchies[] = {{"0::", ""}, {":cpu,cpuacct:", "/cpu"}, {":cpu:", "/cpu"}};

    char groups[TN_PATH_MAX], folder[TN_PATH_MAX];
    read_text(membership, "", groups, sizeof groups);
    uint32_t cores = UINT32_MAX;
    for (size_t i = 0; i < sizeof hierarchies / sizeof *hierarchies; i++) {
        const char *group = strstr(groups, hierarchies[i].marker);
        if (!group) continue;
        group += strlen(hierarchies[i].marker);
        snprintf(folder, sizeof folder, "%s%s%.*s/", mount, hierarchies[i].subfolder,
                 (int)strcspn(group, "\n"), group);
        for (char *end; (end = strrchr(folder + strlen(mount), '/'));) {
            *end = '\0';
            uint32_t quota = quota_of(folder);
            if (quota < cores) cores = quota;
        }
    }
    return cores;
}

uint32_t tn_os_usable_cores(void) {
    long cores = sysconf(_SC_NPROCESSORS_ONLN);
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
    uint32_t quota = tn_cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup");
    if (quota < cores) cores = quota;
#endif
    return cores > 0 ? (uint32_t)cores : 1;
}
