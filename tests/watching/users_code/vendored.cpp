// A call from the user's code through two libraries, which the line directives place in other files.
#include "waits.hpp"

#line 10 "shop/third_party/client.h"
namespace client {
void get(std::mutex& mutex) { const std::lock_guard lock(mutex); }
}  // namespace client

#line 20 "shop/common/retry.cpp"
namespace common {
void with_retries(std::mutex& mutex) { client::get(mutex); }
}  // namespace common

#line 30 "shop/orders.cpp"
void shop::call_through_libraries(Things& things) { common::with_retries(things.mutex); }
