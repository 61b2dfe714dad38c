#include "workloads/category_tree.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace poolwatch::program {
namespace {

void list_subtree(const CategoryTree& tree, int node, std::vector<int>& nodes) {
  nodes.push_back(node);
  tree.for_each_child(node, [&](int child) { list_subtree(tree, child, nodes); });
}

std::vector<int> nodes_under(const CategoryTree& tree, int roots) {
  std::vector<int> nodes;
  for (int root = 0; root < roots; ++root) list_subtree(tree, root, nodes);
  return nodes;
}

TEST(CategoryTree, EveryNodeIsUnderExactlyOneRoot) {
  for (const int size : {20, 21, 1'000}) {
    for (const double skew : {0.0, 0.8, 1.0}) {
      std::vector<int> all(size);
      std::iota(all.begin(), all.end(), 0);
      std::vector<int> nodes = nodes_under(CategoryTree(size, skew, 1), CategoryTree::roots);
      std::ranges::sort(nodes);
      EXPECT_EQ(nodes, all);
    }
  }
}

TEST(CategoryTree, TheFirstRootHasItsShare) {
  EXPECT_EQ(nodes_under(CategoryTree(1'000, 0.8, 1), 1).size(), 800U);
}

TEST(CategoryTree, TheSeedDecidesTheShape) {
  const auto shape = [](std::uint32_t seed) {
    return nodes_under(CategoryTree(200, 0.8, seed), CategoryTree::roots);
  };
  EXPECT_EQ(shape(7), shape(7));
  EXPECT_NE(shape(7), shape(8));
}

}  // namespace
}  // namespace poolwatch::program
