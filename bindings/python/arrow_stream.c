/* arrow_stream.c: Arrow streams and schemas that hold a Python object, in the capsules that Arrow's consumers take.
 *
 * This is the one part that ctypes cannot do: a consumer may release a stream while an exception is on its way, and a
 * ctypes callback would destroy that exception. It needs no Python.h, since these few names of Python's stable ABI are
 * found in the interpreter that loads the library. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#include "dovetail.h"

typedef struct PyObject PyObject;
extern PyObject *PyExc_KeyboardInterrupt;
int Py_IsInitialized(void);
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
void Py_IncRef(PyObject *object);
void Py_DecRef(PyObject *object);
PyObject *PyObject_CallMethod(PyObject *object, const char *name, const char *format, ...);
PyObject *PyCapsule_New(void *pointer, const char *name, void (*destroy)(PyObject *));
void *PyCapsule_GetPointer(PyObject *capsule, const char *name);
PyObject *PyErr_NoMemory(void);
int PyErr_ExceptionMatches(PyObject *type);
void PyErr_Clear(void);
void PyErr_SetInterrupt(void);

static const char STREAM_NAME[] = "arrow_array_stream", SCHEMA_NAME[] = "arrow_schema";

/* ---- Calling Python from any thread, even while it exits ---- */

static atomic_int caller_count;
static atomic_bool is_exiting;
static _Thread_local bool is_exiting_thread;

static bool enter_python(int *state) {
    caller_count++;
    if ((is_exiting && !is_exiting_thread) || !Py_IsInitialized()) {
        caller_count--;
        return false;
    }
    *state = PyGILState_Ensure();
    return true;
}

static void leave_python(int state) {
    PyGILState_Release(state);
    caller_count--;
}

/* From now on only this thread may enter. Returns how many are still inside. */
DT_API int32_t dt_python_shut_out_threads(void);
int32_t dt_python_shut_out_threads(void) {
    is_exiting = is_exiting_thread = true;
    return caller_count;
}

static void let_go(PyObject *object) {
    int state;
    if (!enter_python(&state)) return;
    Py_DecRef(object);
    leave_python(state);
}

/* ---- Streams ---- */

typedef struct producer {
    PyObject *object;
    dt_error failure;
} producer;

/* The method takes the addresses of the struct to fill and of a dt_error. Ctrl-C is raised again for the consumer. */
static int call_producer(struct ArrowArrayStream *stream, const char *method, void *out) {
    producer *self = stream->private_data;
    if (self->failure.code != DT_OK) return EIO;
    int state;
    if (!enter_python(&state)) {
        self->failure = (dt_error){DT_CANCELLED, "Python is exiting"};
        return EIO;
    }
    PyObject *result = PyObject_CallMethod(self->object, method, "KK", (unsigned long long)(uintptr_t)out,
                                           (unsigned long long)(uintptr_t)&self->failure);
    if (!result) {
        int is_interrupt = PyErr_ExceptionMatches(PyExc_KeyboardInterrupt);
        PyErr_Clear();
        if (is_interrupt) PyErr_SetInterrupt();
        self->failure = (dt_error){DT_CANCELLED, "the job was interrupted"};
    }
    Py_DecRef(result);
    leave_python(state);
    return self->failure.code == DT_OK ? 0 : EIO;
}

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    return call_producer(stream, "give_schema", out);
}

static int give_rows(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    *out = (struct ArrowArray){0};
    return call_producer(stream, "give_rows", out);
}

static const char *give_error(struct ArrowArrayStream *stream) {
    const producer *self = stream->private_data;
    return self->failure.code == DT_OK ? NULL : self->failure.message;
}

static void release_stream(struct ArrowArrayStream *stream) {
    producer *self = stream->private_data;
    let_go(self->object);
    free(self);
    stream->release = NULL;
}

static void destroy_stream_capsule(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM_NAME);
    if (stream->release) stream->release(stream);
    free(stream);
}

DT_API PyObject *dt_python_stream_capsule(PyObject *object);
PyObject *dt_python_stream_capsule(PyObject *object) {
    struct ArrowArrayStream *stream = malloc(sizeof *stream);
    producer *self = calloc(1, sizeof *self);
    PyObject *capsule = stream && self ? PyCapsule_New(stream, STREAM_NAME, destroy_stream_capsule) : PyErr_NoMemory();
    if (!capsule || !stream || !self) {
        free(stream);
        free(self);
        return NULL;
    }
    Py_IncRef(self->object = object);
    *stream = (struct ArrowArrayStream){give_schema, give_rows, give_error, release_stream, self};
    return capsule;
}

/* ---- Schemas ---- */

typedef struct held_schema {
    struct ArrowSchema inner;
    PyObject *object;
} held_schema;

static void release_held_schema(struct ArrowSchema *schema) {
    held_schema *self = schema->private_data;
    self->inner.release(&self->inner);
    let_go(self->object);
    free(self);
    schema->release = NULL;
}

static void destroy_schema_capsule(PyObject *capsule) {
    struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, SCHEMA_NAME);
    if (schema->release) schema->release(schema);
    free(schema);
}

/* Takes `inner` unless it fails, and keeps the object alive until the consumer releases the schema. */
DT_API PyObject *dt_python_schema_capsule(struct ArrowSchema *inner, PyObject *object);
PyObject *dt_python_schema_capsule(struct ArrowSchema *inner, PyObject *object) {
    struct ArrowSchema *schema = malloc(sizeof *schema);
    held_schema *self = malloc(sizeof *self);
    PyObject *capsule = schema && self ? PyCapsule_New(schema, SCHEMA_NAME, destroy_schema_capsule) : PyErr_NoMemory();
    if (!capsule || !schema || !self) {
        free(schema);
        free(self);
        return NULL;
    }
    Py_IncRef(object);
    *self = (held_schema){*inner, object};
    *schema = *inner;
    schema->release = release_held_schema;
    schema->private_data = self;
    inner->release = NULL;
    return capsule;
}
