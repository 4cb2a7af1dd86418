"""CPU seconds to get colour and depth out of a bag: `deixis import` and the usual script.

    python -m tests.benchmarks.bags

The script reads with rosbags and writes a JPEG and a 16-bit PNG a frame with OpenCV.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image
from rosbags.highlevel import AnyReader

from deixis import import_paths
from tests.conftest import SHARED
from tests.fakes.ros import START_NS, Messages, write_bag


def write(path, form, count):
    folder, make, published = SHARED / "pointing" / "rgbd", Messages(form == "ros1"), []
    for name, suffix, encoding in (("color", "jpg", "rgb8"), ("depth", "png", "16UC1")):
        frames = [np.asarray(Image.open(folder / name / f"{n:05}.{suffix}")) for n in range(36)]
        for number in range(count):
            time_ns = START_NS + number * 33_333_333
            image = make.image(time_ns, frames[number % 36], encoding)
            published.append((f"/camera/{name}/image_raw", time_ns, image))
    return write_bag(path, published, form)


def script(bag, folder):
    folder.mkdir()
    with AnyReader([bag]) as reader:
        for connection, time_ns, raw in reader.messages():
            image = reader.deserialize(raw, connection.msgtype)
            if image.encoding == "rgb8":
                rgb = image.data.reshape(image.height, image.width, 3)
                bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
                cv2.imwrite(str(folder / f"{time_ns}.jpg"), bgr, [cv2.IMWRITE_JPEG_QUALITY, 90])
            else:
                depth = image.data.view("<u2").reshape(image.height, image.width)
                cv2.imwrite(str(folder / f"{time_ns}.png"), depth)


def ours(bag, folder):
    import_paths([bag], folder, "P01")


def main():
    for form, count in (("ros1", 5), ("ros1", 300), ("sqlite3", 300), ("mcap", 300)):
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            bag = write(folder / ("take.bag" if form == "ros1" else "take"), form, count)
            seconds = []
            for way in (script, ours):
                began_s = time.process_time()
                way(bag, folder / way.__name__)
                seconds.append(time.process_time() - began_s)
        theirs_s, ours_s = seconds
        print(f"{form}, {count} frames: {ours_s:.2f} s, the script {theirs_s:.2f} s")


if __name__ == "__main__":
    main()
