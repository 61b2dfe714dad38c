#include "identity/pod_paths.hpp"

#include <algorithm>
#include <vector>

#include "text/text.hpp"

namespace poolwatch::dotnet::live {
namespace {

constexpr std::string_view digits = "0123456789";
/// Those of the five characters that end a generated name.
constexpr std::string_view random_letters = "bcdfghjklmnpqrstvwxz2456789";
/// A pod template's hash is a 32-bit number in decimal, with one of these for each digit.
constexpr std::string_view hash_letters = "456789bcdf";

bool is_made_of(std::string_view word, std::string_view letters) {
  return !word.empty() && word.find_first_not_of(letters) == std::string_view::npos;
}

/// A static pod has a hash of 32 digits in place of a UUID.
bool is_uid(std::string_view word) {
  return (word.size() == 36 || word.size() == 32) && is_made_of(word, "0123456789abcdef-");
}

std::string pod_uid_in_name(std::string_view name) {
  name = name.substr(0, name.find(".slice"));
  if (const std::size_t dash = name.find("-pod"); dash != std::string_view::npos)
    name.remove_prefix(dash + 1);
  if (!name.starts_with("pod")) return "";
  std::string uid(name.substr(3));
  std::ranges::replace(uid, '_', '-');
  return is_uid(uid) ? uid : "";
}

/// Takes the last dash and word off the name, if the word is of those letters and has such a length.
bool remove_last_word(std::string_view& name, std::string_view letters, std::size_t shortest,
                      std::size_t longest) {
  const std::size_t dash = name.rfind('-');
  if (dash == std::string_view::npos || dash == 0) return false;
  const std::string_view word = name.substr(dash + 1);
  if (word.size() < shortest || word.size() > longest || !is_made_of(word, letters)) return false;
  name = name.substr(0, dash);
  return true;
}

}  // namespace

std::string pod_uid_in_cgroups(std::string_view cgroups) {
  for (const std::string_view line : text::split(cgroups, '\n')) {
    // A process may be free to name the cgroups below its own, so the outermost pod counts. Any user may
    // name those below their systemd instance.
    for (const std::string_view name : text::split(line, '/')) {
      if (name.starts_with("user@")) break;
      if (std::string uid = pod_uid_in_name(name); !uid.empty()) return uid;
    }
  }
  return "";
}

std::optional<ContainerMount> container_in_mounts(std::string_view mounts) {
  constexpr std::size_t root_field = 3;
  for (const std::string_view line : text::split(mounts, '\n')) {
    const std::vector<std::string_view> fields = text::split(line, ' ');
    if (fields.size() <= root_field) continue;
    // The path begins at the root of its file system, which may be the kubelet's folder or `pods` itself.
    const std::vector<std::string_view> path = text::split(fields[root_field], '/');
    if (path.size() < 4) continue;
    const auto last = path.rbegin();
    if (is_uid(last[3]) && last[2] == "containers" && is_object_name(last[1]))
      return ContainerMount{std::string(last[3]), std::string(last[1])};
  }
  return std::nullopt;
}

std::optional<PodName> pod_of_log_folder(std::string_view folder, std::string_view uid) {
  const std::vector<std::string_view> parts = text::split(folder, '_');
  if (parts.size() != 3 || parts[2] != uid || !is_object_name(parts[0]) || !is_object_name(parts[1]))
    return std::nullopt;
  return PodName{std::string(parts[0]), std::string(parts[1])};
}

bool is_object_name(std::string_view name) {
  constexpr std::size_t longest = 253;
  return name.size() <= longest && is_made_of(name, "abcdefghijklmnopqrstuvwxyz0123456789-.") &&
         name.front() != '.';
}

std::string workload_of(std::string_view pod) {
  constexpr std::size_t random_size = 5;
  constexpr std::size_t longest_generated = 63;
  constexpr std::size_t longest_hash = 10;
  if (remove_last_word(pod, random_letters, random_size, random_size)) {
    // A CronJob adds the time in minutes. One hash in 40,000 is shorter than six letters.
    if (!remove_last_word(pod, digits, 8, 8)) remove_last_word(pod, hash_letters, 6, longest_hash);
  } else if (pod.size() == longest_generated &&
             is_made_of(pod.substr(pod.size() - random_size), random_letters)) {
    // A long name is cut to make room for the random letters, and loses the end of its hash first.
    pod.remove_suffix(random_size);
    remove_last_word(pod, hash_letters, 1, longest_hash);
  } else {
    remove_last_word(pod, digits, 1, random_size);
  }
  return std::string(pod);
}

}  // namespace poolwatch::dotnet::live
