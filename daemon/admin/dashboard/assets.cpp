#include "dashboard/assets.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <vector>

#include "formats/bodies.hpp"

namespace poolwatch::dashboard {
namespace {

using namespace std::string_view_literals;

struct File {
  std::string_view name;
  std::string_view text;
};

/// Those of web/, and a module with the table of series.
const std::vector<File>& files() {
  static const std::string series = "export const CHARTS = " + formats::charts_body() + ";\n";
  static const std::vector<File> all{
#include "embedded_files.inc"
      File{"series.js", series}};
  return all;
}

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/javascript; charset=utf-8";
}

std::optional<Asset> find_file(std::string_view name) {
  const auto file = std::ranges::find(files(), name, &File::name);
  if (file == files().end()) return std::nullopt;
  return Asset{.content_type = content_type_of(name), .body = file->text};
}

/// The file as a URL in double quotes, which is safe in an attribute and in JSON inside a script element.
std::string quoted_data_url(const File& file) {
  static constexpr auto left_as_is = boost::urls::unreserved_chars + " !$'()*+,/:;=?@[]{|}";
  // A data URL has no folder, so modules name each other through the import map.
  const std::string text = boost::replace_all_copy(std::string(file.text), R"(from "./)", R"(from ")");
  return "\"data:" + std::string(content_type_of(file.name)) + "," + boost::urls::encode(text, left_as_is) +
         '"';
}

/// What a report has in its head and the live page has not.
std::string report_head(std::string_view json) {
  std::string imports;
  for (const File& file : files()) {
    if (!file.name.ends_with(".js") || file.name.ends_with(".min.js")) continue;
    imports += (imports.empty() ? "\n\"" : ",\n\"") + std::string(file.name) + "\": " + quoted_data_url(file);
  }
  // Only a "<" can end a script element, and JSON has one only inside strings, where this escape is the same.
  const std::string data = boost::replace_all_copy(std::string(json), "<", "\\u003c");
  return R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )"
         R"(script-src data: 'unsafe-inline'; style-src data:; img-src data:; base-uri 'none'; form-action 'none'">)"
         "\n<script type=\"application/json\" id=\"report\">" +
         data + "</script>\n<script type=\"importmap\">{\"imports\": {" + imports + "}}</script>";
}

}  // namespace

std::optional<Asset> find_asset(std::string_view path) {
  constexpr std::string_view prefix = "/assets/";
  if (path == "/") return find_file("index.html");
  if (path.starts_with(prefix)) return find_file(path.substr(prefix.size()));
  return std::nullopt;
}

std::string report_html(std::string_view json) {
  std::string html(std::ranges::find(files(), "index.html", &File::name)->text);
  boost::replace_first(html, "assets/main.js", "assets/report.js");
  for (const File& file : files()) {
    const std::string link = "\"assets/" + std::string(file.name) + '"';
    if (html.find(link) != std::string::npos) boost::replace_all(html, link, quoted_data_url(file));
  }
  // Last, so that nothing in the users' text is taken for a link.
  boost::replace_first(html, "<!-- A report's data goes here. -->", report_head(json));
  return html;
}

}  // namespace poolwatch::dashboard
