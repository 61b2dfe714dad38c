#include <boost/json/serialize.hpp>

#include "check/report.hpp"
#include "formats/json_values.hpp"
#include "text/text.hpp"

namespace poolwatch::check {

std::string as_json(const Report& report) {
  using namespace formats;
  const auto finding_json = [&](const Finding& finding) {
    Site site = finding.site;
    site.file = report.repository.path_of(finding.source_path).value_or(site.file);
    return json::object{{"site", site_json(site)},
                        {"waits_for", waits_for_json(finding.waits_for)},
                        {"count", finding.count},
                        {"blocked_ms", in_ms(std::chrono::ceil<std::chrono::milliseconds>(finding.blocked))},
                        {"frames", array_of(finding.frames, site_json)}};
  };
  return text::printable(serialize(json::object{{"findings", array_of(report.findings, finding_json)}})) +
         '\n';
}

}  // namespace poolwatch::check
