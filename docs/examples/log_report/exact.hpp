#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "batch.hpp"
#include "summary.hpp"

namespace log_report {

/// The answers without sketches, in memory that grows with the log.
class exact_answers {
 public:
  /// From any thread.
  void add(const batch& requests) {
    const std::scoped_lock lock(mutex_);
    requests_ += requests.count;
    for (const std::string_view client : requests.clients) {
      clients_.insert(std::string(client));
    }
    for (const std::string_view path : requests.paths) {
      ++paths_[label_of(path)];
    }
    sizes_.insert(sizes_.end(), requests.sizes.begin(), requests.sizes.end());
  }

  /// Once, before the questions.
  void finish() { std::ranges::sort(sizes_); }

  [[nodiscard]] std::uint64_t requests() const noexcept { return requests_; }
  [[nodiscard]] std::uint64_t clients() const noexcept { return clients_.size(); }
  [[nodiscard]] std::uint64_t paths() const noexcept { return paths_.size(); }
  [[nodiscard]] std::uint64_t sizes() const noexcept { return sizes_.size(); }

  [[nodiscard]] std::uint64_t count_of(const std::string& label) const {
    const auto found = paths_.find(label);
    return found == paths_.end() ? 0 : found->second;
  }

  /// By nearest rank.
  [[nodiscard]] double size_at(std::uint64_t per_mille) const {
    return sizes_.empty() ? 0 : sizes_[static_cast<std::size_t>((sizes_.size() * per_mille + 999) / 1000 - 1)];
  }

  /// A node is taken to be its value, a link and a hash; the allocator's own overhead is left out, and so is
  /// spare capacity, which depends on the order in which threads arrive.
  [[nodiscard]] std::size_t memory_bytes() const {
    constexpr std::size_t bare_node_bytes = sizeof(std::string) + 2 * sizeof(void*);
    const auto node_bytes = [](const std::string& key) {
      return bare_node_bytes + (key.capacity() > std::string().capacity() ? key.capacity() + 1 : 0);
    };
    std::size_t total =
        sizes_.size() * sizeof(double) + (clients_.bucket_count() + paths_.bucket_count()) * sizeof(void*);
    for (const std::string& client : clients_) {
      total += node_bytes(client);
    }
    for (const auto& [path, count] : paths_) {
      total += node_bytes(path) + sizeof count;
    }
    return total;
  }

 private:
  std::mutex mutex_;
  std::uint64_t requests_ = 0;
  std::unordered_set<std::string> clients_;
  std::unordered_map<std::string, std::uint64_t> paths_;
  std::vector<double> sizes_;
};

}  // namespace log_report
