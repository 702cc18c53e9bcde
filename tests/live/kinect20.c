/* A stand-in for Microsoft's Kinect20.dll, with the vtable slots of Kinect.h that a body reader uses.
 *
 * It gives 30 frames a second with two bodies. Joint j of frame n is at (j / 10, n / 100, 2 + slot).
 * The test calls the StandIn* exports to pull the plug and to count objects that were never released. */
#include <stdlib.h>
#include <windows.h>

#define NO_FRAME_YET ((HRESULT)0x8000000A)
#define FIRST_ID 72057594037930001ULL

enum { PLUGGED, UNPLUGGED, SERVICE_DOWN };
typedef struct { void **slots; LONG references; int frame, slot, generation; } Object;
typedef struct { int kind; float x, y, z; int state; } Joint;

static volatile LONG plug, alive, opened, generation, replugs, polls;
static volatile ULONGLONG powered;

static Object *make(void **slots, int frame, int slot) {
    Object *made = malloc(sizeof *made);
    *made = (Object){slots, 1, frame, slot, generation};
    InterlockedIncrement(&alive);
    return made;
}
static HRESULT no_interface(Object *self, void *id, void **out) { *out = NULL; return E_NOINTERFACE; }
static ULONG add_reference(Object *self) { return InterlockedIncrement(&self->references); }
/* Never freed, so that releasing twice shows in the count. */
static ULONG release(Object *self) {
    LONG left = InterlockedDecrement(&self->references);
    if (left <= 0) InterlockedDecrement(&alive);
    return left;
}
#define UNKNOWN no_interface, add_reference, release

static HRESULT joints(Object *self, UINT count, Joint *out) {
    if (count != 25) return E_INVALIDARG;
    for (int j = 0; j < 25; j++)
        out[j] = (Joint){j, j / 10.f, self->frame / 100.f, 2.f + self->slot, j == 24 ? 0 : j == 23 ? 1 : 2};
    return S_OK;
}
static HRESULT left_hand(Object *self, int *out) { *out = 2; return S_OK; }
static HRESULT right_hand(Object *self, int *out) { *out = 4; return S_OK; }
static HRESULT tracking_id(Object *self, UINT64 *out) { *out = FIRST_ID + self->slot + 10 * replugs; return S_OK; }
static HRESULT is_tracked(Object *self, BOOLEAN *out) { *out = self->slot == 1 || self->slot == 4; return S_OK; }
static void *BODY[19] = {UNKNOWN, joints, [9] = left_hand, [11] = right_hand, [14] = tracking_id, is_tracked};

static HRESULT bodies(Object *self, UINT count, Object **out) {
    if (count != 6) return E_INVALIDARG;
    for (int slot = 0; slot < 6; slot++) {
        if (out[slot]) out[slot]->frame = self->frame;
        else out[slot] = make(BODY, self->frame, slot);
    }
    return S_OK;
}
static HRESULT floor_plane(Object *self, float *out) {
    float seen = self->frame % 4 != 0;
    out[0] = 0, out[1] = .96f * seen, out[2] = .28f * seen, out[3] = .9f * seen;
    return S_OK;
}
static HRESULT relative_time(Object *self, INT64 *out) { *out = self->frame * 10000000LL / 30; return S_OK; }
static void *FRAME[7] = {UNKNOWN, bodies, floor_plane, relative_time};

static HRESULT latest_frame(Object *self, Object **out) {
    int frame = 1 + (GetTickCount64() - powered) * 30 / 1000;
    *out = NULL;
    if (plug == SERVICE_DOWN || self->generation != generation) return E_FAIL;
    if (plug == UNPLUGGED || frame == self->frame) return InterlockedIncrement(&polls) % 2 ? NO_FRAME_YET : S_OK;
    *out = make(FRAME, self->frame = frame, 0);
    return S_OK;
}
static void *READER[10] = {UNKNOWN, [6] = latest_frame};

static HRESULT open_reader(Object *self, Object **out) { *out = make(READER, 0, 0); return S_OK; }
static void *SOURCE[12] = {UNKNOWN, [8] = open_reader};

static HRESULT open_sensor(Object *self) { self->slot = 1; InterlockedIncrement(&opened); return S_OK; }
static HRESULT close_sensor(Object *self) { InterlockedAdd(&opened, -self->slot); self->slot = 0; return S_OK; }
static HRESULT is_available(Object *self, BOOLEAN *out) { *out = plug != UNPLUGGED; return S_OK; }
static HRESULT body_source(Object *self, Object **out) { *out = make(SOURCE, 0, 0); return S_OK; }
static void *SENSOR[21] = {UNKNOWN, [6] = open_sensor, close_sensor, [9] = is_available, [12] = body_source};

__declspec(dllexport) HRESULT GetDefaultKinectSensor(Object **out) {
    if (!powered) powered = GetTickCount64();
    *out = plug == SERVICE_DOWN ? NULL : make(SENSOR, 0, 0);
    return *out ? S_OK : E_FAIL;
}

/* A replug restarts the sensor's clock and gives everyone a new id. A service that was down forgets its readers. */
__declspec(dllexport) void StandInPlug(int state) {
    if (state == SERVICE_DOWN) generation++;
    if (state == PLUGGED) powered = GetTickCount64(), replugs++;
    plug = state;
}
__declspec(dllexport) int StandInLeaks(void) { return abs(alive) + abs(opened); }
