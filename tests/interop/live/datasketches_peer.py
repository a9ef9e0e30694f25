"""DataSketches' side of datasketches.sh. Each check reads both ways, and merges on both sides."""

from collections import Counter
from math import isclose
from typing import Any, Callable, Iterable

import datasketches as ds
from datasketches_common import ODD_KEYS, SIXTEENTHS, expect, expect_ranks, keep, shuffled, users, we_read, we_write

HLL_TYPES = {4: ds.tgt_hll_type.HLL_4, 6: ds.tgt_hll_type.HLL_6, 8: ds.tgt_hll_type.HLL_8}
# DataSketches seeds KLL from the clock. The error here is at most 0.5% of rank a standard deviation, so this is 8.
KLL_TOLERANCE = 0.04
TDIGEST_TOLERANCE = 0.015


def filled(sketch: Any, keys: Iterable[object]) -> Any:
    for key in keys:
        sketch.update(key)
    return sketch


def check_hll(precision: int, count: int, width: int) -> None:
    what = f"HLL_{width}, lg_k {precision}, {count} keys"
    keys, more = users(0, count), users(count // 2, 2 * count)
    theirs = filled(ds.hll_sketch(precision, HLL_TYPES[width]), keys)
    ours = we_write("hll_string", precision, keys, form=width)
    for form, saved in (("compact", theirs.serialize_compact()), ("updatable", theirs.serialize_updatable())):
        expect(f"{what}, {form}: the same ranks", we_write("hll_string", precision, merged=[saved], form=width), ours)
        if precision == 10 and count in (0, 5, 60, 20000):
            keep(f"hll{width}_{count}_{form}", saved)

    # A union of a sketch with itself estimates from the registers, as it must for ours.
    reference = filled(ds.hll_union(precision), [theirs, theirs]).get_estimate()
    expect(f"{what}: its estimate of ours", isclose(ds.hll_sketch.deserialize(ours).get_estimate(), reference))
    both = we_write("hll_string", precision, keys + more)
    expect(f"{what}: we add to theirs", we_write("hll_string", precision, more, [theirs.serialize_compact()]), both)
    others = filled(ds.hll_sketch(precision), more)
    union = filled(ds.hll_union(precision), [ds.hll_sketch.deserialize(ours), others]).get_result()
    for name, result in (("merges", union), ("adds to", filled(ds.hll_sketch.deserialize(ours), more))):
        expect(f"{what}: it {name} ours", we_write("hll_string", precision, merged=[result.serialize_compact()]), both)
        expect(f"{what}: and estimates", isclose(result.get_estimate(), 2 * count, rel_tol=6 / 2 ** (precision / 2)))


def check_theta(count: int, version: int) -> None:
    what = f"Theta version {version}, {count} keys"
    keys, more = users(0, count), users(count // 2, 2 * count)
    theirs = filled(ds.update_theta_sketch(7), keys)
    saved = theirs.compact().serialize(compress=version == 4)
    unordered = theirs.compact(ordered=False).serialize()
    for form in (saved, unordered):
        expect(f"{what}: we write it back", we_write("theta_string", 4096, merged=[form], form=version), saved)
        expect(f"{what}: our estimate", isclose(float(we_read("theta_string", form)[0]), theirs.get_estimate()))
    keep(f"theta_{count}_v{version}", saved)
    if count == 20000:
        keep("theta_20000_unordered", unordered)

    theirs.trim()
    ours = we_write("theta_string", 128, keys, form=version)
    expect(f"{what}: ours is its own, trimmed to k", ours, theirs.compact().serialize(compress=version == 4))
    others = filled(ds.update_theta_sketch(7), more).compact()
    union = filled(ds.theta_union(7), [ds.compact_theta_sketch.deserialize(ours), others]).get_result().serialize()
    expect(f"{what}: both unions", we_write("theta_string", 128, keys, [others.serialize()], form=3), union)


def check_hashes(kind: str) -> None:
    keys = ODD_KEYS[kind]
    hll = filled(ds.hll_sketch(12), keys).serialize_compact()
    theta = filled(ds.update_theta_sketch(12), keys).compact().serialize()
    expect(f"HLL hashes a {kind}", we_write(f"hll_{kind}", 12, keys), we_write(f"hll_{kind}", 12, merged=[hll]))
    expect(f"Theta hashes a {kind}", we_write(f"theta_{kind}", 4096, keys, form=3), theta)
    keep(f"hll_{kind}", hll)
    keep(f"theta_{kind}", theta)


def check_kll(kind: str, family: Any, serde: list[Any], value_of: Callable[[Any], Any], count: int) -> None:
    what = f"{kind}, {count} values"
    values, more = (list(map(value_of, shuffled(first, first + count))) for first in (0, count))

    def their_answers(sketch: Any) -> list[Any]:
        if sketch.is_empty():
            return [0]
        inner = [sketch.get_quantile(share, inclusive=True) for share in SIXTEENTHS[1:-1]]
        return [sketch.n, sketch.get_min_value(), *inner, sketch.get_max_value()]

    def our_answers(saved: bytes) -> list[Any]:
        total, *quantiles = we_read(kind, saved)
        return [int(total), *map(type(value_of(0)), quantiles)]

    theirs = filled(family(200), values)
    saved, ours = theirs.serialize(*serde), we_write(kind, 200, more)
    expect(f"{what}: we read its own", our_answers(saved), their_answers(theirs))
    expect(f"{what}: it reads ours", their_answers(family.deserialize(ours, *serde)), our_answers(ours))
    theirs.merge(family.deserialize(ours, *serde))
    grown = filled(family.deserialize(ours, *serde), values)
    for answers in (their_answers(theirs), their_answers(grown), our_answers(we_write(kind, 200, more, [saved]))):
        expect(f"{what}: the merged count", answers[0], 2 * count)
        if count != 0:
            expect_ranks(f"{what}, merged", answers[1:], values + more, KLL_TOLERANCE)
    if count == 5000 or (kind == "kll_double" and count <= 100):
        keep(f"{kind}_{count}", saved)


def check_tdigest(kind: str, family: Any, count: int) -> None:
    what = f"{kind}, {count} values"
    values, more = ([value + 0.5 for value in shuffled(first, first + count)] for first in (0, count))
    saved, ours = filled(family(100), values).serialize(), we_write(kind, 100, more)
    merged = family.deserialize(saved)
    merged.merge(family.deserialize(ours))
    for sketch, inside in ((saved, values), (we_write(kind, 100, more, [saved]), values + more)):
        total, *quantiles = we_read(kind, sketch)
        expect(f"{what}: our count", int(total), len(inside))
        if inside:
            expect_ranks(f"{what}: we read", list(map(float, quantiles)), inside, TDIGEST_TOLERANCE)
    # Its ranks, since its quantiles are not monotonic in 5.2.
    for digest, inside in ((family.deserialize(ours), sorted(more)), (merged, sorted(values + more))):
        expect(f"{what}: its count", digest.get_total_weight(), len(inside))
        if inside:
            expect(f"{what}: its extremes", [digest.get_min_value(), digest.get_max_value()], [inside[0], inside[-1]])
        for index in range(0, len(inside), len(inside) // 16 + 1):
            error = abs(digest.get_rank(inside[index]) - (index + 0.5) / len(inside))
            expect(f"{what}: its rank of {inside[index]}", error <= TDIGEST_TOLERANCE + 1 / len(inside))
    if count == 5000 or (kind == "tdigest_double" and count <= 1):
        keep(f"{kind}_{count}", saved)


def check_repeated_values() -> None:
    digest = ds.tdigest_double.deserialize(we_write("tdigest_double", 100, [1, 2, 2, 7] * 1000))
    found = [digest.get_quantile(share) for share in (0.01, 0.24, 0.26, 0.74, 0.76, 0.99)]
    expect("t-digest: repeated values stay steps", found, [1, 1, 2, 2, 7, 7])


def check_frequent(kind: str, family: Any, serde: list[Any], key_of: Callable[[int], Any], count: int) -> None:
    what = f"{kind}, {count} keys"
    keys = [key_of(index) for index in range(count) for _ in range(1000 // (index + 1))]
    more = keys[::-2]

    def their_answers(sketch: Any) -> list[str]:
        rows = sketch.get_frequent_items(ds.frequent_items_error_type.NO_FALSE_NEGATIVES, 1)
        return sorted([str(sketch.total_weight), *(f"{key} {lower} {upper}" for key, _, lower, upper in rows)])

    theirs = filled(family(6), keys)
    saved, ours = theirs.serialize(*serde), we_write(kind, 1 / 16, more)
    expect(f"{what}: we read its own", sorted(we_read(kind, saved)), their_answers(theirs))
    expect(f"{what}: it reads ours", their_answers(family.deserialize(ours, *serde)), sorted(we_read(kind, ours)))
    theirs.merge(family.deserialize(ours, *serde))
    for merged in (theirs, family.deserialize(we_write(kind, 1 / 16, more, [saved]), *serde)):
        expect(f"{what}: the merged weight", merged.total_weight, len(keys + more))
        for key, truth in Counter(keys + more).items():
            expect(f"{what}: the bounds of {key}", merged.get_lower_bound(key) <= truth <= merged.get_upper_bound(key))
    keep(f"{kind}_{count}", saved)


def main() -> None:
    for width in HLL_TYPES:
        for count in (0, 1, 5, 7, 8, 60, 96, 97, 192, 193, 20000):  # each side of each change of mode, theirs and ours
            check_hll(10, count, width)
    for precision in range(4, 22):
        check_hll(precision, min(2**precision // 8 + 20, 30000), 4)
    print("ok: HLL")
    for version in (3, 4):
        for count in (0, 1, 100, 20000):
            check_theta(count, version)
    keep("theta_other_seed", filled(ds.update_theta_sketch(7, seed=1), users(0, 3)).compact().serialize())
    print("ok: Theta")
    for kind in ODD_KEYS:
        check_hashes(kind)
    print("ok: hashes")
    for count in (0, 1, 2, 100, 5000, 100000):
        check_kll("kll_float", ds.kll_floats_sketch, [], lambda value: value + 0.5, count)
        check_kll("kll_double", ds.kll_doubles_sketch, [], lambda value: value + 0.5, count)
        check_kll("kll_int32", ds.kll_ints_sketch, [], lambda value: value - 50, count)
        check_kll("kll_int64", ds.kll_items_sketch, [ds.PyLongsSerDe()], lambda value: value - 50, count)
        check_kll("kll_string", ds.kll_items_sketch, [ds.PyStringsSerDe()], lambda value: f"{value:04}", count)
        check_tdigest("tdigest_float", ds.tdigest_float, count)
        check_tdigest("tdigest_double", ds.tdigest_double, count)
    check_repeated_values()
    print("ok: KLL and t-digest")
    for count in (0, 20, 500):
        check_frequent("frequent_string", ds.frequent_strings_sketch, [], lambda index: f"é-{index}", count)
        check_frequent("frequent_int64", ds.frequent_items_sketch, [ds.PyLongsSerDe()], lambda index: -index, count)
    print("ok: frequent items")


main()
