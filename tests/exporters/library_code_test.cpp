#include "model/library_code.hpp"

#include <gtest/gtest.h>

namespace poolwatch::testing {
namespace {

TEST(LibraryCode, MatchesTheStartOfAFunctionsName) {
  const LibraryCode code{{"Acme.Data.", "*::detail::", "Grid::operator[]"}};
  EXPECT_TRUE(code.contains("", "Acme.Data.Store.Load"));
  EXPECT_TRUE(code.contains("", "shop::detail::wait"));
  EXPECT_TRUE(code.contains("", "Grid::operator[]"));
  EXPECT_FALSE(code.contains("", "Shop.Acme.Data.Load"));
  EXPECT_FALSE(code.contains("", "Acme.Database.Load"));
}

TEST(LibraryCode, MatchesWholeNamesInAPath) {
  const LibraryCode code{{"./src/gen/", "httplib.h", "*.pb.cc", "/opt/sdk"}};
  for (const auto* path : {"/shop/src/gen/a.cpp", "src/gen/a.cpp", R"(C:\shop\src\gen\A.cs)", "httplib.h",
                           "/shop/order.pb.cc", "/opt/sdk/a.h"}) {
    EXPECT_TRUE(code.contains(path, "f")) << path;
  }
  for (const auto* path : {"/shop/src/general/a.cpp", "my_httplib.h", "src/gen/../a.cpp", ""}) {
    EXPECT_FALSE(code.contains(path, "f")) << path;
  }
  EXPECT_FALSE((LibraryCode{{"", "/"}}.contains("/shop/a.cpp", "f")));
}

TEST(LibraryCode, KnowsVendoredFoldersButNotThoseThatHoldTheWholeProject) {
  for (const auto* path : {"third_party/httplib.h", "/shop/ThirdParty/a/b.h",
                           "/shop/build/_deps/fmt-src/os.cc", "../vendor/a.c", "/home/ann/.conan2/p/a.h"}) {
    EXPECT_TRUE(is_vendored(path, "/shop/src/main.cpp")) << path;
  }
  for (const auto* path : {"/shop/src/vendor.cpp", "/shop/vendors/list.cpp", "/shop/external/../src/a.cpp"}) {
    EXPECT_FALSE(is_vendored(path)) << path;
  }
  EXPECT_FALSE(is_vendored("/external/shop/lib/a.cpp", "/external/shop/src/main.cpp"));
  EXPECT_TRUE(is_vendored("/external/shop/external/a.cpp", "/external/shop/src/main.cpp"));
}

}  // namespace
}  // namespace poolwatch::testing
