#include "csv_rows.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "counters_file/counters_file.hpp"
#include "numbers.hpp"
#include "text/text.hpp"

namespace poolwatch::counters_file {
namespace {

struct CsvRecord {
  std::size_t line = 1;
  std::vector<std::string> cells{};
};

/// libcsv calls back from C, which an exception must not pass through, so its callbacks only collect.
class CsvSplitter {
 public:
  explicit CsvSplitter(char delimiter) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, static_cast<unsigned char>(delimiter));
    csv_set_space_func(&parser_, [](unsigned char letter) -> int { return letter == ' '; });
  }
  CsvSplitter(const CsvSplitter&) = delete;
  CsvSplitter& operator=(const CsvSplitter&) = delete;
  ~CsvSplitter() { csv_free(&parser_); }

  /// The records that end in this piece.
  std::vector<CsvRecord> split(std::string_view piece) {
    if (csv_parse(&parser_, piece.data(), piece.size(), end_cell, end_record, this) != piece.size()) {
      fail_at(open_.line, csv_strerror(csv_error(&parser_)));
    }
    bytes_since_record_ = ended_.empty() ? bytes_since_record_ + piece.size() : 0;
    if (bytes_since_record_ > most_row_bytes) {
      fail_at(open_.line,
              fmt::format("the row is over {} KiB, or a quote is not closed", most_row_bytes >> 10U));
    }
    return std::exchange(ended_, {});
  }

  /// The last record, if no line end follows it. A cell whose quote the end of the file cuts off is empty.
  std::vector<CsvRecord> finish() {
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    if (csv_fini(&parser_, end_cell, end_record, this) != 0) {
      csv_set_opts(&parser_, 0);
      csv_fini(&parser_, end_cell, end_record, this);
      CsvRecord& last = ended_.back();
      if (last.cells.back().find_first_of("\r\n") != std::string::npos)
        fail_at(last.line, "a quote is not closed");
      last.cells.back().clear();
    }
    return std::exchange(ended_, {});
  }

 private:
  static void end_cell(void* text, std::size_t size, void* splitter) noexcept {
    static_cast<CsvSplitter*>(splitter)->open_.cells.emplace_back(static_cast<const char*>(text), size);
  }

  static void end_record(int terminator, void* splitter) noexcept {
    CsvSplitter& self = *static_cast<CsvSplitter*>(splitter);
    const bool completes_crlf =
        terminator == '\n' && self.last_terminator_ == '\r' && self.open_.cells.empty();
    self.last_terminator_ = terminator;
    if (!completes_crlf) self.ended_.push_back(std::exchange(self.open_, {.line = self.open_.line + 1}));
  }

  csv_parser parser_{};
  CsvRecord open_;
  std::vector<CsvRecord> ended_;
  int last_terminator_ = 0;
  std::size_t bytes_since_record_ = 0;
};

struct CsvColumns {
  std::size_t time = 0;
  std::size_t provider = 0;
  std::size_t name = 0;
  std::size_t value = 0;
  bool is_value_last = false;

  std::size_t count() const { return std::max({time, provider, name, value}) + 1; }
};

/// Only its letters and digits, in lower case: "Mean/Increment" is "meanincrement".
std::string column_key(std::string_view cell) {
  std::string key = text::normalized(cell);
  std::erase_if(key, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  return key;
}

/// Nothing if the record is not the header.
std::optional<CsvColumns> find_columns(const CsvRecord& record) {
  std::vector<std::string> keys(record.cells.size());
  std::ranges::transform(record.cells, keys.begin(), column_key);
  if (std::ranges::find(keys, "countername") == keys.end()) return std::nullopt;
  const auto index_of = [&](std::string_view title) {
    const auto found = std::ranges::find(keys, column_key(title));
    if (found == keys.end()) fail_at(record.line, fmt::format("the header has no column \"{}\"", title));
    return static_cast<std::size_t>(found - keys.begin());
  };
  CsvColumns columns{index_of("Timestamp"), index_of("Provider"), index_of("Counter Name"),
                     index_of("Mean/Increment")};
  columns.is_value_last = columns.value + 1 == keys.size() || keys[columns.value + 1].empty();
  return columns;
}

/// The commonest in the header, before any padding at its end.
char find_delimiter(std::string_view start_of_file) {
  if (start_of_file.starts_with("PK\x03\x04")) {
    throw std::runtime_error("it is a workbook or a ZIP archive; save or unpack it as CSV");
  }
  std::string lines(start_of_file);
  std::ranges::replace(lines, '\r', '\n');
  for (const std::string_view line : text::split(lines, '\n')) {
    if (column_key(line).find("countername") == std::string::npos) continue;
    const std::string_view titles = line.substr(0, line.find_last_not_of(';'));
    return std::ranges::max({',', ';', '\t'}, {}, [&](char one) { return std::ranges::count(titles, one); });
  }
  throw std::runtime_error(
      "it is not a file of counters: it begins neither with \"{\" nor with the header "
      "\"Timestamp,Provider,Counter Name,Counter Type,Mean/Increment\"");
}

/// Before October 2020 dotnet-counters wrote the locale's decimal comma unquoted, which splits the value in
/// two.
std::string value_of(const CsvRecord& record, const CsvColumns& columns) {
  std::string value = record.cells[columns.value];
  if (columns.is_value_last && columns.value + 1 < record.cells.size()) {
    const std::string& fraction = record.cells[columns.value + 1];
    if (!fraction.empty()) value += ',' + fraction;
  }
  // A spreadsheet that splits at semicolons pads every line with them, if one line has a tag with one.
  value.erase(value.find_last_not_of(';') + 1);
  return value;
}

class CsvTable {
 public:
  explicit CsvTable(const OnRow& on_row) : on_row_(on_row) {}

  void add(CsvRecord record) {
    if (!columns_) {
      columns_ = find_columns(record);
      if (columns_) header_ = record.cells;
      return;
    }
    if (record.cells == header_)
      fail_at(record.line, "a second header: give each collection in a file of its own");
    if (columns_->name >= record.cells.size()) return;  // A blank line or a remark.
    record.cells.resize(std::max(record.cells.size(), columns_->count()));
    on_row_({.line = record.line,
             .time = record.cells[columns_->time],
             .provider = record.cells[columns_->provider],
             .name = record.cells[columns_->name],
             .value = value_of(record, *columns_)});
  }

  bool is_incomplete(const CsvRecord& record) const {
    return columns_ &&
           (record.cells.size() < columns_->count() || !parse_number(value_of(record, *columns_)));
  }

 private:
  const OnRow& on_row_;
  std::optional<CsvColumns> columns_;
  std::vector<std::string> header_;
};

}  // namespace

Envelope read_csv_rows(TextInput& input, const OnRow& on_row) {
  CsvSplitter splitter(find_delimiter(input.piece()));
  CsvTable table(on_row);
  for (; !input.piece().empty(); input.advance()) {
    for (CsvRecord& record : splitter.split(input.piece())) table.add(std::move(record));
  }
  for (const CsvRecord& last : splitter.finish()) {
    if (table.is_incomplete(last)) return {.is_cut_short = true};
    table.add(last);
  }
  return {};
}

}  // namespace poolwatch::counters_file
