"""What `deixis serve` adds to a warm `predict` of the ready model, asked in turn."""

import argparse
import json
import time
from pathlib import Path
from statistics import median

import psutil

import deixis
from tests.fakes.serving import post, serving


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, nargs="+")
    parser.add_argument("--text", default="give me that one")
    given, model = parser.parse_args(), deixis.load()
    ratios, same = [], 0
    with serving() as server, server.client() as client:
        process = psutil.Process(server.pid)
        for photo in given.photos:
            began_s = time.process_time()
            own = json.loads(json.dumps(model.predict(photo, given.text, mask=True).to_json()))
            own_s = time.process_time() - began_s
            began_s = time.process_time() + sum(process.cpu_times()[:2])
            served = post(client, image=photo.read_bytes(), text=given.text, mask="true").json()
            served_s = time.process_time() + sum(process.cpu_times()[:2]) - began_s
            ratios.append(served_s / own_s)
            same += served == own
    print(f"The same answer for {same} of {len(given.photos)} photos.")
    print(
        f"The server and its client took {median(ratios[1:]):.3f} times the CPU time of `predict`."
    )


if __name__ == "__main__":
    main()
