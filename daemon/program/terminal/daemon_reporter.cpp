#include <fmt/format.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "formats/json_reading.hpp"
#include "formats/status_json.hpp"
#include "http/client.hpp"
#include "terminal/reporter.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

constexpr std::string_view wrong_port = "Is --url the daemon's admin port?";

/// The API's own explanation, if the body is one of its errors.
std::string error_in(const std::string& body) {
  std::error_code broken;
  const boost::json::value root = boost::json::parse(body, broken);
  const boost::json::value* error = root.find_pointer("/error", broken);
  return error != nullptr && error->is_string() ? std::string(error->get_string()) : "";
}

std::string for_source(const std::string& route, const std::string& source) {
  return source.empty() ? route
                        : route + "?source=" + boost::urls::encode(source, boost::urls::unreserved_chars);
}

std::vector<std::string> read_source_names(const boost::json::value& root) {
  std::vector<std::string> names;
  for (const auto& source : root.at("sources").as_array()) names.emplace_back(source.at("name").as_string());
  return names;
}

std::vector<std::string> describe_troubled_endings(const boost::json::value& root) {
  std::vector<std::string> sentences;
  if (!root.as_object().contains("ended")) return sentences;
  for (const auto& ended : root.at("ended").as_array()) {
    if (!ended.at("in_trouble").as_bool()) continue;
    sentences.push_back(text::printable(fmt::format("{} ended in trouble. Its last status: {}",
                                                    std::string_view(ended.at("name").as_string()),
                                                    std::string_view(ended.at("summary").as_string()))));
  }
  return sentences;
}

class DaemonReporter final : public Reporter {
 public:
  DaemonReporter(const std::string& url, const Subject& subject)
      : url_(admin_url(url)), only_source_(subject.source), ca_file_(subject.ca_file) {}

  std::vector<std::string> sources() override {
    if (!only_source_.empty()) return {only_source_};
    std::vector<std::string> names = read("/api/sources", read_source_names, timeout_).value;
    if (names.empty())
      throw failure("the daemon watches nothing", "`poolwatch ps` lists what it can attach to.");
    return names;
  }

  std::vector<std::string> troubled_endings() override {
    if (!only_source_.empty()) return {};
    return read("/api/sources", describe_troubled_endings, timeout_).value;
  }

  Reading<Status> status(const std::string& source) override {
    return read(for_source("/api/status", source), formats::read_status, timeout_);
  }

  Reading<Stacks> stacks(const std::string& source) override {
    constexpr std::chrono::seconds time_to_load_symbols{30};
    return read(for_source("/api/stacks", source), formats::read_stacks, time_to_load_symbols);
  }

  std::string report(const std::string& source, std::optional<std::uint64_t> episode) override {
    constexpr std::chrono::seconds time_to_read_the_disk{30};
    std::string target = for_source("/api/report", source);
    if (episode) target += fmt::format("{}episode={}", source.empty() ? '?' : '&', *episode);
    const program::HttpReply reply = get(target, time_to_read_the_disk);
    require_success(reply);
    if (reply.body.find(R"(id="report")") == std::string::npos)
      throw failure("the answer is not poolwatch's", wrong_port);
    return reply.body;
  }

  std::string address() const override { return program::without_password(url_); }
  void hurry(std::chrono::seconds timeout) override { timeout_ = timeout; }

 private:
  NoStatus failure(std::string_view cause, std::string_view hint) const {
    return NoStatus(fmt::format("no status from {}: {}. {}", address(), cause, hint));
  }

  program::HttpReply get(const std::string& target, std::chrono::seconds timeout) const try {
    return program::http_get({.url = url_ + target, .timeout = timeout, .ca_file = ca_file_});
  } catch (const program::HttpCallError& error) {
    const bool is_distrusted = std::string_view(error.what()).find("certificate") != std::string_view::npos;
    throw failure(error.what(),
                  is_distrusted ? "--ca-file names the authority to trust." : "Is the daemon running?");
  }

  void require_success(const program::HttpReply& reply) const {
    if (reply.status == 401) {
      throw failure("it wants a user and a right password",
                    "Put USER:PASSWORD@ before the host, in --url or in POOLWATCH_URL.");
    }
    if (reply.status != 200) {
      const std::string error = error_in(reply.body);
      throw failure(fmt::format("the answer was HTTP {}", reply.status), error.empty() ? wrong_port : error);
    }
  }

  template <class Value>
  Reading<Value> read(const std::string& target, Value (*from_json)(const boost::json::value&),
                      std::chrono::seconds timeout) const {
    const program::HttpReply reply = get(target, timeout);
    require_success(reply);
    try {
      return {from_json(boost::json::parse(reply.body)), reply.body};
    } catch (const std::exception&) {
      throw failure("the answer is not in the form of this version of poolwatch", wrong_port);
    }
  }

  const std::string url_;
  const std::string only_source_;
  const std::string ca_file_;
  std::chrono::seconds timeout_{5};
};

}  // namespace

std::string admin_url(const std::string& typed) {
  const std::size_t separator = typed.find("://");
  const bool has_scheme = separator != std::string::npos;
  const std::string scheme = has_scheme ? text::normalized(typed.substr(0, separator)) : "http";
  std::string address = text::trimmed(has_scheme ? typed.substr(separator + 3) : typed);
  address.erase(address.find_last_not_of('/') + 1);
  if (address.empty() || (scheme != "http" && scheme != "https")) {
    throw std::invalid_argument(fmt::format("--url: \"{}\" is not like http://127.0.0.1:9464, the admin port",
                                            text::printable(program::without_password(typed))));
  }
  // Or a part of the password would be taken for the host, and the rest be sent there.
  if (const std::size_t at = address.rfind('@');
      at != std::string::npos && address.find_first_of("@/?# ") < at) {
    throw std::invalid_argument(
        "--url: percent-encode the user and the password: @ is %40, / is %2F, ? is %3F, # is %23, a blank "
        "%20");
  }
  return scheme + "://" + address;
}

std::unique_ptr<Reporter> make_daemon_reporter(const std::string& url, const Subject& subject) {
  return std::make_unique<DaemonReporter>(url, subject);
}

}  // namespace poolwatch::terminal
