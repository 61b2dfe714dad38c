#pragma once

#include <string>
#include <string_view>

namespace poolwatch::dotnet::trace {

/// The name under which a method stands in its source, without its namespace. The compiler moves async
/// methods, iterators, lambdas and local functions into types and methods of its own: "Shop.Orders+<Get>d__3"
/// and "MoveNext" give "Orders.Get". A lambda has the name of the method that holds it; in Main, Map... and
/// Configure... it gets its number too, as "Program.Main.lambda3".
std::string source_name(std::string_view type, std::string_view method);

/// "Shop", from `dotnet /app/Shop.dll --port 80` or from `"C:\Program Files\Shop.exe" --port 80`.
std::string program_in(std::string_view command_line);

}  // namespace poolwatch::dotnet::trace
