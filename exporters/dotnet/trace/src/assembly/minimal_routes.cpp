#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "assembly/il.hpp"
#include "assembly/members.hpp"
#include "assembly/routes.hpp"

namespace poolwatch::dotnet::trace {
namespace {

/// What is known of a value on the evaluation stack.
struct KnownValue {
  enum class Kind : std::uint8_t {
    unknown,
    text,        ///< `number` is the literal's token.
    function,    ///< A pointer to a method. `number` is its token.
    delegate,    ///< Likewise.
    cache,       ///< A field in which the compiler keeps a delegate.
    group,       ///< `number` is the index of its prefix.
    lost_group,  ///< A group whose prefix is unknown.
  };

  Kind kind = Kind::unknown;
  std::uint32_t number = 0;

  friend bool operator==(const KnownValue&, const KnownValue&) = default;

  /// Keeps what holds whichever of the two it is.
  void merge(const KnownValue& other) {
    if (*this == other) return;
    *this = {is_group() || other.is_group() ? Kind::lost_group : Kind::unknown};
  }
  bool is_group() const { return kind == Kind::group || kind == Kind::lost_group; }
};

/// Follows the values of one method through its instructions, in their order, to the calls of Map*.
class MapCallReader {
 public:
  MapCallReader(const Metadata& metadata, const std::set<std::uint32_t>& map_methods,
                std::vector<RouteHandler>& routes)
      : metadata_(metadata), map_methods_(map_methods), routes_(routes) {}

  void read(const MethodBody& body) {
    for (std::uint32_t offset = 0; offset < body.size();) {
      const Instruction instruction = body.at(offset);
      arrive_at(offset);
      execute(instruction);
      offset = instruction.next;
    }
  }

 private:
  using Kind = KnownValue::Kind;
  using Stack = std::vector<KnownValue>;
  static constexpr std::size_t deepest_stack = 64;
  static constexpr std::size_t most_open_branches = 4096;

  static void merge(Stack& stack, const Stack& other) {
    stack.resize(other.size());
    for (std::size_t slot = 0; slot < stack.size(); ++slot) stack[slot].merge(other[slot]);
  }

  void arrive_at(std::uint32_t offset) {
    if (const auto branch = branches_.extract(offset)) {
      if (!is_reached_) stack_ = branch.mapped();
      merge(stack_, branch.mapped());
    }
    is_reached_ = true;
  }

  void execute(const Instruction& instruction) {
    const StackEffect effect = stack_effect(metadata_, instruction);
    if (effect.pops > deepest_stack || stack_.size() > deepest_stack)
      throw FormatError("a stack is too deep");
    // A handler begins with the exception on the stack.
    if (effect.pops > stack_.size()) stack_.insert(stack_.begin(), effect.pops - stack_.size(), KnownValue());
    const std::span<const KnownValue> taken = std::span(stack_).last(effect.pops);
    // The path on which the cache is empty makes the delegate, and so tells what the other finds there.
    const bool tests_cache = taken.size() == 1 && taken.front().kind == Kind::cache;
    const KnownValue result = result_of(instruction, taken);
    stack_.resize(stack_.size() - effect.pops);
    stack_.insert(stack_.end(), effect.pushes, result);

    if (!tests_cache && instruction.operation != Operation::leave) note_branches(instruction);
    if (!instruction.goes_on()) {
      stack_.clear();
      is_reached_ = false;
    }
  }

  void note_branches(const Instruction& instruction) {
    for (const std::uint32_t target : instruction.targets) {
      if (target > instruction.offset) merge(branches_.try_emplace(target, stack_).first->second, stack_);
      if (branches_.size() > most_open_branches) throw FormatError("a method has too many branches");
    }
  }

  KnownValue result_of(const Instruction& instruction, std::span<const KnownValue> taken) {
    const std::uint32_t operand = instruction.operand;
    switch (instruction.operation) {
      case Operation::load_text: return {Kind::text, operand};
      case Operation::load_function: return {Kind::function, Callee(metadata_, operand).token};
      case Operation::duplicate: return taken.front();
      case Operation::construct:
        if (taken.size() != 2 || taken.back().kind != Kind::function) return {};
        return {Kind::delegate, taken.back().number};
      case Operation::load_local:
      case Operation::load_field: return load(operand);
      case Operation::store_local:
      case Operation::store_field:
        variables_.try_emplace(operand, taken.back()).first->second.merge(taken.back());
        return {};
      case Operation::call: return call(Callee(metadata_, operand), taken);
      default: return {};
    }
  }

  KnownValue load(std::uint32_t variable) const {
    if (table_of(variable) == Table::field) {
      // As "<>9__0_1" for a lambda, and "<0>__Handle" for a method.
      const std::string_view name = metadata_.name(variable, column::field_name);
      const bool is_numbered = name.size() > 1 && name[0] == '<' && name[1] >= '0' && name[1] <= '9';
      if (is_numbered || name.starts_with("<>9__")) return {Kind::cache};
    }
    const auto found = variables_.find(variable);
    return found == variables_.end() ? KnownValue() : found->second;
  }

  KnownValue call(const Callee& callee, std::span<const KnownValue> arguments) {
    if (arguments.empty()) return {};
    const KnownValue& builder = arguments.front();
    // Such as WithTags and RequireAuthorization give their group back.
    if (!map_methods_.contains(callee.token)) return builder.is_group() ? builder : KnownValue();

    const bool is_known =
        arguments.size() > 1 && arguments[1].kind == Kind::text && builder.kind != Kind::lost_group;
    if (!is_known) return {callee.name == "MapGroup" ? Kind::lost_group : Kind::unknown};
    if (routes_.size() + prefixes_.size() >= most_routes) throw FormatError("it has more than 10,000 routes");
    const std::string_view prefix = builder.is_group() ? std::string_view(prefixes_[builder.number]) : "";
    std::string route = join_routes(prefix, metadata_.literal(arguments[1].number));
    if (callee.name == "MapGroup") {
      prefixes_.push_back(std::move(route));
      return {Kind::group, static_cast<std::uint32_t>(prefixes_.size() - 1)};
    }
    const KnownValue& handler = arguments.back();
    if (handler.kind == Kind::delegate && table_of(handler.number) == Table::method_def) {
      routes_.push_back({std::move(route), http_method_named(callee.name.substr(3)), handler.number});
    }
    return {};
  }

  const Metadata& metadata_;
  const std::set<std::uint32_t>& map_methods_;
  std::vector<RouteHandler>& routes_;

  Stack stack_;
  bool is_reached_ = true;                         ///< From the instruction before.
  std::map<std::uint32_t, Stack> branches_;        ///< The stack that each offset ahead is reached with.
  std::map<std::uint32_t, KnownValue> variables_;  ///< By a local's number or a field's token.
  std::vector<std::string> prefixes_;
};

std::set<std::uint32_t> find_map_methods(const Metadata& metadata) {
  constexpr std::uint32_t most_rows = 1'000'000;
  std::set<std::uint32_t> methods;
  for (std::uint32_t row = 1; row <= std::min(metadata.rows(Table::member_ref), most_rows); ++row) {
    const std::uint32_t member = token_of(Table::member_ref, row);
    if (metadata.name(member, column::member_name).starts_with("Map") &&
        type_name(metadata, metadata.cell(member, column::member_parent)) ==
            "Microsoft.AspNetCore.Builder.EndpointRouteBuilderExtensions") {
      methods.insert(member);
    }
  }
  return methods;
}

bool calls_any(const MethodBody& body, const std::set<std::uint32_t>& methods) {
  for (std::uint32_t offset = 0; offset < body.size();) {
    const Instruction instruction = body.at(offset);
    if (instruction.operation == Operation::call && methods.contains(instruction.operand)) return true;
    offset = instruction.next;
  }
  return false;
}

}  // namespace

void add_minimal_routes(const PeImage& image, const Metadata& metadata, std::vector<RouteHandler>& routes) {
  constexpr std::size_t most_il_bytes = std::size_t{8} << 20;
  const std::set<std::uint32_t> map_methods = find_map_methods(metadata);
  if (map_methods.empty()) return;
  std::size_t il_bytes = 0;
  for (std::uint32_t row = 1; row <= metadata.rows(Table::method_def); ++row) {
    const MethodBody body(image, metadata, token_of(Table::method_def, row));
    il_bytes += body.size();
    if (il_bytes > most_il_bytes) throw FormatError("it has more than 8 MiB of IL to search for routes");
    if (calls_any(body, map_methods)) MapCallReader(metadata, map_methods, routes).read(body);
  }
}

}  // namespace poolwatch::dotnet::trace
