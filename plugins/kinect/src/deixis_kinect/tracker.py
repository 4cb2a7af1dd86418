"""Live body tracking, which never makes the cameras wait."""

import os
from collections.abc import Iterator
from concurrent.futures import Future
from threading import Thread
from typing import Any

import numpy as np

from deixis import InputError
from deixis.geometry import Joint
from deixis.kit import warn
from deixis.sessions import Body, Item
from deixis_kinect import KinectOptions
from deixis_kinect.sdk import FAILED, OK, tracking_sdk

PROCESSORS = {"gpu": 0, "cpu": 1, "cuda": 2, "tensorrt": 3, "directml": 4}
JOINT = np.dtype([("position_mm", "f4", 3), ("wxyz", "f4", 4), ("confidence", "i4")])
LAST_RESULT_MS = 500


class TrackerFailed(RuntimeError):
    def __init__(self) -> None:
        super().__init__("The body tracker failed. Check the GPU, or set `tracker: cpu`.")


class BodyTracker:
    """Raises `InputError` if the SDK is missing or does not start."""

    def __init__(self, options: KinectOptions, calibration: Any) -> None:
        self._k4abt = k4abt = tracking_sdk(options.tracker_library)
        self._handle = k4abt.k4abt_tracker_t()
        model = options.tracker_model
        if model and not model.is_file():
            raise InputError(f"tracker_model: {model} does not exist.")
        for self.processor in ("gpu", "cpu") if options.tracker == "auto" else (options.tracker,):
            configuration = k4abt.k4abt_tracker_configuration_t(
                processing_mode=PROCESSORS[self.processor],
                model_path=os.fsencode(model) if model else None,
            )
            if k4abt.k4abt_tracker_create(calibration, configuration, self._handle) == OK:
                break
        else:
            raise InputError(
                f"The body tracker did not start on the {self.processor}. Check that the SDK's "
                "k4abt_simple_3d_viewer runs, or choose another `tracker` or `tracker_model`."
            )
        if self.processor == "cpu" and options.tracker == "auto":
            warn("The body tracker did not start on a GPU. On the CPU it will skip most frames.")

    def offer(self, capture: Any) -> None:
        """Queues a capture that has depth and infrared, or skips it if the tracker is behind."""
        # A tracker that has failed says so again in `results`.
        self._k4abt.k4abt_tracker_enqueue_capture(self._handle, capture, 0)

    def results(self, *, last: bool = False) -> Iterator[Item]:
        """The skeletons that are ready. With `last`, waits for those still queued."""
        k4abt = self._k4abt
        if last:
            k4abt.k4abt_tracker_shutdown(self._handle)
        while True:
            frame = k4abt.k4abt_frame_t()
            outcome = k4abt.k4abt_tracker_pop_result(self._handle, frame, LAST_RESULT_MS * last)
            # After a shutdown, failure is how the SDK says that its queue is empty.
            if outcome == FAILED and not last:
                raise TrackerFailed
            if outcome != OK:
                return
            try:
                time_ns = 1000 * k4abt.k4abt_frame_get_device_timestamp_usec(frame)
                count = k4abt.k4abt_frame_get_num_bodies(frame)
                bodies = tuple(self._body(frame, index) for index in range(count))
            finally:
                k4abt.k4abt_frame_release(frame)
            yield Item("skeleton", time_ns, bodies)

    def close(self) -> None:
        self._k4abt.k4abt_tracker_shutdown(self._handle)
        self._k4abt.k4abt_tracker_destroy(self._handle)

    def _body(self, frame: Any, index: int) -> Body:
        skeleton = self._k4abt.k4abt_skeleton_t(())
        if self._k4abt.k4abt_frame_get_body_skeleton(frame, index, skeleton) != OK:
            raise TrackerFailed
        joints = np.frombuffer(skeleton, JOINT, len(Joint))
        return Body(
            self._k4abt.k4abt_frame_get_body_id(frame, index),
            joints["position_mm"].copy(),
            joints["wxyz"].copy(),
            joints["confidence"].astype(np.uint8),
        )


def start_tracker(options: KinectOptions, calibration: Any) -> Future[BodyTracker]:
    """In the background: the SDK can take minutes to build its engine, and can't be interrupted."""
    starting: Future[BodyTracker] = Future()

    def start() -> None:
        try:
            starting.set_result(BodyTracker(options, calibration))
        except Exception as error:
            starting.set_exception(error)

    Thread(target=start, daemon=True).start()
    return starting
