#pragma once

#include <boost/json/object.hpp>
#include <boost/json/value.hpp>

#include "formats/bodies.hpp"
#include "model/status.hpp"

namespace poolwatch::formats {

/// The fields of /api/status, to which a caller may add its own.
boost::json::object status_json(const Snapshot& snapshot, const PortStatus& port = {});

/// The fields `gc`, `routes` and `resources`, as a status has them.
boost::json::object circumstances_json(const Circumstances& circumstances);

/// Gives the status_of() the snapshot that was written, to the precision of the JSON. Throws on a value of
/// another form.
Status read_status(const boost::json::value& status);

}  // namespace poolwatch::formats
