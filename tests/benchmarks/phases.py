"""How far off the phases of simulated gestures are: `python -m tests.benchmarks.phases`."""

from tests.fakes.gestures import trial

COUNT, SEED = 200, 7
SETTINGS = [
    ("body", 30, 0),
    ("body", 30, 20),
    ("body", 30, 40),
    ("body", 5, 20),
    ("tracked", 5, 0),
    ("tracked", 5, 20),
]

if __name__ == "__main__":
    print("source   fps  jitter  found whole  median error of onset, hold start, hold end, end")
    for source, fps, jitter_mm in SETTINGS:
        result = trial(source, fps, jitter_mm, COUNT, SEED)
        errors = ", ".join(f"{each:.2f}" for each in result.median_s)
        print(f"{source:8} {fps:3} {jitter_mm:4} mm  {result.whole:11.0%}  {errors} s")
