// https://docs.oasis-open.org/sarif/sarif/v2.1.0/sarif-v2.1.0.html
#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <set>

#include "check/report.hpp"
#include "diagnosis/dotnet_cure.hpp"
#include "diagnosis/phrases.hpp"
#include "formats/json_values.hpp"
#include "text/text.hpp"

namespace poolwatch::check {
namespace {

namespace json = boost::json;

json::object message(std::string_view words) { return {{"text", text::valid_utf8(words)}}; }

json::array list_of(json::object only) {
  json::array list;
  list.emplace_back(std::move(only));
  return list;
}

std::string rule_id(WaitKind kind) { return fmt::format("blocking-{}", to_string(kind)); }

json::object rule(WaitKind kind) {
  return {{"id", rule_id(kind)},
          {"shortDescription", message("A call " + accusation(kind))},
          {"help", message(diagnosis::dotnet_cure({.kind = kind}))}};
}

json::object artifact(const Finding& finding, const Repository& repository) {
  const auto as_uri = [](std::string_view path) {
    return boost::urls::encode(path, boost::urls::unreserved_chars + boost::urls::grammar::lut_chars('/'));
  };
  if (const auto inside = repository.path_of(finding.source_path))
    return {{"uri", as_uri(*inside)}, {"uriBaseId", "%SRCROOT%"}};
  if (finding.source_path.starts_with('/')) return {{"uri", "file://" + as_uri(finding.source_path)}};
  return {{"uri", as_uri(finding.site.file)}};
}

json::object result(const Finding& finding, const Repository& repository) {
  json::object location{
      {"logicalLocations",
       list_of({{"fullyQualifiedName", text::valid_utf8(finding.site.function)}, {"kind", "function"}})}};
  if (finding.site.line > 0) {
    location["physicalLocation"] = json::object{{"artifactLocation", artifact(finding, repository)},
                                                {"region", json::object{{"startLine", finding.site.line}}}};
  }
  std::string words = "This call " + headline(finding) + ", in " + text::printable(finding.site.function);
  if (!finding.callers.empty()) words += ", called from " + diagnosis::phrase(finding.callers.front().site);
  return {{"ruleId", rule_id(finding.kind())},
          {"level", "error"},
          {"message", message(words + ". " + diagnosis::dotnet_cure(finding.waits_for))},
          {"locations", list_of(std::move(location))},
          {"occurrenceCount", finding.count}};
}

}  // namespace

std::string as_sarif(const Report& report) {
  using formats::array_of;
  std::set<WaitKind> kinds;
  for (const Finding& finding : report.findings) kinds.insert(finding.kind());
  const json::object driver{
      {"name", "poolwatch"}, {"version", POOLWATCH_VERSION}, {"rules", array_of(kinds, rule)}};
  const auto notification = [](const std::string& gap) {
    return json::object{{"level", "error"}, {"message", message(gap)}};
  };
  const json::object run{
      {"tool", json::object{{"driver", driver}}},
      {"invocations", list_of({{"executionSuccessful", report.gaps.empty()},
                               {"toolExecutionNotifications", array_of(report.gaps, notification)}})},
      {"results",
       array_of(report.findings, [&](const Finding& one) { return result(one, report.repository); })}};
  return serialize(json::object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                                {"version", "2.1.0"},
                                {"runs", list_of(run)}}) +
         '\n';
}

}  // namespace poolwatch::check
