"""Prints the peak memory that a large Horde adds to a process, over the size of its weights."""

from pathlib import Path

import streams

import erelong as el

SIGNALS, FEATURES, ACTIVE, STEPS = 540, 6065, 457, 1000


def resident_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024


def main() -> None:
    xs, signals = streams.sparse_features(STEPS, FEATURES, ACTIVE), streams.signals(STEPS, SIGNALS)
    before = resident_bytes("VmRSS")
    gvfs = [
        el.Gvf(f"{signal}@{discount}", el.signal(signal), discount)
        for discount in streams.DISCOUNTS
        for signal in range(SIGNALS)
    ]
    predictions = el.Horde(gvfs, FEATURES, el.Td(0.1 / ACTIVE)).replay(xs, signals)
    added = resident_bytes("VmHWM") - before - predictions.nbytes
    print(f"{added / (4 * len(gvfs) * FEATURES):.2f}")


if __name__ == "__main__":
    main()
