#pragma once

#include <string>
#include <string_view>

namespace poolwatch::dotnet::trace {

/// The name under which a method stands in its source, without its namespace. The compiler moves async
/// methods, iterators, lambdas and local functions into types and methods of its own: "Shop.Orders+<Get>d__3"
/// and "MoveNext" give "Orders.Get". A lambda has the name of the method that holds it.
std::string source_name(std::string_view type, std::string_view method);

}  // namespace poolwatch::dotnet::trace
