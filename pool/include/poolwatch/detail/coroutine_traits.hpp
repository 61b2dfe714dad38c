#pragma once

#include <coroutine>

namespace poolwatch::detail {

/// Whether a function that returns this type can be a coroutine.
template <class Result>
concept is_coroutine = requires { typename std::coroutine_traits<Result>::promise_type; };

}  // namespace poolwatch::detail
