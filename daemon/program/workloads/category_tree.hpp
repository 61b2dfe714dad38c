#pragma once

#include <cstdint>
#include <vector>

namespace poolwatch::program {

/// A lopsided forest, the same for the same arguments. Nodes are numbered from 0, the roots first.
class CategoryTree {
 public:
  static constexpr int roots = 20;

  /// `skew` is the share of the nodes that are under root 0. `nodes` is at least `roots`.
  CategoryTree(int nodes, double skew, std::uint32_t seed);

  template <class Visit>
  void for_each_child(int node, Visit visit) const {
    for (int child = links_[node].first_child; child != none; child = links_[child].next_sibling) {
      visit(child);
    }
  }

 private:
  static constexpr int none = -1;
  struct Links {
    int first_child = none;
    int next_sibling = none;
  };

  std::vector<Links> links_;
};

}  // namespace poolwatch::program
