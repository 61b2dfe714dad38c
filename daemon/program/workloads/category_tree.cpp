#include "workloads/category_tree.hpp"

#include <cmath>
#include <numeric>
#include <random>
#include <utility>

namespace poolwatch::program {

CategoryTree::CategoryTree(int nodes, double skew, std::uint32_t seed) : links_(nodes) {
  std::vector<int> heavy{0};
  std::vector<int> light(roots - 1);
  std::iota(light.begin(), light.end(), 1);

  // Any earlier node of its side may be a node's parent, which keeps the depth logarithmic.
  std::mt19937 random(seed);
  const long heavy_size = std::lround(nodes * skew);
  for (int node = roots; node < nodes; ++node) {
    std::vector<int>& side = std::ssize(heavy) < heavy_size ? heavy : light;
    const int parent = side[random() % side.size()];
    links_[node].next_sibling = std::exchange(links_[parent].first_child, node);
    side.push_back(node);
  }
}

}  // namespace poolwatch::program
