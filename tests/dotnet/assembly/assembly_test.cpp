#include "trace/assembly.hpp"

#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "trace/pdb.hpp"

namespace poolwatch::dotnet::trace {
namespace {

std::string test_file(const std::string& name) {
  std::ostringstream content;
  content << std::ifstream(ASSEMBLY_TESTS "/" + name).rdbuf();
  return content.str();
}

/// Specimen.dll is the compiler's output for Specimen/Specimen.cs.
class DotnetAssembly : public testing::Test {
 protected:
  struct Place {
    std::uint32_t token;
    std::uint32_t offset;
  };

  /// Where each statement begins that is on the line which ends in that comment, by the PDB.
  std::vector<Place> places(const std::string& comment) const {
    std::istringstream source(test_file("Specimen/Specimen.cs"));
    int number = 1;
    for (std::string line; std::getline(source, line) && !line.ends_with("// " + comment);) ++number;

    std::vector<Place> found;
    for (const std::uint32_t token : methods()) {
      bool was_on_line = false;
      for (std::uint32_t offset = 0; offset < 1024; ++offset) {
        const bool is_on_line = pdb.line_at(token, offset) == SourceLine{"/src/Specimen.cs", number};
        if (is_on_line && !was_on_line) found.push_back({token, offset});
        was_on_line = is_on_line;
      }
    }
    return found;
  }

  std::vector<std::uint32_t> methods() const {
    std::vector<std::uint32_t> tokens;
    const std::uint32_t count = Metadata(assembly.image().metadata()).rows(Table::method_def);
    for (std::uint32_t row = 1; row <= count; ++row) tokens.push_back(token_of(Table::method_def, row));
    return tokens;
  }

  std::string name(std::uint32_t token) const {
    const MethodName name = assembly.name_of(token);
    return name.type + "::" + name.name;
  }

  StatementCall call_at(const std::string& mark) const {
    const Place place = places("calls: " + mark).at(0);
    return assembly.statement_call(place.token, place.offset);
  }

  bool loops_at(const std::string& mark) const {
    const std::vector<Place> all = places("loop: " + mark);
    const Place place = all.at(all.size() - 1);
    return assembly.is_in_endless_loop(place.token, place.offset);
  }

  const std::string file = test_file("Specimen.dll");
  const Assembly assembly{file};
  const std::string pdb_file = embedded_pdb(file).value_or("");
  const PortablePdb pdb{pdb_file};
};

TEST_F(DotnetAssembly, NamesMethodsAsARundownDoes) {
  std::vector<std::string> names;
  for (const std::uint32_t token : methods()) names.push_back(name(token));
  EXPECT_THAT(names, testing::IsSupersetOf({"Program::<Main>$", "Specimen.Handlers::.ctor",
                                            "Specimen.Calls::Each", "Specimen.Outer`1+Inner::Method",
                                            "Specimen.Calls+<Pump>d__7::MoveNext"}));
}

TEST_F(DotnetAssembly, RefusesATokenThatNamesNoMethod) {
  for (const std::uint32_t token : {0x06000000U, 0x06FFFFFFU, 0x02000002U, 0xFF000001U}) {
    EXPECT_THROW(assembly.name_of(token), FormatError) << token;
    EXPECT_THROW(assembly.is_in_endless_loop(token, 0), FormatError) << token;
  }
}

TEST_F(DotnetAssembly, HasTheGuidOfItsPdb) { EXPECT_EQ(assembly.pdb_guid(), pdb.guid()); }

TEST_F(DotnetAssembly, HasTheVersionOfItsBuild) { EXPECT_EQ(assembly.informational_version(), "1.0.0"); }

TEST_F(DotnetAssembly, TellsALockFromANativeCall) {
  for (const char* mark : {"lock", "try-enter"})
    EXPECT_EQ(call_at(mark), StatementCall::monitor_enter) << mark;
  for (const char* mark : {"native", "stub", "native-after-branch"}) {
    EXPECT_EQ(call_at(mark), StatementCall::native) << mark;
  }
  // The last is at the call that finds the object to lock.
  for (const char* mark : {"sleep", "wait", "before-native", "lock-of-call"}) {
    EXPECT_EQ(call_at(mark), StatementCall::other) << mark;
  }
}

TEST_F(DotnetAssembly, TellsAMutexFromAnEventInTheSameMethod) {
  const Place mutex = places("handle: mutex").at(0);
  const Place event = places("handle: event").at(0);
  EXPECT_TRUE(assembly.waits_for_mutex(mutex.token, mutex.offset));
  EXPECT_FALSE(assembly.waits_for_mutex(event.token, event.offset));
}

TEST_F(DotnetAssembly, FindsLoops) {
  for (const char* mark : {"condition", "while", "foreach", "body", "try", "catch", "finally", "async-loop",
                           "feed", "uncounted", "list-in-endless"}) {
    EXPECT_TRUE(loops_at(mark)) << mark;
  }
}

TEST_F(DotnetAssembly, ALoopThatCountsOrEnumeratesIsNotEndless) {
  for (const char* mark : {"for", "list", "nested", "countdown", "async-for", "async-list"})
    EXPECT_FALSE(loops_at(mark)) << mark;
}

TEST_F(DotnetAssembly, FindsNoLoopWhereTheSourceHasNone) {
  for (const char* mark :
       {"before", "after", "goto", "break", "async-straight", "async-end", "async-iterator"}) {
    EXPECT_FALSE(loops_at(mark)) << mark;
  }
}

TEST_F(DotnetAssembly, ListsTheRoutesWhoseHandlersAreCertain) {
  std::vector<std::string> routes;
  for (const auto& [route, http_method, token] : assembly.routes()) {
    routes.push_back(
        std::string(http_method).append(" ").append(route).append(" ").append(assembly.name_of(token).name));
  }
  EXPECT_THAT(routes, testing::UnorderedElementsAreArray({
                          "GET /group Plain",
                          "POST /lambda/{id:int} <<Main>$>b__0_0",
                          "PUT /closure <<Main>$>b__1",
                          "GET /raw <<Main>$>b__0_2",
                          " /methods Other",
                          "DELETE /instance Member",
                          "GET /api/items Items",
                          "GET /api/v2/items NewItems",
                          "GET /last Last",
                          "GET /api/Orders List",
                          "GET /api/Orders/{id} FindAsync",
                          "POST /api/Orders/Find/{id} FindAsync",
                          "GET /absolute Absolute",
                          " /home Home",
                          "PUT /api/Orders/Renamed Original",
                          " /v1/Stock/Count Count",
                      }));
}

// A damaged file may be read or refused with a FormatError. For a long run, set FUZZ_ROUNDS.
TEST_F(DotnetAssembly, SurvivesDamage) {
  const char* wanted = std::getenv("FUZZ_ROUNDS");
  const int rounds = wanted != nullptr ? std::atoi(wanted) : 300;
  const std::vector<std::uint32_t> tokens = methods();
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string damaged = file;
    for (auto left = 1 + random() % 32; left > 0; --left) {
      damaged[random() % damaged.size()] = static_cast<char>(random() % 4 == 0 ? 0xFF : random());
    }
    try {
      const Assembly subject(damaged);
      subject.pdb_guid();
      subject.informational_version();
      for (const std::uint32_t token : tokens) {
        subject.name_of(token);
        subject.is_in_endless_loop(token, 0);
        subject.statement_call(token, 0);
      }
      subject.routes();
    } catch (const FormatError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, rounds / 20);
  EXPECT_LT(refused, rounds - rounds / 20);
}

}  // namespace
}  // namespace poolwatch::dotnet::trace
