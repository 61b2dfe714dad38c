#include "live/root.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include "scratch.hpp"

namespace poolwatch::dotnet::live {
namespace {

TEST(DotnetRoot, FollowsALinkToAFileButNotToOneOfTheKernels) {
  const Scratch scratch;
  create_symlink(scratch.write("real", "text"), scratch.folder() / "plain");
  std::filesystem::create_symlink("/proc/version", scratch.folder() / "kernels");
  const Root root(Process{.pid = getpid()});
  EXPECT_EQ(root.read(scratch.folder() / "plain"), "text");
  EXPECT_EQ(root.read(scratch.folder() / "kernels"), std::nullopt);
  EXPECT_FALSE(root.open_file(scratch.folder() / "kernels").is_open());
}

}  // namespace
}  // namespace poolwatch::dotnet::live
