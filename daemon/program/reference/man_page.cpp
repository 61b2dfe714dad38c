#include "reference/man_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "reference/options.hpp"

namespace poolwatch::program {
namespace {

constexpr std::string_view man_frame = R"roff(.TH POOLWATCH 1 "" "{version}"
.nh
.ad l
.SH NAME
poolwatch \- diagnose thread-pool starvation
.SH SYNOPSIS
.B poolwatch
.I command
.RI [ options ]
.SH DESCRIPTION
.B poolwatch
watches the thread pools of .NET processes, or serves HTTP on a pool of its own.
It says whether a pool is the bottleneck, which code is to blame, and what to do.
.PP
Under
.BR \-\-json ,
each message on standard error is one line of JSON, with the key
.B error
or
.BR note .
.SH OPTIONS
{options}.SH COMMANDS
{commands}.SH SETTINGS
Each is a flag, a variable and a key of the file, under the table that heads it here.
Defaults are in brackets.
{settings}.SH EXIT STATUS
Each command lists its own codes above.
All exit with 2 for a usage error, and with 1 for a failure that they do not list.
.SH EXAMPLES
.EX
{examples}.EE
.SH ENVIRONMENT
.TP
.B POOLWATCH_URL
The admin port that is read without
.BR \-\-url .
A password in it stays out of the list of processes.
.TP
.B POOLWATCH_CONFIG
The file that is read without
.BR \-\-config .
.TP
.B NO_COLOR
If it is set and not empty, a terminal gets no colour.
.SH SIGNALS
SIGHUP makes a daemon reload its config.
SIGTERM and SIGINT finish the requests in progress and exit; a second one exits at once.
.SH FILES
.TP
.I /etc/poolwatch/poolwatch.toml
The settings of poolwatch.service.
.TP
.IR /var/lib/poolwatch ", " /var/lib/poolwatch\-attach
The recordings of poolwatch.service and poolwatch\-attach.service.
.TP
.I /usr/share/poolwatch
Alert rules, an Alertmanager config and a Grafana dashboard.
.TP
.I /usr/share/doc/poolwatch/docs
The manual.
)roff";

/// Text on one line, in which roff takes nothing for a request and changes no dash or quote.
std::string roff(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    switch (c) {
      case '\\': escaped += "\\e"; break;
      case '-': escaped += "\\-"; break;
      case '\'': escaped += "\\(aq"; break;
      case '`': escaped += "\\(ga"; break;
      case '\n': escaped += ' '; break;
      default: escaped += c;
    }
  }
  return escaped;
}

bool is_setting(const Option& option) { return option.group != Option().group; }

std::string man_entry(const Option& option) {
  std::vector<std::string> names = spellings(option);
  for (std::string& name : names) name = fmt::format("\\fB{}\\fR", roff(name));
  std::string term = fmt::format("{}", fmt::join(names, ", "));
  if (option.is_switch) {
    term += "[=\\fIBOOL\\fR]";
  } else if (!option.placeholder.empty()) {
    term += fmt::format("{}\\fI{}\\fR", names.empty() ? "" : " ", roff(option.placeholder));
  }
  return fmt::format(".TP\n{}\n{}\n", term, roff(option.help));
}

std::string man_command(const Command& command) {
  std::string arguments;
  std::string entries;
  std::vector<std::string> tables;
  for (const Option& option : command.options) {
    if (spellings(option).empty()) arguments += ' ' + option.placeholder;
    if (!is_setting(option)) {
      entries += man_entry(option);
    } else if (std::ranges::count(tables, option.group) == 0) {
      tables.push_back(option.group);
    }
  }
  if (command.rest != nullptr) arguments += " [-- COMMAND...]";

  std::string text =
      fmt::format(".SS poolwatch {}\n{}.\n", roff(command.name + arguments), roff(command.help));
  if (!command.footer.empty()) text += roff(command.footer) + '\n';
  if (!tables.empty()) text += fmt::format("It takes the SETTINGS of {}.\n", fmt::join(tables, ", "));
  text += entries + ".PP\nExit codes:\n.RS\n.PD 0\n";
  for (const auto& [code, meaning] : command.exit_codes)
    text += fmt::format(".TP 4\n{}\n{}\n", code, roff(meaning));
  return text + ".PD\n.RE\n";
}

/// Several commands take the same settings, so each is described once.
std::string man_settings(const std::vector<Command>& commands) {
  std::vector<std::pair<std::string, std::string>> tables;
  std::set<std::string> described;
  for (const Command& command : commands) {
    for (const Option& option : command.options) {
      if (!is_setting(option) || !described.insert(spellings(option).back()).second) continue;
      auto table = std::ranges::find_if(tables, [&](const auto& one) { return one.first == option.group; });
      if (table == tables.end()) table = tables.emplace(table, option.group, "");
      table->second += man_entry(option);
    }
  }
  std::string text;
  for (const auto& [name, entries] : tables) text += fmt::format(".SS {}\n{}", name, entries);
  return text;
}

}  // namespace

std::string man_page(const std::vector<Command>& commands, std::string_view version) {
  std::string options;
  for (const Option& option : with_standard_options({man_option()})) options += man_entry(option);
  std::string sections;
  std::string examples;
  for (const Command& command : commands) {
    sections += man_command(command);
    for (const auto& [purpose, line] : command.examples)
      examples +=
          fmt::format("{}# {}\n\\fB{}\\fR\n", examples.empty() ? "" : ".sp\n", roff(purpose), roff(line));
  }
  return fmt::format(man_frame, fmt::arg("version", version), fmt::arg("options", options),
                     fmt::arg("commands", sections), fmt::arg("settings", man_settings(commands)),
                     fmt::arg("examples", examples));
}

}  // namespace poolwatch::program
