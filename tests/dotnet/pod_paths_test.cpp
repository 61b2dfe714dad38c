#include "identity/pod_paths.hpp"

#include <gtest/gtest.h>

namespace poolwatch::dotnet::live {
namespace {

const std::string uid = "0f6b1c2e-77aa-4c0d-9e11-5d3c2b1a0f99";
const std::string slice = "pod0f6b1c2e_77aa_4c0d_9e11_5d3c2b1a0f99.slice";
const std::string other_pod = "pod11111111-2222-3333-4444-555555555555";
const std::string id(64, 'c');

TEST(PodPaths, EachRuntimeAndDriverShowsThePodInItsCgroup) {
  const std::string burstable = "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-" + slice;
  const std::string paths[]{
      "/kubepods/burstable/pod" + uid + "/" + id,
      "/kubepods/pod" + uid + "/crio-" + id,
      burstable + "/cri-containerd-" + id + ".scope",
      burstable + "/crio-" + id + ".scope/container",
      "/kubepods.slice/kubepods-" + slice + "/docker-" + id + ".scope",
      "/kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-" + slice + "/cri-containerd-" + id + ".scope",
      "/system.slice/containerd.service/kubepods-besteffort-" + slice + ":cri-containerd:" + id,
      "/../../kubepods-burstable-" + slice + "/cri-containerd-" + id + ".scope",
      "/../../pod" + uid + "/" + id,
      "/kubepods/pod" + uid + "/" + id + "/kubepods/" + other_pod};
  for (const std::string& path : paths) {
    EXPECT_EQ(pod_uid_in_cgroups("0::" + path + "\n"), uid) << path;
    EXPECT_EQ(pod_uid_in_cgroups("9:rdma:/\n4:cpu,cpuacct:" + path + "\n0::/\n"), uid) << path;
  }
  const std::string of_static_pod(32, 'a');
  EXPECT_EQ(pod_uid_in_cgroups("0::/kubepods/pod" + of_static_pod + "/" + id), of_static_pod);
}

TEST(PodPaths, OtherCgroupsShowNoPod) {
  const std::string paths[]{"",
                            "/",
                            "/system.slice/podman.service",
                            "/system.slice/docker-" + id + ".scope",
                            "/machine.slice/libpod-" + id + ".scope",
                            "/../cri-containerd-" + id + ".scope",
                            "/kubepods/pod" + uid + "0",
                            "/user.slice/user-1000.slice/user@1000.service/kubepods/pod" + uid + "/" + id};
  for (const std::string& path : paths) EXPECT_EQ(pod_uid_in_cgroups("0::" + path), "") << path;
}

TEST(PodPaths, TheTerminationLogNamesTheContainer) {
  const auto line = [](const std::string& root) {
    return "91 80 8:1 " + root + " /x rw - ext4 /dev/sda1 rw\n";
  };
  const std::string others = line("/") + line("/var/lib/kubelet/pods/" + uid + "/etc-hosts") +
                             line("/var/lib/kubelet/pods/" + uid + "/volumes/kubernetes.io~empty-dir/tmp") +
                             line("/var/lib/docker/containers/" + id + "/hostname") + "cut short\n";
  EXPECT_FALSE(container_in_mounts(others));
  const std::string log = "/" + uid + "/containers/app/5f1e22ab";
  for (const char* folder : {"/var/lib/kubelet/pods", "/pods", ""}) {
    const std::string own = line(folder + log);
    const ContainerMount mount = container_in_mounts(others + own).value_or(ContainerMount());
    EXPECT_EQ(mount.pod_uid, uid) << folder;
    EXPECT_EQ(mount.container, "app") << folder;
  }
  EXPECT_FALSE(container_in_mounts(line("/pods/" + uid + "/containers/a\"b/5f1e22ab")));
}

TEST(PodPaths, ALogFolderNamesItsOwnPodOnly) {
  const PodName name = pod_of_log_folder("shop_web.eu-0_" + uid, uid).value_or(PodName());
  EXPECT_EQ(name.pod_namespace, "shop");
  EXPECT_EQ(name.pod, "web.eu-0");
  EXPECT_FALSE(pod_of_log_folder("shop_" + uid + "_" + other_pod.substr(3), uid));
  EXPECT_FALSE(pod_of_log_folder("shop__" + uid, uid));
  EXPECT_FALSE(pod_of_log_folder(uid, uid));
}

TEST(PodPaths, AWorkloadIsThePodWithoutWhatItsControllerAdds) {
  const std::string long_name(52, 'a');
  const std::pair<std::string, std::string> cases[]{{"check-out-7d9f8b6c5d-x2x4k", "check-out"},
                                                    {"checkout-5c689d88b-24567", "checkout"},
                                                    {"billing-grpc-x2x4k", "billing-grpc"},
                                                    {"api-2024-x2x4k", "api-2024"},
                                                    {"report-29453760-x2x4k", "report"},
                                                    {"ledger-12", "ledger"},
                                                    {long_name + "-7d9f8x2x4k", long_name},
                                                    {"one-alone", "one-alone"},
                                                    {"x2x4k", "x2x4k"},
                                                    {"", ""}};
  for (const auto& [pod, workload] : cases) EXPECT_EQ(workload_of(pod), workload) << pod;
}

}  // namespace
}  // namespace poolwatch::dotnet::live
