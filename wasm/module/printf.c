/* printf.c: the core prints no floats through libc, so Emscripten's much smaller integer-only printf serves. */
#include <stdarg.h>
#include <stdio.h>

int vsniprintf(char *text, size_t size, const char *format, va_list arguments);

/* The linker sends every call of vsnprintf here. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __wrap_vsnprintf(char *text, size_t size, const char *format, va_list arguments) {
    return vsniprintf(text, size, format, arguments);
}
