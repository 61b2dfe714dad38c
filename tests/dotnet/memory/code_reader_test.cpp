#include "memory/code_reader.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <random>
#include <vector>

#include "entry_points.hpp"
#include "proc/proc.hpp"
#include "trace/assembly.hpp"

// The structures of .NET 9 are imitated in this process. tests/e2e/live/test_memory.py reads the real ones.
namespace poolwatch::dotnet::memory {
namespace {

using namespace std::string_view_literals;

class DotnetCodeReader : public testing::Test {
 protected:
  /// Where each structure is in `heap`.
  enum : std::size_t {
    code = 16,
    unwind = 80,
    header = 96,
    debug = 152,
    chunk = 176,
    desc = 200,
    table = 256
  };
  enum : std::size_t { type_class = 320, module = 352, text = 384, used = 416, heap_bytes = 4096 };

  void SetUp() override {
    if (!knows_layout(9)) GTEST_SKIP() << "The layouts are those of x86-64.";
    std::filesystem::copy_file(SPECIMEN, path, std::filesystem::copy_options::overwrite_existing);
    const proc::Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    image = static_cast<char*>(mmap(nullptr, file.size(), PROT_READ, MAP_SHARED, opened.number(), 0));
    heap = static_cast<char*>(
        mmap(nullptr, heap_bytes, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    while (assembly.name_of(token).name != "Listen") ++token;

    put(code - 8, heap + header);
    put<std::uint8_t>(unwind, 0x19);
    put(header, heap + debug);
    put(header + 24, heap + desc);
    put(header + 32, std::array<std::uint32_t, 4>{1, 0x1000, 0x1000 + 64, 0x1000 + unwind - code});
    // No flags; 6 bytes of map; three entries: the prolog at 0, IL 0 at 4, and IL 6 at 9.
    std::ranges::copy("\x00\x06\x03\x01\x34\x50\x19\x00"sv, heap + debug);
    put(chunk, heap + table);
    put(desc, static_cast<std::uint16_t>(token));
    put(table + 8, trace::row_of(assembly.type_of(token)) << 8);
    put(table + 24, heap + module);
    put(table + 40, heap + type_class);
    put(type_class + 16, heap + table);
    put(module + 16, image + file.find("\0Specimen\0"sv) + 1);
  }

  void TearDown() override {
    munmap(image, file.size());
    munmap(heap, heap_bytes);
    std::filesystem::remove(path);
  }

  template <typename Value>
  void put(std::size_t offset, Value value) {
    std::memcpy(heap + offset, &value, sizeof value);
  }

  std::uint64_t address(std::size_t offset) const { return reinterpret_cast<std::uint64_t>(heap + offset); }
  FoundCode read_at(std::size_t offset, int version = 9) const {
    return CodeReader(getpid(), version).read(std::array{address(offset), address(offset)});
  }

  const std::string file = proc::read_file(SPECIMEN).value_or("");
  const trace::Assembly assembly{file};
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("a specimen " + std::to_string(getpid()));
  std::uint32_t token = 0x06000001;
  char* image = nullptr;
  char* heap = nullptr;
};

TEST_F(DotnetCodeReader, NamesAJittedMethodAlsoAfterItsFileIsDeleted) {
  std::filesystem::remove(path);
  const auto [methods, modules] = read_at(code + 20);
  ASSERT_EQ(methods.size(), 1);
  ASSERT_EQ(modules.size(), 1);
  const trace::Method& method = methods.front();
  EXPECT_EQ(method.type + "." + method.name, "Specimen.Calls.Listen");
  EXPECT_EQ(method.token, token);
  EXPECT_EQ(method.start, address(code));
  EXPECT_EQ(method.size, 64);
  ASSERT_EQ(method.mappings.size(), 2);
  EXPECT_EQ(method.mappings[1].native_offset, 9);
  EXPECT_EQ(method.mappings[1].il_offset, 6);
  EXPECT_EQ(method.module, modules.front().id);
  EXPECT_EQ(modules.front().path, path);
  EXPECT_EQ(modules.front().pdb_guid, assembly.pdb_guid());
}

TEST_F(DotnetCodeReader, NamesADynamicMethod) {
  put<std::uint16_t>(desc + 6, 7);
  put(desc + 32, heap + text);
  std::ranges::copy("lambda_method1"sv, heap + text);
  const trace::Method method = read_at(code + 20).methods.at(0);
  EXPECT_TRUE(method.is_dynamic);
  EXPECT_EQ(method.name, "lambda_method1");
}

TEST_F(DotnetCodeReader, GivesNoNeighbourForAnAddressOutsideAMethod) {
  EXPECT_EQ(read_at(code + 64).methods.size(), 1);
  EXPECT_TRUE(read_at(code + 65).methods.empty());
  EXPECT_TRUE(read_at(code).methods.empty());
  EXPECT_TRUE(CodeReader(getpid(), 9).read(std::array<std::uint64_t, 3>{0, 1, ~0ULL}).methods.empty());
}

TEST_F(DotnetCodeReader, FindsNothingWithTheLayoutOfAnotherVersion) {
  EXPECT_TRUE(read_at(code + 20, 8).methods.empty());
  EXPECT_TRUE(read_at(code + 20, 11).methods.empty());
}

TEST_F(DotnetCodeReader, SurvivesAFileThatIsCutShortWhileItIsMapped) {
  std::filesystem::resize_file(path, 0);
  EXPECT_TRUE(read_at(code + 20).methods.empty());
}

int fuzz_rounds() {
  const char* wanted = std::getenv("FUZZ_ROUNDS");
  return wanted != nullptr ? std::atoi(wanted) : 300;
}

TEST_F(DotnetCodeReader, SurvivesDamagedStructures) {
  const std::string sound(heap, used);
  std::mt19937 random(1);
  int found = 0;
  for (int round = 0; round < fuzz_rounds(); ++round) {
    std::ranges::copy(sound, heap);
    for (int left = 4; left > 0; --left) heap[random() % used] = static_cast<char>(random());
    for (const trace::Method& method : read_at(code + 20).methods) {
      ++found;
      // The token of another method of the type is as sound as the first.
      if (!method.is_dynamic) {
        EXPECT_EQ(method.type, "Specimen.Calls");
      }
    }
  }
  EXPECT_GT(found, fuzz_rounds() / 20);
  EXPECT_LT(found, fuzz_rounds() - fuzz_rounds() / 20);
}

using EntryPoints = std::vector<std::pair<std::uint32_t, std::uint32_t>>;

EntryPoints entry_points(std::string_view section, decltype(read_method_entry_points) read) {
  EntryPoints found;
  read(trace::Bytes(section),
       [&](std::uint32_t function, std::uint32_t token) { found.emplace_back(function, token); });
  return found;
}

/// Twelve elements in one block, whose root has two leaves: 2 is function 5, and 11 is function 7, with
/// fixups.
constexpr auto method_table = "\x60\x01\x1E\x10\x14\x58\x3A"sv;
/// One bucket. Row 9 of Own<__Canon> is function 3, and row 4 of a type of module 2 is function 6.
constexpr auto instance_table =
    "\x00\x02\x06\xAA\x06\xBB\x12"
    "\x40\x15\x12\x08\x01\x3E\x09\x0C"
    "\x40\x3F\x02\x12\x08\x04\x18"sv;

TEST(DotnetEntryPoints, ReadsBothTables) {
  EXPECT_EQ(entry_points(method_table, read_method_entry_points),
            (EntryPoints{{5, 0x06000003}, {7, 0x0600000C}}));
  EXPECT_EQ(entry_points(instance_table, read_instance_entry_points), (EntryPoints{{3, 0x06000009}, {6, 0}}));
}

TEST(DotnetEntryPoints, SurviveDamage) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 10 * fuzz_rounds(); ++round) {
    const bool is_of_instances = round % 2 == 0;
    std::string section(is_of_instances ? instance_table : method_table);
    for (int left = 2; left > 0; --left) section[random() % section.size()] = static_cast<char>(random());
    try {
      entry_points(section, is_of_instances ? read_instance_entry_points : read_method_entry_points);
    } catch (const trace::FormatError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, fuzz_rounds());
  EXPECT_LT(refused, 9 * fuzz_rounds());
}

}  // namespace
}  // namespace poolwatch::dotnet::memory
