#include "live/roster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "live/socket.hpp"
#include "name_book.hpp"
#include "process/discovery.hpp"
#include "scout.hpp"
#include "source_slot.hpp"
#include "text/text.hpp"

namespace poolwatch::dotnet::live {

AttachError nothing_named(const std::string& name) {
  return AttachError(fmt::format(
      "no .NET process named {} is running here. `poolwatch ps` lists those that are; for one in another "
      "container, run poolwatch on the host, or share that container's process namespace",
      text::printable(name)));
}

class Roster::State {
 public:
  State(const Selection& selection, WatchOptions options, const std::filesystem::path& state_folder)
      : names_(selection.names),
        options_(std::move(options)),
        book_(state_folder.empty() ? state_folder : state_folder / "source-names") {
    if (selection.pids.empty() || !names_.empty()) scout_.emplace(names_);
    for (const int pid : selection.pids) {
      const auto has_pid = [&](const Instance& instance) { return instance.process.pid == pid; };
      if (std::ranges::any_of(given_, has_pid)) continue;
      const Process process = Process::with_pid(pid);
      if (!has_runtime(process)) throw explain_unreachable(process, ENOENT);
      given_.push_back(Instance::of(process));
    }
  }

  Update scan() {
    now_ = now();
    free_names();
    vacate_ended();
    place_all(std::exchange(given_, {}));
    if (scout_) place_all(find_newcomers());
    for (const std::string& name : names_) keep_listed(name);
    pass_on_names();
    std::erase_if(entries_, [&](const Entry& entry) {
      if (!is_given_up(entry) || entry.is_permanent) return false;
      entry.slot->close();
      names_in_use_[entry.name()].closed_at = now_;
      return true;
    });
    return std::exchange(update_, {});
  }

 private:
  struct Entry {
    std::string base_name{};
    int number = 1;
    std::shared_ptr<SourceSlot> slot{};
    std::optional<Instance> instance{};
    trace::Instant filled_at{};
    trace::Instant vacant_since{};
    bool is_permanent = false;
    bool was_known = false;  ///< Its instance came back to a name of its own.
    bool is_of_pod = false;  ///< Its name begins with a pod's.

    bool was_ever_filled() const { return filled_at != trace::Instant(); }
    const std::string& name() const { return slot->info().name; }
  };

  struct NameUse {
    std::weak_ptr<SourceSlot> slot{};
    std::optional<trace::Instant> closed_at{};
  };

  static std::string name_of(const std::string& base_name, int number) {
    return number == 1 ? base_name : fmt::format("{}-{}", base_name, number);
  }

  void free_names() {
    std::erase_if(names_in_use_, [](const auto& use) {
      const std::shared_ptr slot = use.second.slot.lock();
      return !slot || slot->has_reported_end();
    });
  }

  /// A source waits a moment for a successor, unless it was chosen by its pid.
  bool is_given_up(const Entry& entry) const {
    return !entry.instance && (!scout_ || now_ - entry.vacant_since >= std::chrono::seconds(5));
  }

  void vacate_ended() {
    for (Entry& entry : entries_) {
      if (!entry.instance || entry.instance->process.is_alive()) continue;
      update_.messages.push_back(
          fmt::format("{} (pid {}) has ended", entry.name(), entry.instance->process.pid));
      entry.instance.reset();
      entry.vacant_since = now_;
    }
  }

  std::vector<Instance> find_newcomers() {
    std::set<int> watched;
    for (const Entry& entry : entries_) {
      if (entry.instance) watched.insert(entry.instance->process.pid);
    }
    auto [instances, messages] = scout_->scan(now_, watched);
    update_.messages.insert(update_.messages.end(), messages.begin(), messages.end());
    std::ranges::stable_sort(instances, {}, [](const Instance& one) { return one.process.start_ticks; });
    return instances;
  }

  void place_all(std::vector<Instance> instances) {
    // Those that have had a name choose first.
    std::ranges::stable_partition(instances,
                                  [&](const Instance& one) { return book_.knows(one.fingerprint); });
    for (const Instance& instance : instances) {
      // The scout finds it again in a moment, and it then gets that name and not one with a number.
      if (is_about_to_be_free(instance.base_name())) continue;
      if (Entry* entry = entry_for(instance)) {
        fill(*entry, instance);
      } else if (!std::exchange(has_reported_full_, true)) {
        update_.messages.push_back(
            fmt::format("{} is not watched, since {} sources are the most. Choose some with -n",
                        instance.process.title(), most_sources));
      }
    }
  }

  /// A source that hangs may never learn that it was closed, so it is not waited for long.
  bool is_about_to_be_free(const std::string& name) const {
    const auto use = names_in_use_.find(name);
    return use != names_in_use_.end() && use->second.closed_at &&
           now_ - *use->second.closed_at < std::chrono::seconds(3);
  }

  /// Null if there are too many.
  Entry* entry_for(const Instance& instance) {
    const std::string base_name = instance.base_name();
    const auto vacant = [&](auto suits) {
      const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
        // One that waits for a name that the user chose takes any process of that name, but not a pod's.
        const bool is_of_program = entry.was_ever_filled() ? entry.base_name == base_name
                                                           : !instance.whereabouts.is_named_pod() &&
                                                                 instance.process.has_name(entry.base_name);
        return !entry.instance && is_of_program && suits(entry);
      });
      return found == entries_.end() ? nullptr : &*found;
    };
    const auto was_its = [&](const std::string& name) {
      return book_.fingerprint_of(name) == instance.fingerprint;
    };
    if (Entry* own = vacant([&](const Entry& entry) { return was_its(entry.name()); })) return own;
    const bool may_get_old_name = entries_.size() < most_sources && book_.knows(instance.fingerprint);
    for (int number = 1; may_get_old_name && number <= static_cast<int>(most_sources); ++number) {
      const std::string name = name_of(base_name, number);
      if (was_its(name) && !names_in_use_.contains(name)) return &add_entry(base_name, number);
    }
    if (Entry* any = vacant([](const Entry&) { return true; })) return any;
    return entries_.size() < most_sources ? &add_entry(base_name, free_number(base_name)) : nullptr;
  }

  int free_number(const std::string& base_name) const {
    int number = 1;
    while (names_in_use_.contains(name_of(base_name, number))) ++number;
    return number;
  }

  Entry& add_entry(const std::string& base_name, int number) {
    const Entry entry{base_name, number, std::make_shared<SourceSlot>(name_of(base_name, number), options_)};
    names_in_use_[entry.name()] = {entry.slot};
    update_.sources.push_back(entry.slot);
    // In the order of their numbers, so that the lowest vacant one is filled first.
    return *entries_.insert(std::ranges::upper_bound(entries_, number, {}, &Entry::number), entry);
  }

  void fill(Entry& entry, const Instance& instance) {
    const Whereabouts& whereabouts = instance.whereabouts;
    entry.is_of_pod = whereabouts.is_named_pod();
    entry.was_known = book_.fingerprint_of(entry.name()) == instance.fingerprint;
    note(entry, instance.fingerprint);
    entry.instance = instance;
    entry.filled_at = now_;
    entry.slot->fill(instance.process, whereabouts.identity);
    update_.messages.push_back(fmt::format("watching pid {} as {}", instance.process.pid, entry.name()));
    if (!whereabouts.pod_uid.empty() && !entry.is_of_pod &&
        !std::exchange(has_reported_nameless_pod_, true)) {
      update_.messages.push_back(fmt::format(
          "{0} is in a pod whose name is unknown, since {1} does not show it. Mount the node's {1} "
          "at that path, read-only",
          instance.process.title(), pod_logs_folder));
    }
  }

  /// A pod's name needs no remembering, and pods come and go without end.
  void note(const Entry& entry, const std::string& fingerprint) {
    if (!entry.is_of_pod) book_.note(entry.name(), fingerprint);
  }

  /// A name that the user chose stays listed while no process has it. A pod's source cannot stay, so an entry
  /// that was never filled stands in while there is no such pod.
  void keep_listed(const std::string& name) {
    const auto has_name = [&](const Entry& entry) {
      return Process{.name = entry.base_name}.has_name(name) ||
             (entry.instance && entry.instance->process.has_name(name));
    };
    const bool is_in_pod =
        std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.is_of_pod && has_name(entry); });
    const auto first = std::ranges::find_if(
        entries_, [&](const Entry& entry) { return !entry.is_of_pod && has_name(entry); });
    if (first != entries_.end()) {
      first->is_permanent = first->was_ever_filled() || !is_in_pod;
    } else if (!is_in_pod) {
      const std::string program =
          text::printable(name.ends_with(".dll") ? name.substr(0, name.size() - 4) : name);
      if (!is_about_to_be_free(program)) add_entry(program, free_number(program)).is_permanent = true;
    }
  }

  /// In a rolling restart the new process starts before the old one ends, and then takes over its name.
  /// Instances that have run side by side keep theirs.
  void pass_on_names() {
    constexpr std::chrono::minutes longest_overlap{5};
    constexpr const char* nobody = "-";  // It is no instance's fingerprint.
    constexpr trace::Instant long_ago{};
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      if (!is_given_up(*entry)) continue;
      const auto succeeds = [&](const Entry& other) {
        if (!other.instance || other.instance->base_name() != entry->base_name) return false;
        const bool is_another_service =
            other.was_known && other.instance->fingerprint != book_.fingerprint_of(entry->name());
        return !is_another_service && other.filled_at > entry->filled_at &&
               other.filled_at > entry->vacant_since - longest_overlap;
      };
      const auto heir = std::find_if(entries_.rbegin(), std::reverse_iterator(entry), succeeds);
      if (heir == std::reverse_iterator(entry)) continue;
      fill(*entry, *heir->instance);
      note(*heir, nobody);
      heir->instance.reset();
      heir->vacant_since = long_ago;  // Its old name waits for no successor.
    }
  }

  const std::vector<std::string> names_;
  const WatchOptions options_;
  NameBook book_;
  std::optional<Scout> scout_;
  std::vector<Instance> given_;  ///< By pid, and not yet placed.
  std::vector<Entry> entries_;
  std::map<std::string, NameUse> names_in_use_;
  bool has_reported_full_ = false;
  bool has_reported_nameless_pod_ = false;

  // Of the scan that is under way.
  trace::Instant now_{};
  Update update_;
};

Roster::Roster(const Selection& selection, WatchOptions options, const std::filesystem::path& state_folder)
    : state_(std::make_unique<State>(selection, std::move(options), state_folder)) {}
Roster::~Roster() = default;

Roster::Update Roster::scan() { return state_->scan(); }

}  // namespace poolwatch::dotnet::live
