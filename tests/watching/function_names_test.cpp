#include "stacks/function_names.hpp"

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace poolwatch::native {
namespace {

TEST(FunctionNames, AreShortenedFromEverySpelling) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"read", "read"},
      {"shop::Cart::total(int) const", "shop::Cart::total"},
      {"shop::(anonymous namespace)::load[abi:cxx11](int) [clone .cold]", "shop::load"},
      {"std::vector<int, std::allocator<int> > shop::pick<int>(void (*)(int))", "shop::pick"},
      {"main::{lambda(Request const&)#1}::operator()(Request const&) const", "main::lambda"},
      {"shop::Cart::each() const::{lambda()#2}::operator()() const", "shop::Cart::each::lambda"},
      {"shop::Cart::operator()(int)", "shop::Cart::operator()"},
      {"bool shop::operator< <int>(Box<int>, Box<int>)", "shop::operator<"},
      {"shop::Cart::operator bool() const", "shop::Cart::operator bool"},
      {"decltype ({parm#1}()) shop::call<F>(F)", "shop::call"},
      // std::source_location's, from g++ and then from clang.
      {"const char* shop::{anonymous}::Box<T>::name(int) [with T = int]", "shop::Box::name"},
      {"main(int, char**)::<lambda(const Request&)> mutable", "main::lambda"},
      {"auto main(int, char **)::(anonymous class)::operator()(const Request &) const", "main::lambda"},
      {"const char *shop::name()", "shop::name"}};
  for (const auto& [name, expected] : cases) EXPECT_EQ(short_function_name(name), expected) << name;
}

TEST(FunctionNames, OnlyCxxSymbolsAreDemangled) {
  EXPECT_EQ(demangled("_ZNSt6thread4joinEv@@GLIBCXX_3.4.11"), "std::thread::join()");
  EXPECT_EQ(demangled("f"), "f");
  EXPECT_EQ(demangled("_Zno"), "_Zno");
}

TEST(FunctionNames, AUsersLambdaIsFoundAmongTemplateArguments) {
  EXPECT_EQ(
      users_lambda_in("std::_Function_handler<void (), shop::open(int, int)::{lambda()#1}>::_M_invoke()"),
      "shop::open::lambda");
  EXPECT_EQ(users_lambda_in("void std::call_once<std::thread::run()::{lambda()#1}>()"), "");
}

TEST(FunctionNames, AnyTextIsTaken) {
  const std::vector<std::string> parts{"<",  ">", "(",        ")", "{lambda", "}",
                                       "::", " ", "operator", "a", ",",       "["};
  std::mt19937 random(1);
  for (int round = 0; round < 5'000; ++round) {
    std::string name;
    while (random() % 12 != 0) name += parts[random() % parts.size()];
    ASSERT_LE(short_function_name(name).size(), name.size()) << name;
    ASSERT_LE(users_lambda_in(name).size(), name.size()) << name;
  }
}

}  // namespace
}  // namespace poolwatch::native
