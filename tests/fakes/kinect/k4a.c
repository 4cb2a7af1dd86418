/* A fake libk4a: its queues, clocks and rules, with a log of every misuse. */
#include "fake.h"
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { STANDALONE, MASTER, SUBORDINATE };
enum { QUEUED_CAPTURES = 7, LATENCY_NS = 4000000 };

typedef struct {
    int format, color, depth, fps;
    bool synchronized_only;
    int32_t depth_delay_us;
    int sync;
    uint32_t delay_us;
    bool no_indicator;
} Configuration;

typedef struct {
    float temperature, accel[3];
    uint64_t accel_us;
    float gyro[3];
    uint64_t gyro_us;
} ImuSample;

typedef struct {
    int references, lock;
    char serial[32];
    bool cameras, imu;
    Configuration configuration;
    int64_t start_ns, first_us, frame, sample, jpeg_size;
    uint8_t jpeg[1 << 16];
} Device;

static int held;

const char *text_setting(const char *name) {
    char key[64];
    snprintf(key, sizeof key, "FAKE_K4A_%s", name);
    return getenv(key) ? getenv(key) : "";
}

int64_t setting(const char *name, int64_t otherwise) {
    return *text_setting(name) ? atoll(text_setting(name)) : otherwise;
}

static int open_file(const char *name, int flags) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", text_setting("FOLDER"), name);
    return open(path, flags | O_CLOEXEC, 0600);
}

static int64_t read_file(const char *name, void *into, size_t size) {
    int file = open_file(name, O_RDONLY);
    int64_t length = file < 0 ? 0 : read(file, into, size);
    close(file);
    return length;
}

void note(const char *format, ...) {
    va_list values;
    va_start(values, format);
    int file = open_file("log", O_WRONLY | O_APPEND | O_CREAT);
    vdprintf(file, format, values);
    close(file);
    va_end(values);
}

void acquire(int *references) { ++*references, ++held; }

bool alive(int references, const char *what) {
    if (references < 1) note("fault %s used after its release\n", what);
    return references > 0;
}

bool release(int *references, const char *what) {
    return alive(*references, what) && (--held, --*references == 0);
}

static int64_t now_ns(void) {
    static volatile int64_t *skipped_ns;
    if (!skipped_ns && *text_setting("SKIPPED"))
        skipped_ns = mmap(NULL, 8, PROT_READ, MAP_SHARED, open(text_setting("SKIPPED"), O_RDONLY), 0);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec + (skipped_ns ? *skipped_ns : 0);
}

/* Host time at which the device's own clock has run for this long. */
static int64_t host_ns(Device *device, int64_t elapsed_us) {
    return device->start_ns + (int64_t)(elapsed_us * 1e3 / (1 + setting("DRIFT_PPM", 0) * 1e-6));
}

/* Orbbec's library opens any device, and claims it only when it is first used. */
static bool is_femto(Device *device) { return device->serial[0] > '9'; }
static bool claim(Device *device) { return !flock(device->lock, LOCK_EX | LOCK_NB); }

uint32_t k4a_device_get_installed_count(void) {
    uint32_t count = 0;
    for (const char *at = text_setting("SERIALS"); *at; at++) count += *at == ';';
    return count;
}

int k4a_device_open(uint32_t index, Device **handle) {
    if (index >= k4a_device_get_installed_count()) return FAILED;
    const char *serial = text_setting("SERIALS");
    while (index--) serial = strchr(serial, ';') + 1;
    Device *device = calloc(1, sizeof *device);
    memcpy(device->serial, serial, strcspn(serial, ";"));
    device->lock = open_file(device->serial, O_RDWR | O_CREAT);
    if (!is_femto(device) && !claim(device)) return close(device->lock), free(device), FAILED;
    usleep(setting("OPEN_MS", 0) * 1000);
    device->jpeg_size = read_file("color.jpg", device->jpeg, sizeof device->jpeg);
    acquire(&device->references);
    note("open %s\n", device->serial);
    *handle = device;
    return OK;
}

void k4a_device_close(Device *device) {
    if (!release(&device->references, "device")) return;
    if (device->cameras || device->imu) note("fault closed while running\n");
    note("close %s\nheld %d %d\n", device->serial, getpid(), held);
    close(device->lock);
}

static int copy_text(const char *text, char *into, size_t *size) {
    size_t room = *size;
    *size = strlen(text) + 1;
    return into && room >= *size ? (strcpy(into, text), OK) : TOO_SMALL;
}

int k4a_device_get_serialnum(Device *device, char *into, size_t *size) {
    return copy_text(device->serial, into, size);
}

int k4a_device_get_raw_calibration(Device *device, char *into, size_t *size) {
    if (!claim(device)) return FAILED;
    char text[1 << 14] = "";
    read_file("calibration.json", text, sizeof text - 1);
    return copy_text(text, into, size);
}

int k4a_device_get_calibration(Device *device, int depth, int color, int32_t calibration[258]) {
    calibration[256] = depth, calibration[257] = color;
    return OK;
}

int k4a_device_get_version(Device *device, uint32_t versions[14]) {
    memcpy(versions, (uint32_t[]){1, 6, 110, 1, 6, 79}, 24);
    return OK;
}

int k4a_device_get_sync_jack(Device *device, bool *in, bool *out) {
    *in = *out = setting("CABLES", 0) && !is_femto(device);
    return OK;
}

int k4a_device_set_color_control(Device *device, int command, int mode, int32_t value) {
    note("control %s %d %d %d\n", device->serial, command, mode, value);
    return OK;
}

int k4a_device_start_cameras(Device *device, const Configuration *wanted) {
    if (!alive(device->references, "device") || device->cameras || setting("NO_POWER", 0) ||
        wanted->format != 0 || (wanted->sync != STANDALONE && !setting("CABLES", 0)))
        return FAILED;
    device->configuration = *wanted, device->cameras = true;
    device->first_us = setting("FIRST_US", wanted->sync == SUBORDINATE ? 230000 : 65000);
    device->start_ns = wanted->sync == SUBORDINATE ? 0 : now_ns();
    device->frame = wanted->sync == SUBORDINATE ? 4 : 0;
    note("start %s %d %d %d %d %u\n", device->serial, wanted->color, wanted->depth, wanted->fps,
         wanted->sync, wanted->delay_us);
    if (wanted->sync == MASTER) {
        int file = open_file("pulse", O_WRONLY | O_CREAT);
        if (write(file, &device->start_ns, 8) != 8) abort();
        close(file);
    }
    return OK;
}

int k4a_device_start_imu(Device *device) {
    if (!device->cameras) return note("fault IMU started before the cameras\n"), FAILED;
    return device->imu = true, OK;
}

void k4a_device_stop_imu(Device *device) { device->imu = false; }
void k4a_device_stop_cameras(Device *device) { device->cameras = false; }

/* A subordinate's clock stands still until the master's first pulse. */
static bool ticking(Device *device) {
    if (!device->start_ns && read_file("pulse", &device->start_ns, 8) == 8)
        device->start_ns += device->configuration.delay_us * 1000LL;
    return device->start_ns;
}

static int64_t frame_us(Device *device, int64_t frame) {
    return frame * 1000000 / (int[]){5, 15, 30}[device->configuration.fps];
}

static Image *make_image(Device *device, int kind) {
    int sizes[][2] = {{0, 0}, {320, 288}, {640, 576}, {512, 512}, {1024, 1024}, {1024, 1024}};
    int *size = sizes[device->configuration.depth], shrink = setting("SHRINK", 1);
    int64_t elapsed_us = frame_us(device, device->frame), true_ns = host_ns(device, elapsed_us);
    Image *image = calloc(1, sizeof *image);
    acquire(&image->references);
    image->device_us = device->first_us + elapsed_us;
    image->system_ns = true_ns + LATENCY_NS + setting("SYSTEM_EPOCH_NS", 0);
    image->width = size[0] / shrink, image->height = size[1] / shrink;
    image->size = kind == COLOR ? device->jpeg_size : 2 * image->width * image->height;
    image->buffer = malloc(image->size);
    if (kind == COLOR) {
        image->system_ns += setting("SAWTOOTH_NS", 0) * (11 - device->frame % 12) / 11;
        memcpy(image->buffer, device->jpeg, image->size);
        /* The JPEG's comment is a blank of 20 characters, for the true time. */
        char digits[21];
        snprintf(digits, sizeof digits, "%020lld", (long long)true_ns);
        memcpy(memmem(image->buffer, image->size, "####################", 20), digits, 20);
    } else {
        for (uint64_t i = 0; i < image->size / 2; i++)
            ((uint16_t *)image->buffer)[i] = 1000 * kind + i % image->width + device->frame % 1000;
    }
    return image;
}

int k4a_device_get_capture(Device *device, Capture **handle, int32_t timeout_ms) {
    int64_t deadline_ns = now_ns() + timeout_ms * 1000000LL;
    if (timeout_ms < 0) note("fault waits for ever\n");
    if (!alive(device->references, "device") || !device->cameras) return FAILED;
    if (device->frame >= setting("UNPLUG_AT", INT64_MAX)) return FAILED;
    int64_t frames = setting("FRAMES", INT64_MAX);
#define DUE(frame) ((frame) < frames && host_ns(device, frame_us(device, frame)) + late_ns <= now_ns())
    int64_t late_ns = LATENCY_NS + setting("SAWTOOTH_NS", 0);
    while (!ticking(device) || !DUE(device->frame)) {
        if (now_ns() >= deadline_ns) return TIMED_OUT;
        usleep(1000);
    }
    /* The oldest captures fall out of the queue, without a word. */
    while (DUE(device->frame + setting("QUEUE", QUEUED_CAPTURES))) device->frame++;

    Capture *capture = calloc(1, sizeof *capture);
    acquire(&capture->references);
    int depth = device->configuration.depth;
    if (device->frame < 63 && setting("DEPTH_LOST", 0) >> device->frame & 1) depth = 0;
    if (device->configuration.color) capture->images[COLOR] = make_image(device, COLOR);
    if (depth && depth != 5) capture->images[DEPTH] = make_image(device, DEPTH);
    if (depth) capture->images[INFRARED] = make_image(device, INFRARED);
    capture->number = device->frame++;
    *handle = capture;
    return OK;
}

int k4a_device_get_imu_sample(Device *device, ImuSample *sample, int32_t timeout_ms) {
    if (!alive(device->references, "device") || !device->imu) return FAILED;
    if (!ticking(device)) return TIMED_OUT;
    /* Half a second is queued. */
    int64_t step_us = setting("IMU_STEP_US", 600);
    int64_t queued = 500000 / step_us * setting("QUEUE", QUEUED_CAPTURES) / QUEUED_CAPTURES;
    while (host_ns(device, (device->sample + queued) * step_us) <= now_ns()) device->sample++;
    if (host_ns(device, device->sample * step_us) > now_ns()) return TIMED_OUT;
    uint64_t time_us = device->first_us + device->sample++ * step_us;
    *sample = (ImuSample){31, {0.5, -0.25, -9.75}, time_us, {0.125, 0, -1}, time_us};
    return OK;
}

void k4a_image_release(Image *image) {
    if (!release(&image->references, "image")) return;
    memset(image->buffer, 0xEE, image->size);
    free(image->buffer);
}

void k4a_capture_release(Capture *capture) {
    if (!release(&capture->references, "capture")) return;
    for (int kind = 0; kind < 3; kind++)
        if (capture->images[kind]) k4a_image_release(capture->images[kind]);
}

static Image *share(Capture *capture, int kind) {
    if (!alive(capture->references, "capture") || !capture->images[kind]) return NULL;
    acquire(&capture->images[kind]->references);
    return capture->images[kind];
}

Image *k4a_capture_get_color_image(Capture *capture) { return share(capture, COLOR); }
Image *k4a_capture_get_depth_image(Capture *capture) { return share(capture, DEPTH); }
Image *k4a_capture_get_ir_image(Capture *capture) { return share(capture, INFRARED); }

#define GETTER(type, name, field) \
    type k4a_image_get_##name(Image *image) { return alive(image->references, "image") ? image->field : 0; }
GETTER(uint8_t *, buffer, buffer)
GETTER(size_t, size, size)
GETTER(int, width_pixels, width)
GETTER(int, height_pixels, height)
GETTER(uint64_t, device_timestamp_usec, device_us)
GETTER(uint64_t, system_timestamp_nsec, system_ns)
