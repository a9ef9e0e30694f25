"""Datadog's side of datadog.sh: datadog_peer.py MAPPING OUT [IN...] < VALUES. It does what datadog_client does."""

import sys
from pathlib import Path

from ddsketch import mapping
from ddsketch.ddsketch import BaseDDSketch
from ddsketch.pb.ddsketch_pb2 import DDSketch as Message
from ddsketch.pb.proto import DDSketchProto
from ddsketch.store import DenseStore

MAPPINGS = {
    "logarithmic": mapping.LogarithmicMapping(0.01),
    "offset": mapping.LogarithmicMapping(0.01, offset=1338),
    "linear": mapping.LinearlyInterpolatedMapping(0.01),
    "cubic": mapping.CubicallyInterpolatedMapping(0.01),
}


def main(kind: str, out: str, *inputs: str) -> None:
    sketch = BaseDDSketch(MAPPINGS[kind], DenseStore(), DenseStore(), 0.0)
    for line in sys.stdin:
        sketch.add(float(line))
    for file in inputs:
        other = DDSketchProto.from_proto(Message.FromString(Path(file).read_bytes()))
        if sketch.count == 0:
            sketch = other
        else:
            sketch.merge(other)
    Path(out).write_bytes(DDSketchProto.to_proto(sketch).SerializeToString())
    quantiles = (sketch.get_quantile_value(share) or 0 for share in (0.05, 0.25, 0.5, 0.95))
    print(int(sketch.count), *(f"{value:g}" for value in quantiles))


main(*sys.argv[1:])
