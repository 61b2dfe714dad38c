#include "names.hpp"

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

/// Lambdas in such a method are mostly handlers of routes, which have nothing to do with each other.
bool holds_handlers(std::string_view function) {
  return function == "Main" || function.starts_with("Map") || function.starts_with("Configure");
}

/// "7" from "<Main>b__0_7" or "<<Main>b__7>d". Empty if it is no lambda.
std::string_view lambda_number(std::string_view generated) {
  constexpr std::string_view lambda = ">b__";
  const std::size_t at = generated.find(lambda);
  if (at == std::string_view::npos) return {};
  const std::string_view numbers = before(generated.substr(at + lambda.size()), ">");
  return numbers.substr(numbers.rfind('_') + 1);
}

}  // namespace

std::string program_in(std::string_view command_line) {
  const std::size_t assembly = text::normalized(command_line).find(".dll");
  const std::string whole = text::trimmed(command_line);
  std::string_view path(whole);
  if (assembly != std::string_view::npos) {
    path = path.substr(0, assembly);
  } else {
    path = path.starts_with('"') ? before(path.substr(1), "\"") : before(path, " ");
  }
  path.remove_prefix(path.find_last_of(assembly != std::string_view::npos ? "/\\\" " : "/\\") + 1);
  if (path.ends_with(".exe")) path.remove_suffix(4);
  constexpr std::size_t longest = 100;
  return text::printable(path.substr(0, longest));
}

std::string source_name(std::string_view type, std::string_view method) {
  constexpr std::size_t longest = 300;
  std::string types;
  std::string function = method.starts_with('<') ? written_name(method) : std::string(method);
  std::string_view lambda = lambda_number(method);
  for (std::string_view part : text::split(before(type, "["), '+')) {
    if (part.starts_with('<')) {
      if (std::string held = written_name(part); !held.empty()) function = std::move(held);
      if (lambda.empty()) lambda = lambda_number(part);
      continue;
    }
    if (types.empty()) part.remove_prefix(part.rfind('.') + 1);
    types.append(before(part, "`")).append(".");
  }
  if (!lambda.empty() && holds_handlers(function)) function.append(".lambda").append(lambda);
  return text::valid_utf8((types + function).substr(0, longest));
}

}  // namespace poolwatch::dotnet::trace
