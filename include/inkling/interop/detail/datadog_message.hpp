#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <inkling/interop/detail/protobuf.hpp>
#include <inkling/quantile/detail/ddsketch_state.hpp>
#include <memory_resource>
#include <vector>

// The DDSketch message of Datadog's ddsketch.proto, field for field.

namespace inkling::inline v1::detail::datadog_format {

using protobuf::tag;
using protobuf::wire;

enum class interpolation : std::uint8_t { none = 0, linear = 1, quadratic = 2, cubic = 3 };

class message {
 public:
  double gamma = 0;
  double index_offset = 0;
  interpolation curve = interpolation::none;
  std::pmr::vector<indexed_count> positive;
  std::pmr::vector<indexed_count> negative;
  std::uint64_t zeros = 0;

  message(byte_reader& in, resource_ptr resource) : positive(resource), negative(resource) {
    protobuf::for_each_field(in, in.remaining(), 4, [&](std::uint64_t field) {
      if (field == tag(1, wire::delimited)) {
        read_mapping(in);
      } else if (field == tag(2, wire::delimited) || field == tag(3, wire::delimited)) {
        read_store(in, field == tag(2, wire::delimited) ? positive : negative);
      } else if (field == tag(4, wire::fixed64)) {
        zeros = read_count(in);
      } else {
        return false;
      }
      return true;
    });
    in.require(gamma > 1 && is_finite(gamma), {"the DDSketch's gamma is missing or ", gamma, "; it must be above 1"});
    in.require(std::fabs(index_offset) <= INT32_MAX,
               {"the DDSketch's indexOffset is ", index_offset, "; it must fit in 32 bits"});
  }

 private:
  void read_mapping(byte_reader& in) {
    protobuf::for_each_field(in, protobuf::delimited_end(in), 3, [&](std::uint64_t field) {
      if (field == tag(1, wire::fixed64) || field == tag(2, wire::fixed64)) {
        (field == tag(1, wire::fixed64) ? gamma : index_offset) = in.fixed<double>();
      } else if (field == tag(3, wire::varint)) {
        curve = static_cast<interpolation>(in.varint("the DDSketch's interpolation", 0, 3));
      } else {
        return false;
      }
      return true;
    });
  }

  std::uint64_t read_count(byte_reader& in) {
    const auto real = in.fixed<double>();
    if (!in.require(real >= 0 && real < 0x1p64 && real == std::floor(real),
                    {"a DDSketch bin has the count ", real, "; it must be a whole number from 0 to 2^64 - 1"})) {
      return 0;
    }
    const auto count = static_cast<std::uint64_t>(real);
    in.require(count <= UINT64_MAX - total_, {"the DDSketch's counts add up to more than 2^64 - 1"});
    total_ += count;
    return count;
  }

  indexed_count read_map_entry(byte_reader& in) {
    indexed_count bin{};
    protobuf::for_each_field(in, protobuf::delimited_end(in), 2, [&](std::uint64_t field) {
      if (field == tag(1, wire::varint)) {
        bin.index = protobuf::read_sint32(in);
      } else if (field == tag(2, wire::fixed64)) {
        bin.count = read_count(in);
      } else {
        return false;
      }
      return true;
    });
    return bin;
  }

  /// A store has a map of bins and a run of them, which add up. The run's first index may come after it.
  void read_store(byte_reader& in, std::pmr::vector<indexed_count>& bins) {
    std::pmr::vector<std::uint64_t> run(bins.get_allocator());
    std::int64_t index = 0;
    const auto keep = [&bins](indexed_count bin) {
      if (bin.count != 0) {
        bins.push_back(bin);
      }
    };
    protobuf::for_each_field(in, protobuf::delimited_end(in), 3, [&](std::uint64_t field) {
      if (field == tag(1, wire::delimited)) {
        keep(read_map_entry(in));
      } else if (field == tag(2, wire::fixed64)) {
        run.push_back(read_count(in));
      } else if (field == tag(2, wire::delimited)) {
        const std::size_t end = protobuf::delimited_end(in);
        in.require((end - in.position()) % sizeof(double) == 0, {"a DDSketch's run of counts ends inside a number"});
        while (in.position() < end) {
          run.push_back(read_count(in));
        }
      } else if (field == tag(3, wire::varint)) {
        index = protobuf::read_sint32(in);
      } else {
        return false;
      }
      return true;
    });
    for (const std::uint64_t count : run) {
      in.require(index <= INT32_MAX, {"a DDSketch's run of counts goes past index 2^31 - 1"});
      keep({static_cast<std::int32_t>(index++), count});
    }
  }

  std::uint64_t total_ = 0;
};

/// Always a run: Python and JavaScript drop the map when they read.
inline void write_store(byte_writer& out, std::uint64_t field, const bin_store& store, std::int32_t shift) {
  protobuf::write_delimited(out, field, [&](byte_writer& body) {
    if (store.empty()) {
      return;
    }
    protobuf::write_delimited(body, 2, [&store](byte_writer& run) {
      for (const std::uint64_t count : store.counts()) {
        run.fixed(static_cast<double>(count));
      }
    });
    body.varint(tag(3, wire::varint));
    body.signed_varint(store.low() + shift);
  });
}

/// `shift` is added to every bin's number.
template <sketch_number T>
void write(byte_writer& out, const ddsketch_state<T>& sketch, std::int32_t shift) {
  protobuf::write_delimited(out, 1, [&sketch](byte_writer& mapping) {
    const double accuracy = sketch.mapping().accuracy();
    // As Python rounds it: its merge needs equality.
    protobuf::write_double(mapping, 1, 1 + 2 * accuracy / (1 - accuracy));
    protobuf::write_double(mapping, 2, sketch.mapping().offset());
  });
  write_store(out, 2, sketch.positive(), shift);
  write_store(out, 3, sketch.negative(), shift);
  protobuf::write_double(out, 4, static_cast<double>(sketch.zeros()));
}

}  // namespace inkling::inline v1::detail::datadog_format
