#include <memory>

#include "commands/command.hpp"
#include "terminal/commands.hpp"

namespace poolwatch::program {
namespace {

enum class Daemons { one, several };

std::vector<Option> daemon_options(terminal::Subject& subject, Daemons daemons) {
  Option url{"--url", "URL", std::string("The daemon's admin port [") + terminal::default_url + "]",
             [&subject](const std::string& value) { subject.urls = {value}; }};
  if (daemons == Daemons::several) {
    url.target = &subject.urls;
    url.help += "; repeat it for several";
  }
  return {url,
          {"--source", "NAME", "Only this one of the daemon's sources", &subject.source},
          {"--ca-file", "FILE", "Trust these authorities for https, not the system's", &subject.ca_file}};
}

std::vector<Option> subject_options(terminal::Subject& subject, Daemons daemons) {
  std::vector<Option> options = daemon_options(subject, daemons);
  options.insert(
      options.end(),
      {{"-p,--process-id", "PID", "Read this .NET process, with no daemon", &subject.pids},
       {"-n,--name", "NAME", "Read the .NET processes of this name, with no daemon", &subject.names}});
  return options;
}

Command show_command(const std::string& name, const std::string& help,
                     int (*run)(const terminal::ShowOptions&)) {
  const auto given = std::make_shared<terminal::ShowOptions>();
  std::vector<Option> options = subject_options(given->subject, Daemons::several);
  options.push_back(library_code_option(given->subject.library_code));
  options.push_back({"--json", "", "Print /api/" + name + " as it is, a line for each source", &given->json});
  return {name, help, options, "", [given, run] { return run(*given); }};
}

std::vector<Option> watch_options(terminal::WatchOptions& watch) {
  std::vector<Option> options = subject_options(watch.subject, Daemons::one);
  options.insert(
      options.end(),
      {{"--refresh-interval", "SECONDS", "Time between readings [1]", &watch.refresh_interval},
       text_option("--duration", "TIME", "Stop after dd:hh:mm:ss, or a time such as 90s", watch.duration),
       text_option("--counters", "LIST", "Only these, as System.Runtime[cpu-usage],Poolwatch",
                   watch.counters),
       text_option("--names", "WORD", "Display names: net9 or legacy", watch.names)});
  return options;
}

}  // namespace

Command ps_command() {
  return {.name = "ps", .help = "List the .NET processes that can be attached to", .run = terminal::run_ps};
}

Command status_command() {
  Command command =
      show_command("status", "Print the verdict of a daemon or a .NET process", terminal::run_status);
  command.footer =
      "Exits with 0 if no work waits, 1 if the pool is the bottleneck, 3 if there is no answer or no "
      "verdict.\n"
      "With several sources, with the highest of these.";
  return command;
}

Command stacks_command() {
  return show_command("stacks", "Print where the workers are, in groups", terminal::run_stacks);
}

Command explain_command() {
  const auto given = std::make_shared<terminal::ExplainOptions>();
  return {
      "explain",
      "Print the verdict of a saved trace or of saved counters",
      {{"file", "FILE", "A .nettrace, or a CSV or JSON of dotnet-counters", &given->file},
       {"--symbols", "DIR", "Where the PDBs of the traced build are; repeat it for several", &given->symbols},
       library_code_option(given->library_code),
       {"--json", "", "Print the fields of /api/status at the worst moment, and the episodes", &given->json},
       {"-o,--output", "FILE", "Also write the post-mortem, as one HTML file", &given->output}},
      "Exits as `status` does, and with 3 also if the file cannot be read.",
      [given] { return terminal::run_explain(*given); }};
}

Command monitor_command() {
  const auto given = std::make_shared<terminal::WatchOptions>();
  return {"monitor", "Show the counters live", watch_options(*given), "",
          [given] { return terminal::run_monitor(*given); }};
}

Command collect_command() {
  const auto given = std::make_shared<terminal::CollectOptions>();
  std::vector<Option> options = watch_options(given->watch);
  options.push_back(
      text_option("--format", "WORD", "csv or json [json for -o FILE.json, else csv]", given->format));
  options.push_back(
      text_option("-o,--output", "FILE", "Gets the format's extension if it lacks it", given->output));
  return {"collect", "Write the counters to a file", options, "",
          [given] { return terminal::run_collect(*given); }};
}

Command report_command() {
  const auto given = std::make_shared<terminal::ReportOptions>();
  std::vector<Option> options = daemon_options(given->subject, Daemons::one);
  options.insert(options.end(),
                 {{"--state-dir", "DIR", "Read this recording, with no daemon", &given->state_dir},
                  {"--episode", "ID", "This episode, and not all that is kept", &given->episode},
                  {"-o,--output", "FILE", "The HTML file to write", &given->output}});
  return {"report", "Write a post-mortem as one HTML file", options, "",
          [given] { return terminal::run_report(*given); }};
}

}  // namespace poolwatch::program
