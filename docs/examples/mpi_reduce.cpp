// Each rank sketches its own shard, and the sketches meet in a tree of merges.
//
//     mpirun -n 4 mpi_reduce [FILE...]     the files are dealt out among the ranks; each line is a key
//
// Standard input is read only for a FILE of "-", since under mpirun even a terminal looks like a pipe.

#include <mpi.h>

#include <cstddef>
#include <inkling/cardinality/hyperloglog.hpp>
#include <inkling/frequency/top_k.hpp>
#include <inkling/quantile/ddsketch.hpp>
#include <vector>

#include "common.hpp"

namespace {

struct world {
  int rank = 0;
  int size = 1;
};

/// Leaves the merge of all ranks' sketches on rank 0, in log2(ranks) rounds. Frames vary in size, which rules out
/// MPI_Reduce.
template <inkling::mergeable Sketch>
void reduce(Sketch& sketch, world place) {
  for (int step = 1; step < place.size; step *= 2) {
    if ((place.rank & step) != 0) {
      const std::vector<std::byte> frame = inkling::serialize(sketch);
      MPI_Send(frame.data(), static_cast<int>(frame.size()), MPI_BYTE, place.rank - step, 0, MPI_COMM_WORLD);
      return;
    }
    if (place.rank + step < place.size) {
      MPI_Status status;
      int size = 0;
      MPI_Probe(place.rank + step, 0, MPI_COMM_WORLD, &status);
      MPI_Get_count(&status, MPI_BYTE, &size);
      std::vector<std::byte> frame(static_cast<std::size_t>(size));
      MPI_Recv(frame.data(), size, MPI_BYTE, place.rank + step, 0, MPI_COMM_WORLD, &status);
      sketch.merge(inkling::deserialize<Sketch>(frame));
    }
  }
}

void summarise(const example::arguments& files, world place) {
  inkling::hyperloglog<std::string> distinct;
  inkling::top_k<std::string> frequent;
  inkling::ddsketch<> lengths;
  const auto add = [&](std::string_view key) {
    distinct.insert(key);
    frequent.insert(key);
    lengths.insert(static_cast<double>(key.size()));
  };
  for (int file = 0; file < std::ssize(files); ++file) {
    const std::string_view name = files[static_cast<std::size_t>(file)];
    if (place.rank == (name == "-" ? 0 : file % place.size)) {  // mpirun gives standard input to rank 0 alone
      example::for_each_line(name, add);
    }
  }
  for (int line = place.rank; files.empty() && line < 1'000'000; line += place.size) {
    add(line % 10 == 0 ? "popular" : "key-" + std::to_string(line));
  }

  reduce(distinct, place);
  reduce(frequent, place);
  reduce(lengths, place);
  if (place.rank == 0) {
    std::cout << lengths.count() << (files.empty() ? " generated" : "") << " lines\ndistinct: " << distinct.estimate()
              << '\n';
    for (const auto& [key, count] : frequent.top(1)) {
      std::cout << "most frequent: " << example::printable(key) << ' ' << count
                << "\nmedian length: " << lengths.quantile(0.5) << '\n';
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  world place;
  MPI_Comm_rank(MPI_COMM_WORLD, &place.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &place.size);
  if (example::run("mpi_reduce", argc, argv, [place](const example::arguments& files) { summarise(files, place); }) !=
      0) {
    MPI_Abort(MPI_COMM_WORLD, 1);  // the other ranks would wait for ever
  }
  MPI_Finalize();
}
