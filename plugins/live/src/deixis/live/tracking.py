"""Tracks frames on a thread of its own while a person speaks, so that the answer needn't wait."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from PIL import Image

from deixis.contracts.tracker import Person, Tracker
from deixis.cues.observations import TrackedFrame
from deixis.kit.errors import InputError
from deixis.kit.progress import warn
from deixis.live.reader import KEPT_SNAPSHOTS, Snapshot


class LiveTracker:
    def __init__(
        self, tracker: Tracker | None, on_people: Callable[[Sequence[Person]], object] | None
    ) -> None:
        self._tracker, self._on_people = tracker, on_people
        self._worker = ThreadPoolExecutor(1)
        self._jobs: deque[tuple[int, Future[TrackedFrame]]] = deque(maxlen=KEPT_SNAPSHOTS)

    def warm_up(self) -> None:
        try:
            if self._tracker:
                self._tracker.warm_up()
        except InputError as error:
            warn(f"No pointing is looked for. {error}")
            self._tracker = None

    def submit(self, snapshot: Snapshot, *, wait: bool) -> None:
        """Unless it may wait, a frame is skipped while the one before is being tracked."""
        is_busy = self._jobs and not self._jobs[-1][1].done()
        if self._tracker and snapshot.views[0] and not is_busy:
            job = self._worker.submit(self._track, self._tracker, snapshot)
            self._jobs.append((snapshot.time_ns, job))
            if wait:
                job.result()

    def of(self, snapshots: Sequence[Snapshot]) -> list[TrackedFrame]:
        """Those that are tracked by now. It waits only if none is."""
        times_ns = {snapshot.time_ns for snapshot in snapshots}
        jobs = {time_ns: job for time_ns, job in [*self._jobs] if time_ns in times_ns}.values()
        return [job.result() for job in [job for job in jobs if job.done()] or jobs]

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    def _track(self, tracker: Tracker, snapshot: Snapshot) -> TrackedFrame:
        image = snapshot.views[0]() if snapshot.views[0] else None
        people = () if image is None else tracker.track(Image.fromarray(image))
        if self._on_people:
            self._on_people(people)
        return TrackedFrame(snapshot.time_ns, people, snapshot.depth)
