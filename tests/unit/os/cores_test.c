/* How many cores may be used, from cgroup trees laid out as the kernel's are. */
#include "os/os.h"
#include "os/posix/cores.h"
#include "support/files.h"
#include "support/test.h"

#include <sched.h>
#include <stdio.h>

static void put(const char *folder, const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "mount/%s", folder);
    assert_int_equal(tn_os_make_folders(scratch_path(path)), 0);
    snprintf(path, sizeof path, "mount/%s/%s", folder, name);
    save_file(scratch_path(path), text, strlen(text));
}

static uint32_t cores_for(const char *membership) {
    save_file(scratch_path("cgroup"), membership, strlen(membership));
    return tn_cgroup_cores(scratch_path("cgroup"), scratch_path("mount"));
}

static int unmount(void **state) {
    (void)state;
    remove_tree(scratch_path("mount"));
    return 0;
}

static void version_2_takes_the_tightest_quota_up_to_the_root(void **state) {
    (void)state;
    put("a/b", "cpu.max", "max 100000\n");
    assert_int_equal(cores_for("0::/a/b\n"), UINT32_MAX);
    put("a/b", "cpu.max", "400000 100000\n");
    assert_int_equal(cores_for("0::/a/b\n"), 4);
    put("a", "cpu.max", "250000 100000\n");
    put("other", "cpu.max", "100000 100000\n");
    assert_int_equal(cores_for("0::/a/b\n"), 3);
    put(".", "cpu.max", "1000 100000\n");
    assert_int_equal(cores_for("0::/a/b\n"), 1);
    assert_int_equal(cores_for("0::/\n"), 1);
}

static void version_1_reads_quota_and_period(void **state) {
    (void)state;
    put("cpu/job", "cpu.cfs_period_us", "50000\n");
    put("cpu/job", "cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cores_for("4:cpu,cpuacct:/job\n"), UINT32_MAX);
    put("cpu/job", "cpu.cfs_quota_us", "100000\n");
    assert_int_equal(cores_for("5:cpuset:/\n4:cpu,cpuacct:/job\n0::/\n"), 2);
    assert_int_equal(cores_for("2:cpu:/job"), 2);
    assert_int_equal(cores_for("5:cpuset:/job\n"), UINT32_MAX);
}

/* It is told the host's name for its group, which is mounted as the root. */
static void a_container_finds_its_quota_at_the_root(void **state) {
    (void)state;
    put("cpu", "cpu.cfs_period_us", "100000\n");
    put("cpu", "cpu.cfs_quota_us", "300000\n");
    assert_int_equal(cores_for("4:cpu,cpuacct:/docker/0123abcd\n"), 3);
}

static void what_cannot_be_read_is_no_limit(void **state) {
    (void)state;
    static const char *const unreadable[] = {"", "100000", "100000 0\n", "many\n"};
    for (size_t i = 0; i < sizeof unreadable / sizeof *unreadable; i++) {
        put(".", "cpu.max", unreadable[i]);
        assert_int_equal(cores_for("0::/\n"), UINT32_MAX);
    }
    assert_int_equal(tn_cgroup_cores(scratch_path("absent"), scratch_path("mount")), UINT32_MAX);
}

static void affinity_is_respected(void **state) {
    (void)state;
    cpu_set_t allowed, one;
    assert_int_equal(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    assert_in_range(tn_os_usable_cores(), 1, CPU_COUNT(&allowed));
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(tn_os_usable_cores(), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(version_2_takes_the_tightest_quota_up_to_the_root, unmount),
        cmocka_unit_test_teardown(version_1_reads_quota_and_period, unmount),
        cmocka_unit_test_teardown(a_container_finds_its_quota_at_the_root, unmount),
        cmocka_unit_test_teardown(what_cannot_be_read_is_no_limit, unmount),
        cmocka_unit_test(affinity_is_respected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
