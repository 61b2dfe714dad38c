#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

namespace poolwatch::testing {

/// Checks a property on the same cases in every run, unless RC_PARAMS asks for others.
template <class Property>
void expect_property(Property property) {
  ::setenv("RC_PARAMS", "seed=1 max_success=500", 0);
  EXPECT_TRUE(rc::check(property));
}

}  // namespace poolwatch::testing
