#include "http/message.hpp"

#include "http/syntax.hpp"

namespace poolwatch::serving {

void Message::set_request_line(std::string_view method, std::string_view target) {
  constexpr std::size_t room_for_usual_headers = 256;
  head_.reserve(method.size() + target.size() + room_for_usual_headers);
  method_end_ = head_.append(method).size();
  target_end_ = head_.append(target).size();
}

void Message::add_header(std::string_view name, std::string_view value) {
  head_.append(name).append(1, ':').append(value).append(1, '\n');
}

void Message::keep_only_method() {
  target_end_ = method_end_;
  head_.erase(method_end_).shrink_to_fit();
  std::string().swap(body);
}

std::string_view Message::path() const {
  const std::string_view path = target().substr(0, target().find('?'));
  if (path.starts_with('/')) return path;

  const std::size_t scheme_end = path.find("://");
  if (scheme_end == std::string_view::npos) return path;
  const std::size_t host_end = path.find('/', scheme_end + 3);
  return host_end == std::string_view::npos ? "/" : path.substr(host_end);
}

std::optional<std::string> Message::query(std::string_view name) const {
  std::string_view query = target();
  take_until('?', query);
  return find_query_parameter(query, name);
}

std::optional<std::string_view> Message::header(std::string_view name) const {
  std::string_view rest = std::string_view(head_).substr(target_end_);
  while (!rest.empty()) {
    std::string_view line = take_until('\n', rest);
    if (equal_ignoring_case(take_until(':', line), name)) return line;
  }
  return std::nullopt;
}

std::vector<std::pair<std::string_view, std::string_view>> Message::headers() const {
  std::vector<std::pair<std::string_view, std::string_view>> all;
  for (std::string_view rest = std::string_view(head_).substr(target_end_); !rest.empty();) {
    std::string_view line = take_until('\n', rest);
    const std::string_view name = take_until(':', line);
    all.emplace_back(name, line);
  }
  return all;
}

}  // namespace poolwatch::serving
