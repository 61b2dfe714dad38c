#include "dashboard/assets.hpp"

#include <algorithm>
#include <array>

namespace poolwatch::dashboard {
namespace {

using namespace std::string_view_literals;

struct File {
  std::string_view name;
  std::string_view text;
};

constexpr std::array files{
#include "embedded_files.inc"
};

std::string_view content_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  return "text/javascript; charset=utf-8";
}

std::optional<Asset> find_file(std::string_view name) {
  const auto* file = std::ranges::find(files, name, &File::name);
  if (file == files.end()) return std::nullopt;
  return Asset{.content_type = content_type_of(name), .body = file->text};
}

}  // namespace

std::optional<Asset> find_asset(std::string_view path) {
  constexpr std::string_view prefix = "/assets/";
  if (path == "/") return find_file("index.html");
  if (path.starts_with(prefix)) return find_file(path.substr(prefix.size()));
  return std::nullopt;
}

}  // namespace poolwatch::dashboard
