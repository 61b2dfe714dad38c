#include "os/processor_count.hpp"

#include <gtest/gtest.h>
#include <sched.h>
#include <unistd.h>

#include <fstream>
#include <thread>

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

  std::string counted() const {
    const auto [count, source, is_certain] = poolwatch::os::processor_count(8, root_);
    return std::to_string(count) + " by " + source;
  }

 private:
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

}  // namespace
}  // namespace processor_counting
