#include "stacks/function_names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

namespace poolwatch::native {
namespace {

constexpr std::string_view opening_brackets = "<([{";
constexpr std::string_view closing_brackets = ">)]}";
constexpr auto nowhere = std::string_view::npos;

int change_of_depth(char letter) {
  if (opening_brackets.find(letter) != nowhere) return 1;
  return closing_brackets.find(letter) != nowhere ? -1 : 0;
}

/// The length of the bracket with which the text begins, up to its match.
std::size_t length_of_bracket(std::string_view text) {
  std::size_t length = 0;
  int depth = 0;
  do {
    depth += change_of_depth(text[length++]);
  } while (depth > 0 && length < text.size());
  return length;
}

/// The length of the operator's sign with which the text begins, as in "()(int)" or "<<(int)".
std::size_t length_of_sign(std::string_view text) {
  if (text.starts_with("()") || text.starts_with("[]")) return 2;
  return std::min(text.find_first_not_of("<>=!+-*/%&|^~,"), text.size());
}

void replace_all(std::string& text, std::string_view part, std::string_view replacement) {
  for (std::size_t at = 0; (at = text.find(part, at)) != nowhere; at += replacement.size()) {
    text.replace(at, part.size(), replacement);
  }
}

}  // namespace

std::string demangled(const char* symbol) {
  std::string plain(symbol, std::strcspn(symbol, "@"));  // Without a version.
  // The demangler would take the C function "f" for the type float.
  if (!plain.starts_with("_Z")) return plain;
  const std::unique_ptr<char, decltype(&std::free)> spelled(
      abi::__cxa_demangle(plain.c_str(), nullptr, nullptr, nullptr), &std::free);
  return spelled ? spelled.get() : plain;
}

std::string short_function_name(std::string_view name) {
  std::string plain(name);
  replace_all(plain, "(anonymous namespace)::", "");
  replace_all(plain, "{anonymous}::", "");
  replace_all(plain, " const::", "::");
  replace_all(plain, "> mutable", ">");

  std::string kept;
  for (std::string_view rest = plain; !rest.empty();) {
    std::size_t length = 1;
    if (kept.ends_with("operator") && length_of_sign(rest) > 0) {
      length = length_of_sign(rest);
      kept += rest.substr(0, length);
    } else if (change_of_depth(rest.front()) > 0) {
      length = length_of_bracket(rest);
      const std::string_view inside = rest.substr(1);
      if (inside.starts_with("lambda") || inside.starts_with("anonymous class")) {
        if (kept.empty() || kept.ends_with("::")) kept += "lambda";
      } else if (rest.front() == '(' && !rest.substr(length).starts_with("::") && kept != "decltype ") {
        break;  // The parameters, after which come only qualifiers.
      }
    } else {
      kept += rest.front();
    }
    rest.remove_prefix(length);
  }

  replace_all(kept, "lambda::operator()", "lambda");
  kept.erase(kept.find_last_not_of(' ') + 1);
  const std::size_t end_of_result = kept.find_last_of(" *&", kept.rfind("operator"));
  return end_of_result == nowhere ? kept : kept.substr(end_of_result + 1);
}

bool is_library_function(std::string_view short_name) {
  static constexpr std::array<std::string_view, 10> prefixes{
      "__", "std::", "boost::", "asio::", "tbb::", "absl::", "folly::", "poolwatch::", "pthread_", "_start"};
  return std::ranges::any_of(prefixes, [&](auto prefix) { return short_name.starts_with(prefix); });
}

std::string users_lambda_in(std::string_view name) {
  for (std::size_t at = 0; (at = name.find("{lambda", at)) != nowhere; ++at) {
    std::size_t start = at;
    for (int depth = 0; start > 0; --start) {
      depth -= change_of_depth(name[start - 1]);
      if (depth < 0 || (depth == 0 && name[start - 1] == ',')) break;
    }
    std::string lambda =
        short_function_name(name.substr(start, at - start + length_of_bracket(name.substr(at))));
    if (!is_library_function(lambda)) return lambda;
  }
  return {};
}

std::string without_folder(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

}  // namespace poolwatch::native
