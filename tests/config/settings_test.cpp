#include "loading.hpp"

namespace poolwatch::config {
namespace {

TEST(Settings, NothingGivenMeansTheDefaults) {
  const Config config = load({});
  EXPECT_EQ(config.server.pool.policy, Policy::adaptive);
  EXPECT_EQ(config.server.listen, "127.0.0.1:8080");
  EXPECT_EQ(config.server.admin_listen, "127.0.0.1:9464");
  EXPECT_TRUE(config.work_routes);
  EXPECT_THAT(config.warnings, IsEmpty());
}

TEST(Settings, ThePackagedFileChangesNothing) {
  EXPECT_EQ(to_toml(load({.file = CONFIG_FOLDER "/poolwatch.toml"})), to_toml(load({})));
}

TEST(Settings, FlagsBeatVariablesWhichBeatTheFile) {
  const Config config =
      load_text("[pool]\nmin_threads = 3\nmax_threads = 30\nprocessor_count = 4",
                {{"POOLWATCH_MIN_THREADS", "5"}, {"POOLWATCH_MAX_THREADS", "50"}}, {{"--min-threads", "7"}});
  EXPECT_EQ(config.server.pool.min_threads, 7);
  EXPECT_EQ(config.server.pool.max_threads, 50);
  EXPECT_EQ(config.server.pool.processor_count, 4);
}

TEST(Settings, AutoTakesBackAWeakerValue) {
  EXPECT_EQ(load_text("pool.min_threads = 3", {}, {{"--min-threads", "Auto"}}).server.pool.min_threads, 0);
}

TEST(Settings, AnEmptyVariableIsUnset) {
  EXPECT_EQ(load_text("pool.min_threads = 3", {{"POOLWATCH_MIN_THREADS", ""}}).server.pool.min_threads, 3);
}

TEST(Settings, AVariableNamesTheFileUnlessAFlagDoes) {
  const Variables environment{{"POOLWATCH_CONFIG", CONFIG_FOLDER "/shop.toml"}};
  EXPECT_THAT(load({.environment = environment}).service.routes, Not(IsEmpty()));
  EXPECT_THAT(load_text("", environment).service.routes, IsEmpty());
}

TEST(Settings, EachPortHasItsOwnLimits) {
  const ServerLimits limits = load_text("server.read_timeout = '1s'\nadmin.read_timeout = '2s'", {},
                                        {{"--admin-keep-alive-timeout", "3s"}, {"--max-body-bytes", "0"}})
                                  .server.limits;
  EXPECT_EQ(limits.work.read_timeout, 1s);
  EXPECT_EQ(limits.admin.read_timeout, 2s);
  EXPECT_EQ(limits.admin.keep_alive_timeout, 3s);
  EXPECT_EQ(limits.work.max_body_bytes, 0U);
}

TEST(Settings, DurationsAreReadAsPeopleWriteThem) {
  const std::map<std::string, std::chrono::milliseconds> durations{
      {"500ms", 500ms}, {"20s", 20s}, {"1.5s", 1500ms}, {"0.007s", 7ms},
      {"2m", 2min},     {"1h", 1h},   {" 20 S ", 20s}};
  for (const auto& [text, value] : durations) {
    EXPECT_EQ(load({.flags = {{"--idle-timeout", text}}}).server.pool.idle_timeout, value) << text;
  }
  for (const char* text :
       {"20", "s", "-1s", "0s", "1.5ms", "1,5s", "nans", "infs", "1e3s", "25h", "1:30", ""}) {
    EXPECT_THAT(refusal("", {}, {{"--idle-timeout", text}}), HasSubstr("--idle-timeout must be")) << text;
  }
}

TEST(Settings, ChoicesIgnoreLetterCase) {
  const Config config = load_text("pool.policy = 'DotNet-Framework'\nmetrics.names = ['Legacy']",
                                  {{"POOLWATCH_LOG_FORMAT", "JSON"}, {"POOLWATCH_WORK_ROUTES", "False"}});
  EXPECT_EQ(config.server.pool.policy, Policy::dotnet_framework);
  EXPECT_THAT(config.server.names, ElementsAre("legacy"));
  EXPECT_EQ(config.server.log_format, LogFormat::json);
  EXPECT_FALSE(config.work_routes);
}

TEST(Settings, ListsMayBeWrittenWithCommas) {
  const Config config =
      load_text("metrics.names = 'net9, legacy,'", {{"POOLWATCH_LABELS", "zone=a, note = x=y"}});
  EXPECT_THAT(config.server.names, ElementsAre("net9", "legacy"));
  EXPECT_EQ(config.server.labels, (Variables{{"zone", "a"}, {"note", "x=y"}}));
  EXPECT_THAT(load({.flags = {{"--names", "none"}}}).server.names, IsEmpty());
}

TEST(Settings, AByteOrderMarkAndCrlfAreFine) {
  EXPECT_EQ(load_text("\xEF\xBB\xBF[pool]\r\nmin_threads = 3\r\n").server.pool.min_threads, 3);
}

TEST(Settings, AnUnknownVariableGetsAWarning) {
  const Config config =
      load({.environment = {{"POOLWATCH_MIN_THREAD", "3"}, {"POOLWATCH", "x"}, {"HOME", "/"}}});
  EXPECT_THAT(config.warnings, ElementsAre(HasSubstr("did you mean POOLWATCH_MIN_THREADS?")));
}

TEST(Settings, AttachReadsOnlyItsOwn) {
  const AttachConfig config = load_attach({.environment = {{"POOLWATCH_LISTEN", "127.0.0.1:9464"},
                                                           {"POOLWATCH_MIN_THREADS", "many"},
                                                           {"DOTNET_PROCESSOR_COUNT", "4"},
                                                           {"POOLWATCH_ADMIN_TOKEN", "secret"}},
                                           .flags = {{"--name", "Shop"}}});
  EXPECT_EQ(config.admin.token, "secret");
  EXPECT_THAT(config.attach.names, ElementsAre("Shop"));
  EXPECT_THAT(config.warnings, IsEmpty());
  EXPECT_THAT(changes_needing_restart(config, load_attach({.flags = {{"--log-level", "off"}}})),
              ElementsAre("admin.token", "attach.name"));
  EXPECT_THAT(refusal_of([] {
                load_attach({.flags = {{"--admin-tls-key", "a"}}});
              }),
              HasSubstr("needs admin.tls_cert"));
}

TEST(Settings, ASecretIsReadAndNeverShown) {
  const Config config = load_text("admin.token = 'hunter2'");
  EXPECT_EQ(config.server.admin_token, "hunter2");
  EXPECT_THAT(to_toml(config), Not(HasSubstr("hunter2")));
  for (const char* text :
       {"[admin]\ntoken = 'hunter2 x'", "[admin]\ntoken = hunter2", "[admin]\ntokn = 'hunter2'",
        "[upstream.a]\nurl = 'http://me:hunter2 @127.0.0.1/'",
        "[upstream.a]\nurl = http://me:hunter2@127.0.0.1/", "[admin]\ntls_key = \"-----BEGIN\\nhunter2\""}) {
    EXPECT_THAT(refusal(text), AllOf(HasSubstr("test.toml:2: "), Not(HasSubstr("hunter2"))));
  }
}

TEST(Settings, AUrlsPasswordIsHiddenAndItsStandInIsRefused) {
  const std::string printed = to_toml(load_text("upstream.a.url = 'https://me:hunter2@host:1/?to=a@b'"));
  EXPECT_THAT(printed, HasSubstr(R"(url = "https://me:xxxxx@host:1/?to=a@b")"));
  EXPECT_THAT(refusal(printed), HasSubstr("hidden its password"));
}

TEST(Settings, FilesThatBelongTogetherComeTogether) {
  expect_refusals({
      {"server.tls_cert = 'a'", {"test.toml:1: ", "needs server.tls_key (--tls-key) too"}},
      {"admin.tls_key = 'a'", {"needs admin.tls_cert (--admin-tls-cert) too"}},
      {"admin.tls_client_ca = 'a'", {"needs admin.tls_cert"}},
      {"admin = { token = 'a', token_file = 'b' }", {"both give the admin token"}},
  });
}

TEST(Settings, OnlyLimitsAndTheLogLevelChangeWithoutARestart) {
  const Config running = load_text("[[route]]\npath = '/a'");
  EXPECT_THAT(changes_needing_restart(running, load_text("pool.min_threads = 9\nlog.level = 'debug'\n"
                                                         "[[route]]\npath = '/a'\nmax_concurrency = 2")),
              IsEmpty());
  EXPECT_THAT(changes_needing_restart(running, load_text("pool.policy = 'dotnet'\nadmin.token = 'x'\n"
                                                         "[[route]]\npath = '/b'")),
              ElementsAre("pool.policy", "admin.token", "route paths and steps"));
}

}  // namespace
}  // namespace poolwatch::config
