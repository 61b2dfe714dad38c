#include <algorithm>
#include <iomanip>
#include <iostream>
#include <map>

#include "measures.hpp"

namespace {

using poolwatch::bench::Measure;
using Contenders = std::map<std::string_view, std::vector<Measure>>;

int refuse(const Contenders& contenders) {
  std::cerr << "usage: poolwatch_bench CONTENDER [MEASURE...]\n"
               "Prints \"measure nanoseconds\" for each measure that the contender has:\n";
  for (const auto& [contender, measures] : contenders) {
    std::cerr << "  " << contender << ':';
    for (const Measure& measure : measures) std::cerr << ' ' << measure.name;
    std::cerr << '\n';
  }
  return 2;
}

}  // namespace

int main(int argc, char** argv) {
  using namespace poolwatch::bench;
  const Contenders contenders{
      {"poolwatch", poolwatch_measures()}, {"tbb", tbb_measures()}, {"asio", asio_measures()}};
  if (argc < 2 || !contenders.contains(argv[1])) return refuse(contenders);

  const std::vector<std::string_view> wanted(argv + 2, argv + argc);
  for (const std::string_view name : wanted) {
    if (std::ranges::count(contenders.at("poolwatch"), name, &Measure::name) == 0) return refuse(contenders);
  }
  for (const Measure& measure : contenders.at(argv[1])) {
    if (!wanted.empty() && std::ranges::count(wanted, measure.name) == 0) continue;
    const Nanoseconds time = measure.take();
    std::cout << measure.name << ' ' << std::fixed << std::setprecision(1) << time.count() << std::endl;
  }
}
