#include "terminal/messages.hpp"

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <cstdio>
#include <string>

#include "terminal/palette.hpp"
#include "text/text.hpp"

namespace poolwatch::terminal {
namespace {

bool messages_are_json = false;

void write_message(const char* key, const std::string& prefix, std::string_view message) {
  const std::string safe = text::printable(message);
  const std::string line =
      messages_are_json ? boost::json::serialize(boost::json::object{{key, safe}}) : prefix + ' ' + safe;
  std::fputs((line + '\n').c_str(), stderr);
}

}  // namespace

void give_messages_as_json() { messages_are_json = true; }

void tell_error(std::string_view message) {
  write_message("error", Palette(stderr).alarming("poolwatch:"), message);
}

void tell_note(std::string_view message) { write_message("note", "poolwatch:", message); }

}  // namespace poolwatch::terminal
