#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <locale>
#include <map>
#include <optional>

#include "assembly/members.hpp"
#include "assembly/routes.hpp"

namespace poolwatch::dotnet::trace {
namespace {

/// What the attributes of a controller or an action say.
struct MvcAttributes {
  struct Selector {
    std::string_view route{};
    std::string http_method{};
  };

  std::vector<Selector> selectors{};        ///< [Route("a")], [HttpGet("a")]
  std::vector<std::string> bare_methods{};  ///< [HttpGet]
  std::string_view action_name{};
  std::string_view area{};
  bool is_no_action = false;

  /// A method without a template applies to each [Route] of the action, or else to the controller's.
  std::vector<Selector> action_selectors() const {
    const std::string only_method = bare_methods.size() == 1 ? bare_methods.front() : "";
    std::vector<Selector> all = selectors;
    bool has_plain_route = false;
    for (Selector& selector : all) {
      if (!selector.http_method.empty()) continue;
      has_plain_route = true;
      selector.http_method = only_method;
    }
    if (all.empty() || (!has_plain_route && !bare_methods.empty())) all.push_back({"", only_method});
    return all;
  }
};

std::optional<std::string_view> first_text_argument(const Metadata& metadata, std::uint32_t attribute,
                                                    const Callee& constructor) {
  constexpr std::uint8_t null_text = 0xFF;
  if (Signature(constructor.signature).arguments < 2) return std::nullopt;
  Bytes value = metadata.blob(attribute, column::attribute_value).at(2);
  if (value.at(0).u8() == null_text) return std::nullopt;
  return value.take(Packed(value).value);
}

std::string_view without_suffix(std::string_view text, std::string_view suffix) {
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : text;
}

class MvcReader {
 public:
  MvcReader(const Metadata& metadata, std::vector<RouteHandler>& routes)
      : metadata_(metadata), routes_(routes) {}

  void read() {
    constexpr std::uint32_t most_rows = 1'000'000;
    const std::uint32_t attributes = std::min(metadata_.rows(Table::custom_attribute), most_rows);
    for (std::uint32_t row = 1; row <= attributes; ++row)
      read_attribute(token_of(Table::custom_attribute, row));
    if (attributes_.empty()) return;
    const std::uint32_t methods = std::min(metadata_.rows(Table::method_def), most_rows);
    for (std::uint32_t row = 1; row <= methods; ++row) read_method(token_of(Table::method_def, row));
  }

 private:
  static constexpr std::string_view mvc = "Microsoft.AspNetCore.Mvc.";

  struct Controller {
    std::uint32_t type = 0;
    bool has_actions = false;
    bool are_routes_known = true;  ///< Not if it may inherit them from another assembly.
    std::vector<MvcAttributes::Selector> selectors{};
    std::string_view name{};
    std::string_view area{};
  };

  void read_attribute(std::uint32_t attribute) {
    const std::uint32_t reference = metadata_.cell(attribute, column::attribute_constructor);
    if (table_of(reference) != Table::member_ref) return;
    const Callee constructor(metadata_, reference);
    const std::string type = type_name(metadata_, constructor.type);
    if (!type.starts_with(mvc)) return;
    const std::string_view name = without_suffix(std::string_view(type).substr(mvc.size()), "Attribute");
    const std::string http_method = name.starts_with("Http") ? http_method_named(name.substr(4)) : "";
    const bool is_selector = name == "Route" || !http_method.empty();
    if (!is_selector && name != "ActionName" && name != "Area" && name != "NonAction") return;

    if (++attribute_count_ > 4 * most_routes) throw FormatError("it has more than 40,000 attributes of MVC");
    MvcAttributes& parent = attributes_[metadata_.cell(attribute, column::attribute_parent)];
    const auto text = first_text_argument(metadata_, attribute, constructor);
    if (is_selector && text) parent.selectors.push_back({*text, http_method});
    if (is_selector && !text) parent.bare_methods.push_back(http_method);
    if (name == "ActionName") parent.action_name = text.value_or("");
    if (name == "Area") parent.area = text.value_or("");
    if (name == "NonAction") parent.is_no_action = true;
    if (parent.selectors.size() > 32) throw FormatError("a method or a class has more than 32 routes");
  }

  const MvcAttributes& attributes_of(std::uint32_t token) const {
    static const MvcAttributes none;
    const auto found = attributes_.find(token);
    return found == attributes_.end() ? none : found->second;
  }

  Controller read_controller(std::uint32_t type) const {
    enum : std::uint32_t { visibility = 7, public_type = 1, abstract_type = 0x80 };
    constexpr int most_bases = 16;
    Controller controller{.type = type};
    if ((metadata_.cell(type, column::type_flags) & (visibility | abstract_type)) != public_type)
      return controller;
    controller.has_actions = true;
    controller.name = without_suffix(metadata_.name(type, column::type_name), "Controller");

    for (int left = most_bases; left > 0 && table_of(type) == Table::type_def && row_of(type) != 0; --left) {
      if (controller.selectors.empty()) controller.selectors = attributes_of(type).selectors;
      if (controller.area.empty()) controller.area = attributes_of(type).area;
      type = metadata_.cell(type, column::type_base);
    }
    if (controller.selectors.empty()) {
      const std::string base = metadata_.has(type) ? type_name(metadata_, type) : "";
      controller.are_routes_known = base.starts_with(mvc) || base == "System.Object";
    }
    return controller;
  }

  void read_method(std::uint32_t method) {
    enum : std::uint32_t { access = 7, public_method = 6, static_method = 0x10, special_name = 0x800 };
    const std::uint32_t flags = metadata_.cell(method, column::method_flags);
    if ((flags & (access | static_method | special_name)) != public_method) return;
    const std::uint32_t type = metadata_.last_up_to(Table::type_def, column::type_methods, method);
    if (type != controller_.type) controller_ = read_controller(type);
    const MvcAttributes& action = attributes_of(method);
    if (!controller_.has_actions || action.is_no_action) return;

    for (const auto& [route, http_method] : action.action_selectors()) {
      const bool is_absolute = route.starts_with('/') || route.starts_with("~/");
      if (is_absolute || (controller_.selectors.empty() && controller_.are_routes_known && !route.empty())) {
        add(join_routes("", route), http_method, method);
        continue;
      }
      for (const auto& prefix : controller_.selectors)
        add(join_routes(prefix.route, route), http_method, method);
    }
  }

  void add(std::string_view route, const std::string& http_method, std::uint32_t method) {
    if (routes_.size() >= most_routes) throw FormatError("it has more than 10,000 routes");
    std::string_view action = attributes_of(method).action_name;
    if (action.empty()) action = without_suffix(metadata_.name(method, column::method_name), "Async");
    routes_.push_back({replace_tokens(route, action), http_method, method});
  }

  /// Replaces [controller], [action] and [area]. A doubled bracket stands for one.
  std::string replace_tokens(std::string_view route, std::string_view action) const {
    std::string replaced;
    while (!route.empty()) {
      const std::size_t end = route.find(']');
      if (route.starts_with("[[") || route.starts_with("]]")) {
        replaced += route.front();
        route.remove_prefix(2);
      } else if (route.starts_with('[') && end != std::string_view::npos) {
        const std::string token =
            boost::to_lower_copy(std::string(route.substr(1, end - 1)), std::locale::classic());
        if (token == "controller") replaced += controller_.name;
        if (token == "action") replaced += action;
        if (token == "area") replaced += controller_.area;
        route.remove_prefix(end + 1);
      } else {
        replaced += route.front();
        route.remove_prefix(1);
      }
      if (replaced.size() > Metadata::longest_name) throw FormatError("a route is longer than 1,024 bytes");
    }
    return replaced;
  }

  const Metadata& metadata_;
  std::vector<RouteHandler>& routes_;
  std::map<std::uint32_t, MvcAttributes> attributes_;
  std::size_t attribute_count_ = 0;
  Controller controller_;  ///< Of the method that was read last.
};

}  // namespace

void add_mvc_routes(const Metadata& metadata, std::vector<RouteHandler>& routes) {
  MvcReader(metadata, routes).read();
}

}  // namespace poolwatch::dotnet::trace
