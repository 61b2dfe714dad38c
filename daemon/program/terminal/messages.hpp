#pragma once

#include <string_view>

/// What a command says on standard error: a line of text after "poolwatch: ", or a line of JSON.
namespace poolwatch::terminal {

/// For --json. Call it before there are other threads.
void give_messages_as_json();

/// Why the command failed, in whole or in part. In JSON it is {"error": message}, as in the admin API.
void tell_error(std::string_view message);
/// Anything else. In JSON it is {"note": message}.
void tell_note(std::string_view message);

}  // namespace poolwatch::terminal
