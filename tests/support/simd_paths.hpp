#pragma once

#include <concepts>
#include <inkling/core/error.hpp>
#include <inkling/simd/cpu.hpp>
#include <string_view>

namespace inkling::test {

/// Calls `work()` once on each path that this machine can run, scalar first.
template <std::invocable Work>
void on_every_simd_path(Work&& work) {
  namespace paths = detail::simd;
  const paths::path before = paths::current_path();
  const auto restore = [before] { paths::current_path() = before; };
  for (const paths::path path : {paths::path::scalar, paths::path::neon, paths::path::avx2, paths::path::avx512}) {
    if (paths::capped_path(paths::detected_path(), paths::path_name(path)) == path) {
      paths::current_path() = path;
      detail::on_failure(work, restore);
    }
  }
  restore();
}

}  // namespace inkling::test
