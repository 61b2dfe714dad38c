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
  return {.name = name, .help = help, .options = options, .run = [given, run] { return run(*given); }};
}

std::vector<Option> watch_options(terminal::WatchOptions& watch) {
  std::vector<Option> options = subject_options(watch.subject, Daemons::one);
  options.insert(
      options.end(),
      {{"--refresh-interval", "SECONDS", "Time between readings [1]", &watch.refresh_interval},
       text_option("--duration", "TIME", "Stop after dd:hh:mm:ss, or a time such as 90s", watch.duration),
       text_option("--counters", "LIST", "Only these, as System.Runtime[cpu-usage],Poolwatch",
                   watch.counters),
       with_choices(text_option("--names", "WORD", "Display names: net9 or legacy", watch.names),
                    {"net9", "legacy"})});
  return options;
}

}  // namespace

Command ps_command() {
  const auto as_json = std::make_shared<bool>();
  return {"ps",
          "List the .NET processes that can be attached to",
          {{"--json", "", "Print one JSON object", as_json.get()}},
          "",
          {{0, "Done, also if there are none"}},
          {{"List the services, with their runtimes", "poolwatch ps"}},
          [as_json] { return terminal::run_ps(*as_json); }};
}

Command status_command() {
  Command command =
      show_command("status", "Print the verdict of a daemon or a .NET process", terminal::run_status);
  command.footer = "With several sources, it exits with the highest of their codes.";
  command.exit_codes = {{0, "No work waits"},
                        {1, "The pool or the garbage collector is the bottleneck, or work is stuck"},
                        {3, "There is no answer, or no verdict"}};
  command.examples = {{"Ask a service whether it is starved, and by which line", "poolwatch status -n Shop"},
                      {"Ask a daemon, from a script", "poolwatch status --url http://127.0.0.1:9464 --json"}};
  return command;
}

Command stacks_command() {
  Command command = show_command("stacks", "Print where the workers are, in groups", terminal::run_stacks);
  command.exit_codes = {{0, "Done"}, {3, "A source gave no stacks"}};
  command.examples = {{"See where the workers wait", "poolwatch stacks -n Shop"}};
  return command;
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
      "",
      {{0, "No work waited"},
       {1, "The pool or the garbage collector was the bottleneck, or work was stuck"},
       {3, "The file cannot be read, or gives no verdict"}},
      {{"Find the line in a trace, and write a post-mortem",
        "poolwatch explain shop.nettrace --symbols publish -o report.html"}},
      [given] { return terminal::run_explain(*given); }};
}

Command monitor_command() {
  const auto given = std::make_shared<terminal::WatchOptions>();
  return {"monitor",
          "Show the counters live",
          watch_options(*given),
          "",
          {{0, "Done"}, {3, "There is no answer"}},
          {{"Watch the counters and the verdict", "poolwatch monitor -n Shop"}},
          [given] { return terminal::run_monitor(*given); }};
}

Command collect_command() {
  const auto given = std::make_shared<terminal::CollectOptions>();
  std::vector<Option> options = watch_options(given->watch);
  options.push_back(with_choices(
      text_option("--format", "WORD", "csv or json [json for -o FILE.json, else csv]", given->format),
      {"csv", "json"}));
  options.push_back(
      text_option("-o,--output", "FILE", "Gets the format's extension if it lacks it", given->output));
  return {"collect",
          "Write the counters to a file",
          options,
          "",
          {{0, "Done"}, {1, "The file cannot be written"}, {3, "There is no answer"}},
          {{"Save five minutes of counters", "poolwatch collect -n Shop --duration 5m -o incident.json"}},
          [given] { return terminal::run_collect(*given); }};
}

Command report_command() {
  const auto given = std::make_shared<terminal::ReportOptions>();
  std::vector<Option> options = daemon_options(given->subject, Daemons::one);
  options.insert(options.end(),
                 {{"--state-dir", "DIR", "Read this recording, with no daemon", &given->state_dir},
                  {"--episode", "ID", "This episode, and not all that is kept", &given->episode},
                  {"-o,--output", "FILE", "The HTML file to write", &given->output}});
  return {"report",
          "Write a post-mortem as one HTML file",
          options,
          "",
          {{0, "Done"}, {1, "The file cannot be written"}, {3, "There is nothing to report"}},
          {{"Write up an episode, with no daemon",
            "poolwatch report --state-dir recording --episode 1 -o report.html"}},
          [given] { return terminal::run_report(*given); }};
}

}  // namespace poolwatch::program
