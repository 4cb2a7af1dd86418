/* A fake libk4abt. It holds captures as the real one does, and its bodies follow a script. */
#include "fake.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUEUED = 3, CPU = 1 };

typedef struct {
    int orientation, processor, gpu;
    const char *model;
} Configuration;

typedef struct {
    float position[3], wxyz[4];
    int confidence;
} Joint;

typedef struct {
    int references, queued, asked;
    bool shut, broken;
    Capture *queue[QUEUED];
} Tracker;

typedef struct {
    int references;
    Capture *capture;
    char ids[8];
} Frame;

int k4abt_tracker_create(const int32_t calibration[258], Configuration wanted, Tracker **handle) {
    int depth = calibration[256];
    while (!access(text_setting("TRACKER_WAITS_WHILE"), F_OK)) usleep(10000);
    if (depth < 1 || depth > 4 || (wanted.processor != CPU && !setting("GPU", 1))) return FAILED;
    note("tracker %d %s\n", wanted.processor, wanted.model ? wanted.model : "default");
    *handle = calloc(1, sizeof **handle);
    acquire(&(*handle)->references);
    return OK;
}

void k4abt_tracker_shutdown(Tracker *tracker) { tracker->shut = true; }

void k4abt_tracker_destroy(Tracker *tracker) {
    if (!release(&tracker->references, "tracker")) return;
    while (tracker->queued) k4a_capture_release(tracker->queue[--tracker->queued]);
}

int k4abt_tracker_enqueue_capture(Tracker *tracker, Capture *capture, int32_t timeout_ms) {
    if (!alive(tracker->references, "tracker") || !alive(capture->references, "capture"))
        return FAILED;
    if (!capture->images[DEPTH] || !capture->images[INFRARED])
        return note("fault tracker given a capture without depth\n"), FAILED;
    if (timeout_ms) note("fault cameras made to wait for the tracker\n");
    tracker->broken |= capture->number >= setting("TRACKER_FAILS_AT", INT64_MAX);
    if (tracker->shut || tracker->broken) return FAILED;
    if (tracker->queued == QUEUED) return TIMED_OUT;
    acquire(&capture->references);
    tracker->queue[tracker->queued++] = capture;
    return OK;
}

int k4abt_tracker_pop_result(Tracker *tracker, Frame **handle, int32_t timeout_ms) {
    if (!alive(tracker->references, "tracker") || tracker->broken) return FAILED;
    if (!tracker->queued) return tracker->shut ? FAILED : TIMED_OUT;
    if (!tracker->shut && ++tracker->asked % setting("TRACKER_SLOWNESS", 1)) return TIMED_OUT;
    Frame *frame = *handle = calloc(1, sizeof *frame);
    acquire(&frame->references);
    frame->capture = tracker->queue[0];
    memmove(tracker->queue, tracker->queue + 1, --tracker->queued * sizeof(Capture *));

    const char *script = text_setting("BODIES"), *at = script;
    for (int64_t frames = frame->capture->number % 1000; frames; frames--)
        at = strchr(at, ';')[1] ? strchr(at, ';') + 1 : script;
    memcpy(frame->ids, at, strcspn(at, ";"));
    return OK;
}

void k4abt_frame_release(Frame *frame) {
    if (release(&frame->references, "body frame")) k4a_capture_release(frame->capture);
}

uint32_t k4abt_frame_get_num_bodies(Frame *frame) { return strlen(frame->ids); }
uint32_t k4abt_frame_get_body_id(Frame *frame, uint32_t index) { return frame->ids[index] - '0'; }

uint64_t k4abt_frame_get_device_timestamp_usec(Frame *frame) {
    return alive(frame->references, "body frame") ? frame->capture->images[DEPTH]->device_us : 0;
}

/* Joint j of body b lies at (100 b, 10 j, 2000), with confidence j mod 3. */
int k4abt_frame_get_body_skeleton(Frame *frame, uint32_t index, Joint joints[32]) {
    if (!alive(frame->references, "body frame") || index >= strlen(frame->ids)) return FAILED;
    float x = 100 * k4abt_frame_get_body_id(frame, index);
    for (int j = 0; j < 32; j++) joints[j] = (Joint){{x, 10 * j, 2000}, {0.8, 0.6, 0, 0}, j % 3};
    return OK;
}
