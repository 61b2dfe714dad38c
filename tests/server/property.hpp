#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace poolwatch::testing {

/// Checks a property on the same cases in every run.
template <class Property>
void expect_property(Property property) {
  const rc::detail::TestParams parameters{.seed = 1, .maxSuccess = 500};
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << report.str();
}

}  // namespace poolwatch::testing
