#include "formats/block_profile.hpp"

#include <array>
#include <map>
#include <protozero/pbf_writer.hpp>

#include "text/text.hpp"

namespace poolwatch::formats {
namespace {

/// The numbers of fields in pprof's profile.proto.
namespace field {
namespace profile {
constexpr int sample_type = 1, sample = 2, mapping = 3, location = 4, function = 5, string_table = 6,
              time_nanos = 9, period_type = 11, period = 12;
}
namespace value_type {
constexpr int type = 1, unit = 2;
}
namespace sample {
constexpr int location_id = 1, value = 2, label = 3;
}
namespace label {
constexpr int key = 1, str = 2;
}
namespace mapping {
constexpr int id = 1, has_functions = 7, has_filenames = 8, has_line_numbers = 9;
}
namespace location {
constexpr int id = 1, mapping_id = 2, line = 4;
}
namespace line {
constexpr int function_id = 1, line = 2;
}
namespace function {
constexpr int id = 1, name = 2, filename = 4;
}
}  // namespace field

/// Writes a string, function or location when it is first used. A profile's fields may come in any order.
class ProfileWriter {
 public:
  explicit ProfileWriter(Time now) {
    index_of("");
    add_value_type(field::profile::sample_type, "contentions", "count");
    add_value_type(field::profile::sample_type, "delay", "nanoseconds");
    add_value_type(field::profile::period_type, "contentions", "count");
    profile_.add_int64(field::profile::period, 1);
    profile_.add_int64(field::profile::time_nanos, now.time_since_epoch().count());
    // Readers look for symbols unless a mapping says that the profile has them.
    protozero::pbf_writer mapping(profile_, field::profile::mapping);
    mapping.add_uint64(field::mapping::id, mapping_id);
    for (const int has :
         {field::mapping::has_functions, field::mapping::has_filenames, field::mapping::has_line_numbers})
      mapping.add_bool(has, true);
  }

  void add_sample(const std::string& source, const BlockedInStack& stack) {
    std::vector<std::uint64_t> locations;
    locations.reserve(stack.frames.size());
    for (const Site& frame : stack.frames) locations.push_back(location_of(frame));
    const std::array values{stack.sightings, stack.time.count()};
    const std::array labels{std::pair(index_of("pool"), index_of(source)),
                            std::pair(index_of("kind"), index_of(to_string(stack.kind)))};

    protozero::pbf_writer sample(profile_, field::profile::sample);
    sample.add_packed_uint64(field::sample::location_id, locations.begin(), locations.end());
    sample.add_packed_int64(field::sample::value, values.begin(), values.end());
    for (const auto& [key, value] : labels) {
      protozero::pbf_writer label(sample, field::sample::label);
      label.add_int64(field::label::key, key);
      label.add_int64(field::label::str, value);
    }
  }

  const std::string& bytes() const { return bytes_; }

 private:
  static constexpr std::uint64_t mapping_id = 1;

  // These write to the profile, so none may be called while a message inside it is open.

  std::int64_t index_of(std::string_view string) {
    const auto [entry, is_new] = strings_.try_emplace(text::valid_utf8(string), std::ssize(strings_));
    if (is_new) profile_.add_string(field::profile::string_table, entry->first);
    return entry->second;
  }

  std::uint64_t function_of(const Site& site) {
    const std::pair names(index_of(site.function), index_of(site.file));
    const auto [entry, is_new] = functions_.try_emplace(names, functions_.size() + 1);
    if (!is_new) return entry->second;
    protozero::pbf_writer function(profile_, field::profile::function);
    function.add_uint64(field::function::id, entry->second);
    function.add_int64(field::function::name, names.first);
    function.add_int64(field::function::filename, names.second);
    return entry->second;
  }

  std::uint64_t location_of(const Site& site) {
    const std::uint64_t function = function_of(site);
    const auto [entry, is_new] = locations_.try_emplace({function, site.line}, locations_.size() + 1);
    if (!is_new) return entry->second;
    protozero::pbf_writer location(profile_, field::profile::location);
    location.add_uint64(field::location::id, entry->second);
    location.add_uint64(field::location::mapping_id, mapping_id);
    protozero::pbf_writer line(location, field::location::line);
    line.add_uint64(field::line::function_id, function);
    line.add_int64(field::line::line, site.line);
    return entry->second;
  }

  void add_value_type(int number, std::string_view type, std::string_view unit) {
    const std::pair indices(index_of(type), index_of(unit));
    protozero::pbf_writer value_type(profile_, number);
    value_type.add_int64(field::value_type::type, indices.first);
    value_type.add_int64(field::value_type::unit, indices.second);
  }

  std::string bytes_;
  protozero::pbf_writer profile_{bytes_};
  std::map<std::string, std::int64_t> strings_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> functions_;
  std::map<std::pair<std::uint64_t, int>, std::uint64_t> locations_;
};

}  // namespace

std::string block_profile(std::span<const BlockedInSource> sources, Time now) {
  ProfileWriter writer(now);
  for (const auto& [source, stacks] : sources) {
    for (const BlockedInStack& stack : stacks) writer.add_sample(source, stack);
  }
  return writer.bytes();
}

}  // namespace poolwatch::formats
