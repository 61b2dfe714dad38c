#include "http/socket_owners.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

namespace poolwatch::serving {
namespace {

template <class Body>
struct NetlinkMessage {
  nlmsghdr header;
  Body body;
};

void copy_address(const boost::asio::ip::address& address, void* field) {
  const auto copy = [field](const auto& bytes) { std::memcpy(field, bytes.data(), bytes.size()); };
  if (address.is_v4()) {
    copy(address.to_v4().to_bytes());
  } else {
    copy(address.to_v6().to_bytes());
  }
}

}  // namespace

SocketOwners::SocketOwners() : netlink_(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG)) {}

SocketOwners::~SocketOwners() {
  if (netlink_ >= 0) ::close(netlink_);
}

std::optional<uid_t> SocketOwners::owner_of(const boost::asio::ip::tcp::endpoint& theirs,
                                            const boost::asio::ip::tcp::endpoint& ours) const {
  NetlinkMessage<inet_diag_req_v2> question{};
  question.header.nlmsg_len = sizeof question;
  question.header.nlmsg_type = SOCK_DIAG_BY_FAMILY;
  question.header.nlmsg_flags = NLM_F_REQUEST;
  question.body.sdiag_family = static_cast<std::uint8_t>(theirs.protocol().family());
  question.body.sdiag_protocol = IPPROTO_TCP;
  inet_diag_sockid& id = question.body.id;
  id.idiag_sport = htons(theirs.port());
  id.idiag_dport = htons(ours.port());
  copy_address(theirs.address(), id.idiag_src);
  copy_address(ours.address(), id.idiag_dst);
  id.idiag_cookie[0] = id.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  if (::send(netlink_, &question, sizeof question, 0) < 0) return std::nullopt;

  // The kernel has queued its one answer by now. The attributes that do not fit are discarded.
  NetlinkMessage<inet_diag_msg> answer{};
  if (::recv(netlink_, &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer ||
      answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY) {
    return std::nullopt;
  }
  // A socket that its process has closed has no inode, and may be reported as root's. If the connection is
  // gone altogether, the kernel answers with a listener on that port, which has no remote port.
  if (answer.body.idiag_inode == 0 || answer.body.id.idiag_dport != id.idiag_dport) return std::nullopt;
  return answer.body.idiag_uid;
}

}  // namespace poolwatch::serving
