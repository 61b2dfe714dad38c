#include "os/cgroups.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "os/processor_count.hpp"

namespace processor_counting {
namespace {

namespace fs = std::filesystem;

/// A made-up file system, seen by a process that may use eight CPUs.
class ProcessorCount : public testing::Test {
 protected:
  ~ProcessorCount() override { fs::remove_all(root_); }

  void write(const fs::path& path, std::string_view text) {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text << '\n';
  }

  void join_v2(const std::string& cgroup) {
    write("proc/self/cgroup", "0::" + cgroup);
    write("proc/self/mountinfo",
          "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
          "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 master:2 - cgroup2 cgroup2 rw,nsdelegate");
  }

  /// Beside an empty version 2 hierarchy, as systemd's hybrid layout has it.
  void join_v1(const std::string& cgroup, const std::string& mounted_subtree) {
    write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:" + cgroup + "\n0::/");
    write("proc/self/mountinfo",
          "30 22 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
          "31 22 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
          "32 22 0:28 " +
              mounted_subtree + " /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct");
  }

  void set_v1_quota(const fs::path& directory, std::string_view quota) {
    write("sys/fs/cgroup/cpu,cpuacct" / directory / "cpu.cfs_quota_us", quota);
    write("sys/fs/cgroup/cpu,cpuacct" / directory / "cpu.cfs_period_us", "100000");
  }

  poolwatch::os::Cgroups cgroups(pid_t pid = 0) const { return poolwatch::os::Cgroups(pid, root_); }

  std::string counted() const {
    const auto [count, source, is_certain] = poolwatch::os::processor_count(8, cgroups());
    return std::to_string(count) + " by " + source;
  }

  fs::path root_ = fs::temp_directory_path() / ("poolwatch-cgroups-" + std::to_string(getpid()));
};

TEST_F(ProcessorCount, IsTheAffinityWithoutCgroupFiles) { EXPECT_EQ(counted(), "8 by affinity"); }

TEST_F(ProcessorCount, RoundsAQuotaUp) {
  join_v2("/shop");
  write("sys/fs/cgroup/shop/cpu.max", "150000 100000");
  EXPECT_EQ(counted(), "2 by cgroup v2 quota");
  write("sys/fs/cgroup/shop/cpu.max", "50000 100000");
  EXPECT_EQ(counted(), "1 by cgroup v2 quota");
  write("sys/fs/cgroup/shop/cpu.max", "30000 10000");
  EXPECT_EQ(counted(), "3 by cgroup v2 quota");
}

TEST_F(ProcessorCount, IgnoresAQuotaThatIsAbsentLargerOrUnreadable) {
  join_v2("/shop");
  for (const auto* quota :
       {"max 100000", "1600000 100000", "9223372036854775807 1", "100000 0", "100000", ""}) {
    write("sys/fs/cgroup/shop/cpu.max", quota);
    EXPECT_EQ(counted(), "8 by affinity") << quota;
  }
}

TEST_F(ProcessorCount, TakesTheTightestQuotaAmongTheParents) {
  join_v2("/pods/shop/main");
  write("sys/fs/cgroup/pods/cpu.max", "400000 100000");
  write("sys/fs/cgroup/pods/shop/cpu.max", "200000 100000");
  write("sys/fs/cgroup/pods/shop/main/cpu.max", "max 100000");
  write("sys/fs/cgroup/pods/neighbour/cpu.max", "100000 100000");
  EXPECT_EQ(counted(), "2 by cgroup v2 quota");
}

TEST_F(ProcessorCount, ReadsTheRootOfAContainersCgroupNamespace) {
  join_v2("/");
  write("sys/fs/cgroup/cpu.max", "300000 100000");
  EXPECT_EQ(counted(), "3 by cgroup v2 quota");
}

TEST_F(ProcessorCount, ReadsVersion1QuotasAndTheirParents) {
  join_v1("/pods/shop", "/");
  set_v1_quota("pods/shop", "-1");
  EXPECT_EQ(counted(), "8 by affinity");
  set_v1_quota("pods", "400000");
  EXPECT_EQ(counted(), "4 by cgroup v1 quota");
  set_v1_quota("pods/shop", "150000");
  EXPECT_EQ(counted(), "2 by cgroup v1 quota");
}

TEST_F(ProcessorCount, FindsItsCgroupWhenOnlyASubtreeIsMounted) {
  join_v1(R"(/machine/my\x2dshop/main)", R"(/machine/my\134x2dshop)");
  set_v1_quota("main", "200000");
  EXPECT_EQ(counted(), "2 by cgroup v1 quota");
}

TEST_F(ProcessorCount, IgnoresAMountOfAnothersSubtree) {
  join_v1("/docker/shop", "/docker/neighbour");
  set_v1_quota("", "100000");
  EXPECT_EQ(counted(), "8 by affinity");
}

TEST_F(ProcessorCount, FollowsTheRealAffinity) {
  std::jthread([] {
    cpu_set_t only_this{};
    CPU_SET(sched_getcpu(), &only_this);
    ASSERT_EQ(sched_setaffinity(0, sizeof only_this, &only_this), 0);
    const auto [count, source, is_certain] = poolwatch::os::processor_count();
    EXPECT_EQ(count, 1);
    EXPECT_EQ(source, "affinity");
  }).join();
}

using CgroupsOfAnotherProcess = ProcessorCount;

TEST_F(CgroupsOfAnotherProcess, AreReadFromOurMountWhereItShowsThem) {
  join_v2("/agent");
  write("proc/7/cgroup", "0::/pods/shop");
  write("sys/fs/cgroup/agent/cpu.max", "100000 100000");
  write("sys/fs/cgroup/pods/cpu.max", "300000 100000");
  EXPECT_EQ(cgroups(7).cpu_quota().amount, 3);
}

TEST_F(CgroupsOfAnotherProcess, AreReadFromItsOwnMountByASidecar) {
  join_v2("/");
  write("sys/fs/cgroup/cpu.max", "100000 100000");
  write("proc/7/cgroup", "0::/../shop");
  EXPECT_FALSE(cgroups(7).cpu_quota().is_visible);

  write("proc/7/mountinfo", "30 22 0:26 /../shop /sys/fs/cgroup ro - cgroup2 cgroup2 rw");
  write("proc/7/root/sys/fs/cgroup/cpu.max", "400000 100000");
  EXPECT_EQ(cgroups(7).cpu_quota().amount, 4);

  ASSERT_EQ(mkfifo((root_ / "proc/7/root/sys/fs/cgroup/pids.max").c_str(), 0600), 0);
  EXPECT_EQ(cgroups(7).tasks_left().amount, std::nullopt);
}

using RoomInCgroups = ProcessorCount;

TEST_F(RoomInCgroups, ForTasksIsTheLeastAmongTheParents) {
  join_v2("/pod/shop");
  write("sys/fs/cgroup/pod/shop/pids.max", "max");
  write("sys/fs/cgroup/pod/shop/pids.current", "30");
  EXPECT_EQ(cgroups().tasks_left().amount, std::nullopt);
  EXPECT_TRUE(cgroups().tasks_left().is_visible);
  write("sys/fs/cgroup/pod/shop/pids.max", "100");
  EXPECT_EQ(cgroups().tasks_left().amount, 70);
  write("sys/fs/cgroup/pod/pids.max", "200");
  write("sys/fs/cgroup/pod/pids.current", "190");
  EXPECT_EQ(cgroups().tasks_left().amount, 10);
  write("sys/fs/cgroup/pod/pids.current", "201");
  EXPECT_EQ(cgroups().tasks_left().amount, 0);
}

TEST_F(RoomInCgroups, ForMemoryCountsInactiveFileCacheAsFree) {
  join_v2("/shop");
  write("sys/fs/cgroup/shop/memory.max", "1000");
  write("sys/fs/cgroup/shop/memory.current", "900");
  write("sys/fs/cgroup/shop/memory.stat", "anon 500\ninactive_file 300\nactive_file 100");
  EXPECT_EQ(cgroups().memory_left().amount, 400);
}

TEST_F(RoomInCgroups, ForMemoryIsReadFromVersion1) {
  write("proc/self/cgroup", "4:memory:/shop");
  write("proc/self/mountinfo", "31 22 0:27 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory");
  write("sys/fs/cgroup/memory/shop/memory.limit_in_bytes", "9223372036854771712");
  write("sys/fs/cgroup/memory/shop/memory.usage_in_bytes", "900");
  write("sys/fs/cgroup/memory/shop/memory.stat", "inactive_file 1\ntotal_inactive_file 300");
  EXPECT_EQ(cgroups().memory_left().amount, std::nullopt);
  write("sys/fs/cgroup/memory/shop/memory.limit_in_bytes", "1000");
  EXPECT_EQ(cgroups().memory_left().amount, 400);
}

}  // namespace
}  // namespace processor_counting
