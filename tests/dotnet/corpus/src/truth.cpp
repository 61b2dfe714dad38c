#include "truth.hpp"

#include <toml++/toml.h>

#include <boost/json/parse.hpp>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace poolwatch::dotnet::corpus {
namespace {

/// "File.cs:LINE" by "@mark".
using Marks = std::map<std::string, std::string>;

Marks read_marks() {
  Marks marks;
  for (const auto& source : std::filesystem::recursive_directory_iterator(CORPUS "/../apps")) {
    if (source.path().extension() != ".cs") continue;
    std::ifstream file(source.path());
    int number = 1;
    for (std::string line; std::getline(file, line); ++number) {
      if (const std::size_t comment = line.find("// @"); comment != std::string::npos)
        marks[line.substr(comment + 3)] = source.path().filename().string() + ":" + std::to_string(number);
    }
  }
  return marks;
}

/// A key may have one text or a list of them.
std::vector<std::string> texts_of(const boost::json::object& act, std::string_view key, const Marks& marks) {
  const boost::json::value* value = act.if_contains(key);
  if (value == nullptr) return {};
  std::vector<std::string> texts;
  for (const boost::json::value& item :
       value->is_array() ? value->get_array() : boost::json::array(1, *value)) {
    const std::string text(item.as_string());
    if (text.starts_with('@') && !marks.contains(text)) throw std::runtime_error("no line is marked " + text);
    texts.push_back(text.starts_with('@') ? marks.at(text) : text);
  }
  return texts;
}

Truth truth_of(const boost::json::object& act, const Marks& marks) {
  const auto texts = [&](std::string_view key) { return texts_of(act, key, marks); };
  Truth truth{.verdicts = texts("verdict"),
              .lines = texts("line"),
              .holders = texts("holder"),
              .deadlock = texts("deadlock"),
              .callers = texts("callers"),
              .library_calls = texts("library_call"),
              .queues = texts("queue"),
              .says = texts("says"),
              .never = texts("never"),
              .known_faults = texts("known_fault")};
  if (truth.verdicts.empty()) throw std::runtime_error("an act has no verdict");
  const std::map<std::string, std::string> pointers{{"route", "/culprit/lane"},
                                                    {"wait", "/culprit/waits_for/kind"},
                                                    {"detail", "/culprit/waits_for/detail"},
                                                    {"holder_thread", "/culprit/waits_for/holder/thread"},
                                                    {"max_threads", "/limits/max_threads"},
                                                    {"max_is_inferred", "/limits/max_is_inferred"}};
  for (const auto& [key, pointer] : pointers) {
    if (act.contains(key)) truth.fields[pointer] = act.at(key);
  }
  return truth;
}

}  // namespace

bool Truth::is_incident() const {
  return verdicts.front() != "healthy" && verdicts.front() != "compensating";
}

std::map<std::string, std::vector<Truth>> read_truths() {
  const toml::table table = toml::parse_file(CORPUS "/scenarios.toml");
  std::ostringstream as_json;
  as_json << toml::json_formatter(table);
  const boost::json::value scenarios = boost::json::parse(as_json.str());
  const Marks marks = read_marks();

  std::map<std::string, std::vector<Truth>> truths;
  for (const auto& scenario : scenarios.as_object()) {
    std::vector<Truth>& acts = truths[scenario.key()];
    acts.push_back(truth_of(scenario.value().as_object(), marks));
    if (const boost::json::value* later = scenario.value().as_object().if_contains("then")) {
      for (const boost::json::value& act : later->as_array())
        acts.push_back(truth_of(act.as_object(), marks));
    }
  }
  return truths;
}

}  // namespace poolwatch::dotnet::corpus
