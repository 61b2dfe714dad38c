#pragma once

#include <filesystem>

#include "model/time.hpp"

/// How the recording gets out of a full disk. SQLite needs free space even to delete.
namespace poolwatch::recording {

/// Whether the folder's disk has too little space left for the write-ahead log and the reserve.
bool is_nearly_full(const std::filesystem::path& folder);

// The reserve is a file that only takes up space. On a full disk the database cannot grow to take in the
// write-ahead log, and until it has, nothing can be deleted. Releasing the reserve lets it grow that much.

/// Does nothing if the reserve is there, or if there is no room for it.
void take_reserve(const std::filesystem::path& folder);
void release_reserve(const std::filesystem::path& folder);

/// Deletes what has expired in steps that fit the free space, and shrinks the file after each. The arguments
/// are those of Writer and Writer::maintain(). No other connection may be open. Throws as a Writer does.
void prune_in_small_steps(const std::filesystem::path& folder, Duration retention, Time system_time,
                          Duration elapsed);

}  // namespace poolwatch::recording
