#ifndef TN_OS_POSIX_CORES_H
#define TN_OS_POSIX_CORES_H

#include <stdint.h>

/* The tightest CPU quota, in cores rounded up, on the way from the cgroup named in `membership`
 * (the format of /proc/self/cgroup) to the root mounted at `mount`. UINT32_MAX if there is none. */
uint32_t tn_cgroup_cores(const char *membership, const char *mount);

#endif
