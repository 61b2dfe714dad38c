#include "loading.hpp"

namespace poolwatch::config {
namespace {

TEST(Mistakes, AnUnknownKeyNamesThePlaceAndTheRightKey) {
  expect_refusals({
      {"[pool]\n\nmin_thread = 2", {"test.toml:3: unknown key pool.min_thread; did you mean min_threads?"}},
      {"[pool]\nMin-Threads = 2", {"test.toml:2: ", "did you mean min_threads?"}},
      {"[log]\ncolour = true", {"test.toml:2: ", "log.colour", "expected level or format"}},
      {"min_threads = 2", {"test.toml:1: ", "it belongs under [pool]"}},
      {"[pool]\nlisten = 'x:1'", {"test.toml:2: ", "it belongs under [server] or [admin]"}},
      {"\n[pools]", {"test.toml:2: ", "did you mean pool?"}},
  });
}

TEST(Mistakes, AWrongTypeIsNeverConverted) {
  expect_refusals({
      {"[pool]\nmin_threads = true", {"test.toml:2: pool.min_threads must be a whole number", "not true"}},
      {"[pool]\nmin_threads = 2.0", {"test.toml:2: pool.min_threads must be a whole number"}},
      {"[pool]\nmin_threads = '2'", {"test.toml:2: ", "not the string \"2\""}},
      {"[pool]\nidle_timeout = 20", {"test.toml:2: pool.idle_timeout must be a duration with its unit"}},
      {"[server]\nwork_routes = 1", {"test.toml:2: server.work_routes must be true or false"}},
      {"[server]\nlisten = 8080", {"test.toml:2: server.listen must be a host and a port"}},
      {"[metrics]\nnames = [1]", {"test.toml:2: metrics.names must be a list"}},
      {"[metrics.labels]\nzone = 1", {"test.toml:2: ", "zone must be a string"}},
      {"pool = 3", {"test.toml:1: pool: it must be a table, headed [pool]"}},
      {"[upstream]\nurl = 'x'", {"test.toml:2: ", "headed [upstream.NAME]"}},
  });
}

TEST(Mistakes, AValueOutOfRangeNamesTheRange) {
  expect_refusals({
      {"[pool]\nmax_threads = 0", {"test.toml:2: pool.max_threads", "from 1 to 32767", "not 0"}},
      {"[pool]\nmin_threads = 4294967297", {"test.toml:2: pool.min_threads", "from 1 to 32767"}},
      {"[pool]\npolicy = 'fast'",
       {"test.toml:2: pool.policy", R"("adaptive", "dotnet" or "dotnet-framework")"}},
      {"[server]\nlisten = 'localhost:70000'", {"test.toml:2: server.listen"}},
      {"[metrics]\nnames = ['net8']", {"test.toml:2: metrics.names", "otel-net8"}},
      {"[metrics]\nlabels = { lane = 'x' }", {"test.toml:2: metrics.labels", "lane"}},
  });
}

TEST(Mistakes, FlagsAndVariablesAreNamed) {
  EXPECT_THAT(refusal("", {{"POOLWATCH_MAX_QUEUED", "12x"}}), HasSubstr("POOLWATCH_MAX_QUEUED must be"));
  EXPECT_THAT(refusal("", {}, {{"--labels", "zone"}}), HasSubstr("--labels must be"));
}

TEST(Mistakes, AnOverriddenValueIsStillChecked) {
  EXPECT_THAT(refusal("pool.min_threads = -1", {}, {{"--min-threads", "2"}}), HasSubstr("test.toml:1: "));
}

TEST(Mistakes, SettingsThatContradictEachOtherAreBothNamed) {
  EXPECT_THAT(refusal("[pool]\nmax_threads = 4", {}, {{"--min-threads", "8"}}),
              AllOf(HasSubstr("--min-threads is 8"), HasSubstr("test.toml:2: pool.max_threads")));
  EXPECT_THAT(refusal("server.listen = '127.0.0.1:9464'"), HasSubstr("are both 127.0.0.1:9464"));
}

TEST(Mistakes, BrokenSyntaxNamesTheLineAndTheCause) {
  expect_refusals({
      {"[pool]\nidle_timeout = 20s", {"test.toml:2: ", "idle_timeout", "in straight quotes"}},
      {"[pool]\npolicy = “dotnet”", {"test.toml:2: ", "in straight quotes"}},
      {"[pool]\nmin_threads = 1\nmin_threads = 2", {"test.toml:3: ", "redefine"}},
      {"[[route]]\nsteps = [{ sleep = 100ms }]", {"test.toml:2: ", "times in straight quotes"}},
      {"[pool", {"test.toml:1: "}},
      {"\n# caf\xE9 au lait\n", {"test.toml:2: ", "save the file as UTF-8"}},
      {std::string("\xFF\xFE[\0p\0", 6), {"test.toml: ", "UTF-16"}},
  });
}

TEST(Mistakes, AFileThatCannotBeReadIsNotTakenForAnEmptyOne) {
  EXPECT_THAT(refusal_of([] { load({.file = CONFIG_FOLDER "/missing.toml"}); }), HasSubstr("No such file"));
  EXPECT_THAT(refusal_of([] { load({.file = CONFIG_FOLDER}); }), HasSubstr("Is a directory"));
}

TEST(Mistakes, InputPastALimitIsRefused) {
  EXPECT_THAT(refusal(std::string(300'000, '\n')), HasSubstr("at most 256 KiB"));
  std::string deep_key = "a";
  for (int depth = 0; depth < 100'000; ++depth) deep_key += ".a";
  EXPECT_THAT(refusal(deep_key + " = 1"), HasSubstr("at most 500 dots"));
}

TEST(Mistakes, TheUsersTextStaysOnOneLine) {
  for (const char* text : {R"("a\nb\u001b" = 1)", R"(pool.policy = "a\nb\u001b")",
                           R"(server.listen = "a\nb\u001b")", R"(route = [{ path = "/{a\nb\u001b" }])"}) {
    EXPECT_THAT(refusal(text),
                AllOf(HasSubstr("test.toml:1: "), Not(HasSubstr("\n")), Not(HasSubstr("\x1b"))));
  }
}

}  // namespace
}  // namespace poolwatch::config
