#include "account_check.hpp"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <string>
#include <vector>

namespace poolwatch::serving {
namespace {

/// Calls getpwuid_r() or one of its kind. The entry's strings point into `buffer`.
template <class Key, class Entry>
bool look_up(int (*find)(Key, Entry*, char*, std::size_t, Entry**), Key key, Entry& entry,
             std::vector<char>& buffer) {
  Entry* found = nullptr;
  buffer.resize(4096);
  while (find(key, &entry, buffer.data(), buffer.size(), &found) == ERANGE) buffer.resize(buffer.size() * 2);
  return found != nullptr;
}

std::vector<gid_t> groups_of(const passwd& account) {
  std::vector<gid_t> groups(NGROUPS_MAX + 1);
  auto count = static_cast<int>(groups.size());
  if (::getgrouplist(account.pw_name, account.pw_gid, groups.data(), &count) < 0) return {account.pw_gid};
  groups.resize(static_cast<std::size_t>(count));
  return groups;
}

bool is_listed(uid_t user, const Readers& readers) {
  if (std::ranges::count(readers.users, std::to_string(user)) > 0) return true;
  passwd account{};
  std::vector<char> account_strings;
  if (!look_up(::getpwuid_r, user, account, account_strings)) return false;
  if (std::ranges::count(readers.users, std::string(account.pw_name)) > 0) return true;

  const std::vector<gid_t> groups = groups_of(account);
  return std::ranges::any_of(readers.groups, [&](const std::string& name) {
    group entry{};
    std::vector<char> group_strings;
    return look_up(::getgrnam_r, name.c_str(), entry, group_strings) &&
           std::ranges::count(groups, entry.gr_gid) > 0;
  });
}

}  // namespace

bool is_root_or_self(uid_t user) { return user == 0 || user == ::geteuid(); }

void AccountCheck::check(uid_t user, const std::function<void(Result)>& done) {
  if (is_root_or_self(user)) return done(Result::listed);
  const auto run = [to_port = to_port_, readers = readers_, user, done] {
    const Result result = is_listed(user, readers) ? Result::listed : Result::not_listed;
    to_port([done, result] { done(result); });
  };
  thread_.post(std::to_string(user), {run, [done] { done(Result::too_many); }});
}

}  // namespace poolwatch::serving
