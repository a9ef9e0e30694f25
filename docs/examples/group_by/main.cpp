// SQL's GROUP BY with a sketch for each group. `group_by --help` lists the options; aggregation.hpp has the sketches.

#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "../common.hpp"
#include "generated_rows.hpp"
#include "options.hpp"
#include "report.hpp"
#include "table_format.hpp"
#include "workers.hpp"

namespace group_by { namespace {

constexpr std::uint64_t demo_rows = 1'000'000;

using format_ptr = std::shared_ptr<const table_format>;

void write_rows(generated_rows rows) {
  std::vector<char> buffer(std::size_t{1} << 16);
  for (std::size_t size = rows(buffer); size != 0 && std::cout; size = rows(buffer)) {
    std::cout.write(buffer.data(), static_cast<std::streamsize>(size));
  }
}

template <std::invocable<const format_ptr&, chunk> Use>
void read_table(const std::string& name, byte_source source, const options& chosen, Use use) try {
  chunk_reader reader(std::move(source));
  const auto format = std::make_shared<const table_format>(name, reader.peek(), chosen.asked, !chosen.no_quotes);
  for (chunk records; reader.next(records, format->form());) {
    use(format, std::exchange(records, {}));
  }
} catch (const format_problem& problem) {
  throw std::runtime_error(name + ": " + problem.what());
}

/// With no file, the rows are generated.
template <std::invocable<const format_ptr&, chunk> Use>
void for_each_chunk(const options& chosen, Use use) {
  if (chosen.files.empty()) {
    read_table("generated rows", generated_rows(demo_rows, chosen.generated_groups), chosen, use);
  }
  for (const std::string& name : chosen.files) {
    example::input_file file(name);
    read_table(name == "-" ? "standard input" : name, std::ref(file), chosen, use);
  }
}

std::vector<group_answers> aggregate(const options& chosen) {
  workers threads(chosen.asked, chosen.threads);
  for_each_chunk(chosen, [&threads](const format_ptr& format, chunk records) {
    threads.start([format, records = std::move(records)](aggregation& part) mutable {
      part.insert(format->parse(std::move(records)));
    });
  });
  return std::move(threads).finish();
}

/// Times what a database does once its table is loaded: from finding the groups to the last answer.
std::vector<group_answers> aggregate_timed(const options& chosen) {
  std::vector<batch> batches;
  for_each_chunk(
      chosen, [&](const format_ptr& format, chunk records) { batches.push_back(format->parse(std::move(records))); });

  const auto start = std::chrono::steady_clock::now();
  workers threads(chosen.asked, chosen.threads);
  for (std::size_t first = 0; first < chosen.threads; ++first) {
    threads.start([&, first](aggregation& part) {
      for (std::size_t index = first; index < batches.size(); index += chosen.threads) {
        part.insert(batches[index]);
      }
    });
  }
  std::vector<group_answers> groups = std::move(threads).finish();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cerr << "Aggregated in " << elapsed.count() << " s, threads: " << chosen.threads << '\n';
  return groups;
}

/// Fills in the input and the query, where the arguments leave them open.
void choose_input(options& chosen) {
  if (chosen.asked.columns().empty()) {
    if (!chosen.files.empty() || example::has_piped_input()) {
      throw std::runtime_error("name a column with --by, --distinct, --percentiles or --top; see --help");
    }
    std::cerr << "No file given and nothing piped in, so these are " << demo_rows << " generated rows.\n";
    chosen.asked.by = {"page"};
    chosen.asked.distinct = {"user"};
    chosen.asked.percentiles = {"latency"};
    chosen.asked.top = {"country"};
  } else if (chosen.files.empty()) {
    if (!example::input_is_redirected()) {
      throw std::runtime_error("give a file, or pipe one in; see --help");
    }
    chosen.files = {"-"};
  }
  example::check_inputs({chosen.files.begin(), chosen.files.end()});
}

void run(const example::arguments& words) {
  std::ios::sync_with_stdio(false);
  std::optional<options> chosen = parse_options(words);
  if (chosen && chosen->rows_to_write != 0) {
    write_rows({chosen->rows_to_write, chosen->generated_groups});
  } else if (chosen) {
    choose_input(*chosen);
    print_report(chosen->asked, chosen->timing ? aggregate_timed(*chosen) : aggregate(*chosen), chosen->bounds);
  }
}

}}  // namespace group_by

int main(int argc, char** argv) { return example::run("group_by", argc, argv, group_by::run); }
