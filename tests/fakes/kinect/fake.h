/* What the two fake libraries share. Settings are described in __init__.py. */
#include <stdbool.h>
#include <stdint.h>

enum { OK, FAILED, TIMED_OUT, TOO_SMALL = 2 };
enum { COLOR, DEPTH, INFRARED };

/* Handles are never freed, so that a use after the last release is reported and does not crash. */
typedef struct {
    int references, width, height;
    uint8_t *buffer;
    uint64_t size, device_us, system_ns;
} Image;

typedef struct {
    int references;
    int64_t number;
    Image *images[3];
} Capture;

int64_t setting(const char *name, int64_t otherwise);
const char *text_setting(const char *name);
void note(const char *format, ...);
void acquire(int *references);
bool alive(int references, const char *what);
bool release(int *references, const char *what);
void k4a_capture_release(Capture *capture);
