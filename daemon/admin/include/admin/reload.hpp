#pragma once

#include <functional>
#include <initializer_list>

namespace poolwatch::serving {

/// Takes every step, so that a bad certificate does not keep a user from being removed. Then throws one
/// std::invalid_argument with the reasons of all that threw one.
void reload_each(std::initializer_list<std::function<void()>> steps);

}  // namespace poolwatch::serving
