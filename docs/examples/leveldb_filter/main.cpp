// Runs a LevelDB database with the filter policy in policy.hpp, and with the stock one, and compares the two.
//
//     leveldb_filter [BITS_PER_KEY [VALUE_BYTES]]    10 and 100 by default, which makes a filter of about 36 keys

#include <leveldb/db.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <iomanip>
#include <memory>
#include <string>

#include "common.hpp"
#include "policy.hpp"

namespace {

constexpr int key_count = 20'000;

/// Counts what another policy does. LevelDB makes filters on a thread of its own.
struct counting_policy : leveldb::FilterPolicy {
  explicit counting_policy(const leveldb::FilterPolicy& counted) : inner(&counted) {}

  [[nodiscard]] const char* Name() const override { return inner->Name(); }

  void CreateFilter(const leveldb::Slice* first, int count, std::string* out) const override {
    const std::size_t start = out->size();
    inner->CreateFilter(first, count, out);
    ++filters;
    keys += count;
    bits += 8 * static_cast<int>(out->size() - start);
  }

  [[nodiscard]] bool KeyMayMatch(const leveldb::Slice& key, const leveldb::Slice& bytes) const override {
    const bool passes = inner->KeyMayMatch(key, {bytes.data(), bytes.size() - (cuts_filters ? 1 : 0)});
    passed += passes ? 1 : 0;
    return passes;
  }

  const leveldb::FilterPolicy* inner;
  bool cuts_filters = false;
  mutable std::atomic<int> filters = 0;
  mutable std::atomic<int> keys = 0;
  mutable std::atomic<int> bits = 0;
  mutable std::atomic<int> passed = 0;
};

class scratch_folder {
 public:
  scratch_folder() {
    if (mkdtemp(path_.data()) == nullptr) {
      example::fail_with_errno(path_);
    }
  }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const noexcept { return path_; }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "leveldb_filter.XXXXXX";
};

void check(const leveldb::Status& status) {
  if (!status.ok()) {
    throw std::runtime_error(status.ToString());
  }
}

std::unique_ptr<leveldb::DB> open_database(const scratch_folder& folder, const leveldb::FilterPolicy& policy) {
  leveldb::Options options;
  options.create_if_missing = true;
  options.compression = leveldb::kNoCompression;
  options.filter_policy = &policy;
  leveldb::DB* database = nullptr;
  check(leveldb::DB::Open(options, folder.path(), &database));
  return std::unique_ptr<leveldb::DB>(database);
}

/// Even numbers are stored, so that each odd one falls inside a block and only the filter can rule it out.
std::string key_of(int number) { return "user" + std::to_string(1'000'000 + number); }

void write_keys(leveldb::DB& database, std::size_t value_bytes) {
  for (int index = 0; index < key_count; ++index) {
    check(database.Put({}, key_of(2 * index), std::string(value_bytes, 'v')));
  }
  database.CompactRange(nullptr, nullptr);
}

/// Looks up every second key, from `first` on.
int count_found(leveldb::DB& database, int first) {
  int found = 0;
  std::string value;
  for (int index = 0; index < key_count; ++index) {
    if (const leveldb::Status status = database.Get({}, key_of(first + 2 * index), &value); !status.IsNotFound()) {
      check(status);
      ++found;
    }
  }
  return found;
}

void report(const leveldb::FilterPolicy& tried, std::size_t value_bytes, bool also_damaged) {
  const scratch_folder folder;
  counting_policy policy(tried);
  write_keys(*open_database(folder, policy), value_bytes);

  const std::unique_ptr<leveldb::DB> database = open_database(folder, policy);
  const int invented = count_found(*database, 1);
  const int wasted_reads = policy.passed;
  const double keys = policy.keys;
  std::cout << std::fixed << std::setprecision(2) << tried.Name() << ": " << keys / policy.filters << " keys a filter, "
            << policy.bits / keys << " bits a key; " << 100.0 * wasted_reads / key_count
            << " % of absent keys read a block; found " << count_found(*database, 0) << " of " << key_count
            << " stored keys and " << invented << " others\n";
  if (also_damaged) {
    policy.cuts_filters = true;
    std::cout << "with each filter cut short, it still found " << count_found(*database, 0) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  return example::run("leveldb_filter", argc, argv, [](const example::arguments& arguments) {
    if (arguments.size() > 2) {
      throw std::runtime_error("usage: leveldb_filter [BITS_PER_KEY [VALUE_BYTES]]");
    }
    const int bits = arguments.empty() ? 10 : example::parse_number("BITS_PER_KEY", arguments[0], 1, 48);
    const std::size_t value_bytes =
        arguments.size() < 2 ? 100 : example::parse_number<std::size_t>("VALUE_BYTES", arguments[1], 0, 10'000);
    report(example::bloom_policy(bits), value_bytes, true);
    report(*std::unique_ptr<const leveldb::FilterPolicy>(leveldb::NewBloomFilterPolicy(bits)), value_bytes, false);
  });
}
