#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace poolwatch::dashboard {

/// A file of the built-in dashboard. Both views last as long as the program.
struct Asset {
  std::string_view content_type;
  std::string_view body;
};

/// To be sent with every asset: the page loads nothing from elsewhere, and no other site may frame it.
inline constexpr std::string_view content_security_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// The asset at a request path without its query: "/" is the page, and "/assets/NAME" what it loads.
std::optional<Asset> find_asset(std::string_view path);

/// The page as one file that opens offline and shows `json`: a Report of api.d.ts, as valid JSON.
std::string report_html(std::string_view json);

}  // namespace poolwatch::dashboard
