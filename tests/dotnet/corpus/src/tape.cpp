#include "tape.hpp"

#include <zlib.h>

#include <array>
#include <boost/core/type_name.hpp>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <boost/mp11/algorithm.hpp>
#include <boost/pfr/core.hpp>
#include <map>
#include <memory>
#include <sstream>
#include <stdexcept>

namespace poolwatch::dotnet::corpus {
namespace {

namespace json = boost::json;
using SharedFrames = std::shared_ptr<const trace::Frames>;

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

template <class T>
std::string type_name() {
  const std::string name = boost::core::type_name<T>();
  return name.substr(name.rfind(':') + 1);
}

/// A frame or a stack gets a line of its own when it first comes, and goes by its number from then on.
class Writer {
 public:
  void add(const trace::Event& event) {
    std::visit([&](const auto& what) { add(what, pack(event.time), event.thread); }, event.what);
  }
  template <class T>
  void add(const T& fields, const auto&... more) {
    const json::array line{type_name<T>(), pack(fields), more...};
    text_ += json::serialize(line) + '\n';
  }
  const std::string& text() const { return text_; }

 private:
  template <class T>
  json::value pack(const T& value) {
    if constexpr (Plain<T>) {
      return json::value(value);
    } else if constexpr (std::is_enum_v<T>) {
      return static_cast<int>(value);
    } else {
      json::array parts;
      if constexpr (std::ranges::range<T>) {
        for (const auto& item : value) parts.push_back(pack(item));
      } else {
        boost::pfr::for_each_field(value, [&](const auto& field) { parts.push_back(pack(field)); });
      }
      return parts;
    }
  }
  template <class T>
  json::value pack(const std::optional<T>& value) {
    return value ? pack(*value) : json::value();
  }
  template <class Key, class Value>
  json::value pack(const std::pair<Key, Value>& entry) {
    return json::array{pack(entry.first), pack(entry.second)};
  }
  json::value pack(Duration duration) { return duration / std::chrono::microseconds(1); }
  json::value pack(Time time) { return pack(time.time_since_epoch()); }
  json::value pack(const SharedFrames& frames) {
    json::array numbers;
    for (trace::Frame frame : *frames) {
      frame.assembly = frame.source_path = "";  // Only `check` reads these, and a path may be this machine's.
      numbers.emplace_back(number_of("Frame", pack(frame), frames_));
    }
    return number_of("Frames", numbers, stacks_);
  }

  std::size_t number_of(std::string_view type, const json::value& fields,
                        std::map<std::string, std::size_t>& known) {
    const auto [entry, is_new] = known.try_emplace(json::serialize(json::array{type, fields}), known.size());
    if (is_new) text_ += entry->first + '\n';
    return entry->second;
  }

  std::string text_;
  std::map<std::string, std::size_t> frames_;
  std::map<std::string, std::size_t> stacks_;
};

class Reader {
 public:
  void add(const json::array& line) {
    const std::string type(line.at(0).as_string());
    if (type == "Frame") return unpack(line.at(1), frames_.emplace_back());
    if (type == "Frames") return add_stack(line.at(1).as_array());
    if (type == "ActBegan") return unpack(line.at(1), std::get<ActBegan>(tape.emplace_back(ActBegan())));
    if (type == "Observed") return unpack(line.at(1), std::get<Observed>(tape.emplace_back(Observed())));

    const auto blank = blanks_.find(type);
    if (blank == blanks_.end()) throw std::runtime_error("no event is called " + type);
    trace::Event event{.what = blank->second};
    std::visit([&](auto& what) { unpack(line.at(1), what); }, event.what);
    unpack(line.at(2), event.time);
    unpack(line.at(3), event.thread);
    tape.emplace_back(std::move(event));
  }

  Tape tape;

 private:
  static std::map<std::string, trace::Happening> one_of_each_type() {
    std::map<std::string, trace::Happening> blanks;
    boost::mp11::mp_for_each<trace::Happening>([&]<class T>(T blank) { blanks[type_name<T>()] = blank; });
    return blanks;
  }

  void add_stack(const json::array& numbers) {
    trace::Frames frames;
    for (const json::value& number : numbers) frames.push_back(frames_.at(number.to_number<std::size_t>()));
    stacks_.push_back(std::make_shared<const trace::Frames>(std::move(frames)));
  }

  template <class T>
  void unpack(const json::value& packed, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = packed.as_bool();
    } else if constexpr (std::is_arithmetic_v<T>) {
      value = packed.to_number<T>();
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(packed.as_int64());
    } else {
      const json::array& fields = packed.as_array();
      boost::pfr::for_each_field(value, [&](auto& field, std::size_t index) {
        if (index < fields.size()) unpack(fields[index], field);
      });
    }
  }
  template <class T>
  void unpack(const json::value& packed, std::optional<T>& value) {
    if (!packed.is_null()) unpack(packed, value.emplace());
  }
  template <class T>
  void unpack(const json::value& packed, std::vector<T>& items) {
    for (const json::value& item : packed.as_array()) unpack(item, items.emplace_back());
  }
  template <class Key, class Value>
  void unpack(const json::value& packed, std::map<Key, Value>& map) {
    for (const json::value& entry : packed.as_array()) {
      Key key{};
      unpack(entry.at(0), key);
      unpack(entry.at(1), map[key]);
    }
  }
  static void unpack(const json::value& packed, std::string& text) { text = packed.as_string(); }
  static void unpack(const json::value& packed, Duration& duration) {
    duration = std::chrono::microseconds(packed.as_int64());
  }
  static void unpack(const json::value& packed, Time& time) {
    time = Time(std::chrono::microseconds(packed.as_int64()));
  }
  void unpack(const json::value& packed, SharedFrames& frames) {
    frames = stacks_.at(packed.to_number<std::size_t>());
  }

  const std::map<std::string, trace::Happening> blanks_ = one_of_each_type();
  trace::Frames frames_;
  std::vector<SharedFrames> stacks_;
};

std::unique_ptr<gzFile_s, int (*)(gzFile)> open_gzip(const std::filesystem::path& path, const char* mode) {
  gzFile file = gzopen(path.c_str(), mode);
  if (file == nullptr) throw std::runtime_error("cannot open " + path.string());
  return {file, gzclose};
}

}  // namespace

void write_tape(const Tape& tape, const std::filesystem::path& file) {
  Writer writer;
  for (const auto& entry : tape) std::visit([&](const auto& one) { writer.add(one); }, entry);
  auto output = open_gzip(file, "wb9");
  if (gzputs(output.get(), writer.text().c_str()) < 0 || gzclose(output.release()) != Z_OK)
    throw std::runtime_error("cannot write " + file.string());
}

std::string read_gzip(const std::filesystem::path& file) {
  const auto input = open_gzip(file, "rb");
  std::string text;
  std::array<char, 65536> piece{};
  for (int count = 0; (count = gzread(input.get(), piece.data(), piece.size())) != 0;) {
    if (count < 0) throw std::runtime_error("cannot read " + file.string());
    text.append(piece.data(), static_cast<std::size_t>(count));
  }
  return text;
}

Tape read_tape(const std::filesystem::path& file) {
  Reader reader;
  std::istringstream lines(read_gzip(file));
  for (std::string line; std::getline(lines, line);) reader.add(json::parse(line).as_array());
  return std::move(reader.tape);
}

}  // namespace poolwatch::dotnet::corpus
