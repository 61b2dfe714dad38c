#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trace/metadata.hpp"
#include "trace/pe_image.hpp"

namespace poolwatch::dotnet::trace {

/// As a rundown spells them, but without the arguments of a generic type: "Shop.Ledger`1+Entry" and "Post".
struct MethodName {
  std::string type{};
  std::string name{};

  friend bool operator==(const MethodName&, const MethodName&) = default;
};

/// The calls that can wait and yet leave no frame of their own on a sampled stack.
enum class StatementCall {
  monitor_enter,  ///< A `lock`, Monitor.Enter or Monitor.TryEnter.
  native,         ///< A DllImport or LibraryImport of the same assembly.
  other,          ///< Also where it cannot be told.
};

struct RouteHandler {
  std::string route{};        ///< The template, as `normal_route` gives it.
  std::string http_method{};  ///< As "GET". Empty if it takes any, or a list of them.
  std::uint32_t token = 0;

  friend bool operator==(const RouteHandler&, const RouteHandler&) = default;
};

/// A call of a method whose body is not in this assembly: one of another, of an interface, or of native code.
struct Call {
  std::uint32_t method = 0;  ///< That makes it.
  std::uint32_t il_offset = 0;
  std::string callee{};  ///< As "Thread.Sleep". A generic type has no name here: ".get_Result".
};

/// With a slash at its start and none at its end. MVC and minimal APIs differ in that.
std::string normal_route(std::string_view route);

/// A view of a managed DLL, with or without precompiled code. Each member throws FormatError. A method is
/// given by its MethodDef token; one with over 256 KiB of IL is refused.
class Assembly {
 public:
  explicit Assembly(std::string_view file) : Assembly(PeImage(Region(file))) {}
  explicit Assembly(PeImage image);

  const PeImage& image() const { return image_; }

  /// As "Shop.Billing".
  std::string name() const;
  /// As "2.4.1+0a1b2c3": what a build's `Version` becomes. Empty if it has none.
  std::string informational_version() const;
  MethodName name_of(std::uint32_t token) const;
  /// The TypeDef token of the type that declares the method.
  std::uint32_t type_of(std::uint32_t token) const;

  /// 16 bytes that the PDB of the same build has too. Empty if it was built without one.
  std::string pdb_guid() const;

  /// Whether the method can come back to that offset without returning, other than by the next round of a
  /// `for` that counts, or of a `foreach` whose body it is in.
  bool is_in_endless_loop(std::uint32_t token, std::uint32_t il_offset) const;

  /// Whether the next WaitOne from there is on a variable on which the method also calls ReleaseMutex.
  bool waits_for_mutex(std::uint32_t token, std::uint32_t il_offset) const;

  /// What the statement that begins there calls. Optimised code may map a call to the assignments before it,
  /// so statements that call nothing are passed over.
  StatementCall statement_call(std::uint32_t token, std::uint32_t il_offset) const;

  /// The attribute routes of MVC, and the minimal APIs whose template and handler are written at the call of
  /// Map*. A group's prefix is known only in the method that calls MapGroup; a builder that comes from
  /// elsewhere is taken to have none. So several handlers may share a route, and then none of them is
  /// certain. It refuses an assembly that has over 10,000 routes, or that calls Map* and has over 8 MiB of
  /// IL.
  std::vector<RouteHandler> routes() const;
  /// Those of the routes, and all methods of controllers.
  std::vector<std::uint32_t> handlers() const;
  /// The methods of this assembly of which that one makes delegates.
  std::vector<std::uint32_t> lambdas_in(std::uint32_t token) const;

  /// The calls that may be on a stack with no frame of their caller: those of these methods, and of the small
  /// ones that they call.
  std::vector<Call> hidden_calls(std::vector<std::uint32_t> methods) const;

 private:
  PeImage image_;
  Metadata metadata_;
};

}  // namespace poolwatch::dotnet::trace
