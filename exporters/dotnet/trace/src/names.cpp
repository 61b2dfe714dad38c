#include "trace/names.hpp"

#include "text/text.hpp"

namespace poolwatch::dotnet::trace {
namespace {

std::string_view before(std::string_view text, const char* any_of) {
  return text.substr(0, text.find_first_of(any_of));
}

/// "Get" from "<Get>d__3", "<Get>b__0" or "<<Get>b__0>d", and "Get.Count" from "<Get>g__Count|3_0". Empty for
/// a closure, "<>c__DisplayClass1_0".
std::string written_name(std::string_view generated) {
  const std::size_t start = generated.find_first_not_of('<');
  if (start == std::string_view::npos) return "";
  std::string name(before(generated.substr(start), "<>"));

  constexpr std::string_view local_function = ">g__";
  if (const std::size_t at = generated.find(local_function); at != std::string_view::npos) {
    name.append(".").append(before(generated.substr(at + local_function.size()), "|"));
  }
  return name;
}

}  // namespace

std::string source_name(std::string_view type, std::string_view method) {
  constexpr std::size_t longest = 300;
  std::string types;
  std::string function = method.starts_with('<') ? written_name(method) : std::string(method);
  for (std::string_view part : text::split(before(type, "["), '+')) {
    if (part.starts_with('<')) {
      if (std::string held = written_name(part); !held.empty()) function = std::move(held);
      continue;
    }
    if (types.empty()) part.remove_prefix(part.rfind('.') + 1);
    types.append(before(part, "`")).append(".");
  }
  return text::valid_utf8((types + function).substr(0, longest));
}

}  // namespace poolwatch::dotnet::trace
