#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/source_info.hpp"
#include "model/stacks.hpp"

namespace poolwatch::diagnosis {

/// The change to the code that ends a kind of wait, in the source's own language. It follows the word "to".
std::string_view cure(std::optional<WaitKind> kind, SourceKind source);

/// A cure as a sentence of its own.
std::string as_command(std::string_view action);

/// For workers that wait for many different peers, such as their own clients. No one call is slow.
inline constexpr std::string_view cure_for_many_peers =
    "await these sockets instead of keeping a worker for each";

}  // namespace poolwatch::diagnosis
